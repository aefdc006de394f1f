"""A protein as consecutive regions, by which a construct can be cut."""

import numpy as np
from numpy.typing import NDArray

from foldline.core.prediction import REGION_KINDS, Region
from foldline.core.states import Codes, Floats, as_bytes
from foldline.decoding.structure import best_path
from foldline.decoding.topology import NO_MEMBRANE
from foldline.numeric.compiled import kernel

_SEGMENTS = {"S": "signal_peptide", "H": "membrane_helix", "B": "membrane_strand"}
_BETWEEN = np.array([REGION_KINDS.index(kind) for kind in ("ordered", "disordered")], np.uint8)
_KIND_OF_LETTER = np.array(
    [REGION_KINDS.index(_SEGMENTS.get(chr(code), "ordered")) for code in range(128)], np.uint8
)
# A border costs as much as this many residues that are surely on its wrong side, so that a
# flexible loop does not part a domain.
_BORDER_COST = 2.0
_TRANSITIONS = -_BORDER_COST * (1 - np.eye(2))


def find_regions(disorder: Floats, topology: str | None) -> tuple[Region, ...]:
    """Each residue is in exactly one region."""
    letters = as_bytes(topology or NO_MEMBRANE * len(disorder))
    rows = _regions(disorder, letters).tolist()
    return tuple(Region(REGION_KINDS[kind], start + 1, end) for kind, start, end in rows)


@kernel
def _regions(disorder: Floats, letters: Codes) -> NDArray[np.int64]:
    """Rows of (kind, start, exclusive end)."""
    kinds, shares = np.empty(len(letters), np.uint8), np.empty((len(letters), 2))
    for i, letter in enumerate(letters):
        kinds[i], shares[i, 0], shares[i, 1] = _KIND_OF_LETTER[letter], 1 - disorder[i], disorder[i]
    any_length = np.zeros((2, 2))
    # Each stretch between segments is cut by itself, so that no sliver is left beside one.
    for kind, start, end in _runs(kinds):
        if kind == _BETWEEN[0]:
            path = best_path(shares[start:end], _TRANSITIONS.copy(), any_length)
            for i, state in enumerate(path):
                kinds[start + i] = _BETWEEN[state]
    return _runs(kinds)


@kernel
def _runs(kinds: Codes) -> NDArray[np.int64]:
    rows, count = np.empty((len(kinds), 3), np.int64), 0
    for i, kind in enumerate(kinds):
        if i == 0 or kind != kinds[i - 1]:
            rows[count, 0], rows[count, 1], count = kind, i, count + 1
        rows[count - 1, 2] = i + 1
    return rows[:count]
