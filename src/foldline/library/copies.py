"""Group a library's near-copies, so that a search meets what they share only once.

A near-copy follows an older sequence, its leader, along one diagonal. Its words that are like the
leader's stay out of the seed index, and a search tries it wherever the leader matches.
"""

import numpy as np
from numpy.typing import NDArray

from foldline.core.states import Codes
from foldline.library.seeds import Integers, sequence_at
from foldline.numeric.compiled import kernel

_LEAST_IDENTITY = 0.85
# The word around a place is like the leader's if no more of its letters differ.
_REACH, _MOST_DIFFERENCES = 8, 3
# Leaders are found by shared stretches of eight letters, a quarter of which are looked up.
_KEY_BITS, _SAMPLED = 24, 4
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def group_copies(
    text: Codes, starts: Integers, padding: int
) -> tuple[Integers, Integers, NDArray[np.bool_]]:
    """Each sequence's range of rows, those rows, and the places that need no seed.

    A row is a near-copy, and the distance in the text from the leader's letters to its own.
    """
    leaders, distances, shared = _follow_leaders(text, starts, padding)
    copies = np.flatnonzero(distances)
    copies = copies[np.argsort(leaders[copies], kind="stable")]
    first_copy = np.searchsorted(leaders[copies], np.arange(len(starts)))
    return first_copy, np.column_stack([copies, distances[copies]]), shared


@kernel
def _follow_leaders(
    text: Codes, starts: Integers, padding: int
) -> tuple[Integers, Integers, NDArray[np.bool_]]:
    """Oldest first, so that no later structure changes what an earlier one follows."""
    leaders, distances = np.zeros(len(starts) - 1, np.int64), np.zeros(len(starts) - 1, np.int64)
    shared, seen = np.zeros(len(text), np.bool_), np.zeros(1 << _KEY_BITS, np.uint32)
    for sequence in range(len(leaders)):
        start, end = starts[sequence], starts[sequence + 1] - padding
        keys, tried = _keys(text, start, end), 0
        for key, place in keys:
            earlier = int(np.int64(seen[key]))
            distance = place - earlier
            if not earlier or distance == tried:
                continue
            leader, tried = sequence_at(starts, earlier), distance
            same = np.zeros(end - start, np.bool_)
            first = max(start, starts[leader] + distance)
            last = min(end, starts[leader + 1] - padding + distance)
            for at in range(first, last):
                same[at - start] = text[at] == text[at - distance]
            if same.sum() >= _LEAST_IDENTITY * len(same):
                leaders[sequence], distances[sequence] = leader, distance
                _mark_shared(same, shared[start:end])
                break
        else:
            for key, place in keys:
                seen[key] = place
    return leaders, distances, shared


@kernel
def _keys(text: Codes, start: int, end: int) -> list[tuple[int, int]]:
    """Each with the place of its last letter."""
    keys, letters = [(0, 0) for _ in range(0)], np.uint64(0)
    for place in range(start, end):
        letters = letters << np.uint64(8) | np.uint64(text[place])
        mixed = int(np.int64(letters * _MIXER >> np.uint64(32)))
        if place >= start + 7 and mixed % _SAMPLED == 0:
            keys.append((mixed >> 32 - _KEY_BITS, place))
    return keys


@kernel
def _mark_shared(same: NDArray[np.bool_], shared: NDArray[np.bool_]) -> None:
    differences = np.zeros(len(same) + 1, np.int64)
    for place in range(len(same)):
        differences[place + 1] = differences[place] + (not same[place])
    for place in range(len(same)):
        low, high = max(place - _REACH, 0), min(place + _REACH, len(same))
        shared[place] = differences[high] - differences[low] <= _MOST_DIFFERENCES
