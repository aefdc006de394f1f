"""The seed index: library positions by a spaced pattern of amino-acid groups."""

import numpy as np
from numpy.typing import NDArray

from foldline.core.states import Codes
from foldline.library.scores import LETTERS
from foldline.numeric.compiled import kernel

# The groups, pattern and stride are part of the stored format.
_GROUPS = ("A", "ST", "C", "DNB", "EQZ", "KR", "G", "H", "P", "IV", "LM", "FWY")
_GROUP_OF = np.array(
    [next((i for i, group in enumerate(_GROUPS) if a in group), -1) for a in LETTERS + "-"]
)
_GROUP_COUNT = len(_GROUPS)
_PATTERN = (0, 1, 3, 4)
_STRIDE = 3
_BUCKETS = _GROUP_COUNT ** len(_PATTERN)

Positions = NDArray[np.uint32]
Integers = NDArray[np.int64]


@kernel
def sequence_at(starts: Integers, place: int) -> int:
    """The sequence that holds this place of the text, or the padding after it."""
    low, high = 0, len(starts) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if starts[middle] <= place else (low, middle)
    return low


@kernel
def seed_at(codes: Codes, start: int) -> int:
    """-1 where a letter has no group."""
    seed = 0
    for offset in _PATTERN:
        group = _GROUP_OF[codes[start + offset]]
        if group < 0:
            return -1
        seed = seed * _GROUP_COUNT + group
    return seed


@kernel
def index_seeds(text: Codes, left_out: NDArray[np.bool_]) -> tuple[Integers, Positions]:
    """Where each seed's positions start, and those positions in rising order."""
    starts = np.zeros(_BUCKETS + 1, np.int64)
    for position in range(0, len(text) - _PATTERN[-1], _STRIDE):
        starts[seed_at(text, position) + 1] += not left_out[position]
    starts[0] = 0
    starts = np.cumsum(starts)
    positions, filled = np.empty(starts[-1], np.uint32), starts.copy()
    for position in range(0, len(text) - _PATTERN[-1], _STRIDE):
        seed = seed_at(text, position)
        if seed >= 0 and not left_out[position]:
            positions[filled[seed]] = position
            filled[seed] += 1
    return starts, positions
