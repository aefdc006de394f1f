"""The two-tier prediction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foldline.calibration import Calibration, softmax
from foldline.dnss.features import flagged, residue_features, windowed
from foldline.dnss.profiles import shallowness
from foldline.dnss.sources import ProfileSource
from foldline.finish import Estimate, default_decoder, finish
from foldline.models import Model, shipped
from foldline.prediction import Prediction
from foldline.protein import Protein
from foldline.states import Floats

NETWORKS = ("first_a", "first_b", "second")
_ROWS_A_CALL = 2048

Run = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Inputs:
    """What the two tiers read. The defaults are the paper's."""

    features: Sequence[str] = ("pssm", "atchley")
    scaling: str = "piecewise"
    first_window: int = 17
    second_window: int = 17

    def blocks(self, sequence: str, scores: Floats) -> list[Floats]:
        return residue_features(sequence, scores, self.features, self.scaling)


def run_tier(network: Run, blocks: Sequence[Floats], window: int) -> Floats:
    rows = windowed(flagged(blocks, window), window)
    parts = (rows[start : start + _ROWS_A_CALL] for start in range(0, len(rows), _ROWS_A_CALL))
    return softmax(np.concatenate([network(np.ascontiguousarray(part)) for part in parts]))


@dataclass(frozen=True)
class Tiers:
    inputs: Inputs
    networks: Sequence[Run]  # in the order of NETWORKS

    def first(self, sequence: str, scores: Floats) -> Floats:
        blocks = self.inputs.blocks(sequence, scores)
        one, other = (run_tier(net, blocks, self.inputs.first_window) for net in self.networks[:2])
        return (one + other) / 2

    def estimate(self, sequence: str, scores: Floats, note: str | None = None) -> Estimate:
        p3 = run_tier(self.networks[2], [self.first(sequence, scores)], self.inputs.second_window)
        doubt = np.full(len(sequence), shallowness(sequence, scores), np.float32)
        return Estimate(p3, doubt=doubt, note=note)


class Dnss:
    def __init__(self, source: ProfileSource, weights: Path | None = None) -> None:
        model = Model(weights or shipped("dnss"), "dnss")
        self.source = source
        self.tiers = Tiers(Inputs(**model.facts["inputs"]), [model.network(n) for n in NETWORKS])
        self.calibration = Calibration(**model.facts["calibration"])

    def predict(self, protein: Protein) -> Prediction:
        estimate = self.tiers.estimate(protein.sequence, *self.source.profile(protein))
        return finish(protein, "dnss", estimate, default_decoder(), self.calibration)
