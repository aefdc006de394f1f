"""From the probabilities of an angle's bins to one angle."""

from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from foldline.core.states import Floats
from foldline.numeric.codegen import FLOAT, Code, filled, inner_loop
from foldline.numeric.compiled import kernel

BINS = 36
_WIDTH = 360 / BINS
CENTRES = (_WIDTH * (np.arange(BINS) + 0.5) - 180).astype(np.float32)
# The right-handed helical region of the Ramachandran plot, in degrees.
HELICAL = {"phi": (-120, -30), "psi": (-80, 10)}


def separation(one: Floats, other: Floats) -> Floats:
    """The angle between two angles, from 0 to 180."""
    return np.asarray(np.abs((one - other + 180) % 360 - 180))


_ERRORS = separation(CENTRES[:, None], CENTRES)


@kernel
def best_angles(logits: Floats, helix: NDArray[np.bool_], low: float, high: float) -> Floats:
    """The angles of least expected error; in a ``helix``, given that they lie in this range."""
    angles, expected = np.empty(len(logits), np.float32), np.empty(BINS, np.float32)
    own = np.empty(BINS, np.float32)
    for row in range(len(logits)):
        for place in range(BINS):
            barred = helix[row] and not low < CENTRES[place] < high
            own[place] = -np.inf if barred else logits[row, place]
        _expected_errors(own, _ERRORS, expected)
        best = 0
        for guess in range(BINS):
            best = guess if expected[guess] < expected[best] else best
        # With the weight spread evenly over its bin, the error there is a parabola.
        before, after = expected[best - 1] - expected[best], expected[(best + 1) % BINS]
        after -= expected[best]
        offset = (before - after) / (2 * (before + after) + 1e-9)
        angles[row] = _WIDTH * (best + 0.5 + offset) - 180
    return angles


@inner_loop
def _expected_errors(code: Code, logits: Any, errors: Any, expected: Any) -> None:
    """Of each guess, up to a factor. ``logits`` is overwritten."""
    bins = ir.VectorType(FLOAT, BINS)
    own = code.read(logits, bins)
    highest = code.spread(code.fold(code.larger, own), bins)
    in_bits = code.fmul(code.fsub(own, highest), filled(bins, 1 / np.log(2)))
    code.write(code.power_of_two(in_bits), logits)
    sums = bins(None)
    for truth in range(BINS):
        weight = code.broadcast(code.at(logits, truth), bins)
        sums = code.multiply_add(weight, code.read(code.at(errors, truth, BINS), bins), sums)
    code.write(sums, expected)
