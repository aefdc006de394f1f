"""The step that every method ends with: decode its probabilities and attach a confidence."""

import functools

import numpy as np
from numpy.typing import NDArray

from foldline.core.prediction import Prediction
from foldline.core.protein import Protein
from foldline.core.states import SS3, SS8, Floats, spell
from foldline.decoding.calibration import (
    Calibration,
    confidence,
)
from foldline.decoding.estimate import Estimate
from foldline.decoding.readout import read_out
from foldline.decoding.regions import find_regions
from foldline.decoding.structure import Decoder
from foldline.io.files import PACKAGE_DATA


@functools.cache
def default_decoder() -> Decoder:
    """For methods without a library: it has the statistics of the heads' training set."""
    return Decoder(np.load(PACKAGE_DATA / "structure-counts.npy"))


def finish(
    protein: Protein, method: str, estimate: Estimate, decoder: Decoder, calibration: Calibration
) -> Prediction:
    (three, features), *rest = estimate.decode(decoder)
    sureness = confidence(calibration.three, features)
    ss8 = estimated_q8 = None
    if rest and calibration.eight:
        ss8 = spell(rest[0][0], SS8)
        estimated_q8 = per_cent(confidence(calibration.eight, rest[0][1]))
    tracks = read_out(estimate, three)
    regions = find_regions(tracks["disorder"], estimate.topology) if "disorder" in tracks else None
    return Prediction(
        protein, method, spell(three, SS3), ss8, estimate.p3, estimate.p8, sureness, tracks,
        per_cent(sureness), estimated_q8, estimate.templates, estimate.note, regions,
    )  # fmt: skip


def per_cent(accuracies: Floats | NDArray[np.bool_]) -> float:
    return round(100 * float(accuracies.sum(dtype=np.float64)) / accuracies.size, 1)
