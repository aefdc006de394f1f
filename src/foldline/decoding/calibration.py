"""Turn a method's raw probabilities into the chance that the decoded state is right."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from foldline.core.states import Codes, Floats
from foldline.numeric.compiled import kernel


@dataclass(frozen=True)
class Calibration:
    """Logistic weights on ``confidence_features``, for 3 states and for 8."""

    three: Sequence[float]
    eight: Sequence[float] | None = None


@kernel
def confidence_features(probabilities: Floats, chosen: Codes, doubt: Floats | None) -> Floats:
    """Per residue: the chosen state's odds, alone and over the protein, and the method's doubt."""
    features, total = np.empty((len(chosen), 5), np.float32), 0.0
    for i, state in enumerate(chosen):
        own = min(max(probabilities[i, state], 1e-3), 1 - 1e-3)
        features[i, 0], features[i, 1], features[i, 2] = 1, np.log(own / (1 - own)), own
        features[i, 4] = 0 if doubt is None else doubt[i]
        total += own
    for i in range(len(chosen)):
        features[i, 3] = total / len(chosen)
    return features


def confidence(weights: Sequence[float], features: Floats) -> Floats:
    return _logistic(np.array(weights), features)


@kernel
def _logistic(weights: NDArray[np.float64], features: Floats) -> Floats:
    logits = np.zeros(len(features), np.float32)
    for i in range(len(features)):
        for feature, weight in enumerate(weights):
            logits[i] += weight * features[i, feature]
    return sigmoid(logits)


@kernel
def sigmoid(logits: Floats) -> Floats:
    shares = np.empty(logits.shape, np.float32)
    for place in np.ndindex(logits.shape):
        shares[place] = 1 / (1 + np.exp(-logits[place]))
    return shares


@kernel
def softmax(logits: Floats) -> Floats:
    """Of each row."""
    shares, columns = np.empty(logits.shape, np.float32), range(logits.shape[1])
    for i in range(len(logits)):
        highest, total = logits[i, 0], np.float32(0)
        for column in columns:
            highest = max(highest, logits[i, column])
        for column in columns:
            shares[i, column] = np.exp(logits[i, column] - highest)
            total += shares[i, column]
        for column in columns:
            shares[i, column] /= total
    return shares
