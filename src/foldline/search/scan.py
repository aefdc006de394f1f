"""The exact search for each query word's k nearest distinct library words.

Adjacent words on a diagonal of the query x library table differ by one added and one dropped
score. That sliding sum runs down LANES diagonals at once, in bytes that wrap. A lane passes
if, modulo 256, it lies between the word's k-th best score and the best that it could reach.
No true neighbour fails that test, and whatever passes is scored again exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from foldline.core.states import Codes
from foldline.library.scores import DUMMY, LOWEST, SCORES
from foldline.library.seeds import sequence_at
from foldline.numeric.compiled import kernel
from foldline.search.lanes import LANES, TABLE

if TYPE_CHECKING:  # intrinsics are called without their first parameter
    lanes: Any
else:
    from foldline.search import lanes

Integers = NDArray[np.int64]

NO_SCORE = -(2**20)
# Diagonals for each table of precomputed scores; its live part stays in the first-level cache.
_TILE = 4096
_BEST_SCORES = SCORES.max(axis=1)


@dataclass
class Neighbours:
    """The best words so far for each query word. Of equal scores, the earlier word wins."""

    query: Codes  # with half a word of padding at each end
    scores: Integers  # (words, k), best first; NO_SCORE where there is none
    letters: Codes  # (words, k, word length)
    serials: Integers  # (words, k); names a distinct word in the list of occurrences
    first_alike: Integers  # (words,); the first query word with the same letters

    @classmethod
    def empty(cls, query: Codes, word_length: int, k: int) -> "Neighbours":
        count = len(query) - word_length + 1
        return cls(
            query,
            np.full((count, k), NO_SCORE),
            np.zeros((count, k, word_length), np.uint8),
            np.full((count, k), -1),
            _first_alike(query, word_length),
        )

    def scan(
        self, text: Codes, starts: Integers, visible: NDArray[np.bool_], ranges: Integers
    ) -> Integers:
        """Search ``ranges`` of a library. Returns occurrences as (word, serial, position)."""
        return _scan(
            self.query, self.first_alike, self.scores, self.letters, self.serials,
            text, starts, visible, ranges, SCORES, self.serials.max() + 1,
        )  # fmt: skip


@kernel
def _first_alike(query: Codes, length: int) -> Integers:
    """A word centred on the gap between two queries is not searched: it passes for the first."""
    alike = np.zeros(len(query) - length + 1, np.int64)
    seen = np.full(2 * len(alike), -1)  # a hash table of words
    for word in range(len(alike)):
        if query[word + length // 2] == DUMMY:
            continue
        slot = 0
        for offset in range(length):
            slot = slot * 31 + query[word + offset]
        slot %= len(seen)
        while seen[slot] >= 0 and not _same(query, word, seen[slot], length):
            slot = (slot + 1) % len(seen)
        if seen[slot] < 0:
            seen[slot] = word
        alike[word] = seen[slot]
    return alike


@kernel
def _same(query: Codes, one: int, other: int, length: int) -> bool:
    offset = 0
    while offset < length and query[one + offset] == query[other + offset]:
        offset += 1
    return offset == length


@kernel
def _scan(
    query: Codes,
    first_alike: Integers,
    scores: Integers,
    letters: Codes,
    serials: Integers,
    text: Codes,
    starts: Integers,
    visible: NDArray[np.bool_],
    ranges: Integers,
    table: NDArray[np.int8],
    serial: int,
) -> Integers:
    words, _, length = letters.shape
    stride = (_TILE + len(query) + 63) // 64 * 64
    tile, profile = np.empty(stride, np.uint8), np.empty((DUMMY + 1) * stride, np.int8)
    # Where each query position's scores stand in the profile, for the tile's first diagonal.
    rows = np.empty(len(query), np.int64)
    for place, code in enumerate(query):
        rows[place] = code * stride + place
    ceilings, bands = _first_bands(query, first_alike, scores, length)
    passed, marks = np.empty(words, np.int64), np.empty((words, LANES // 64), np.int64)
    pairs, found = np.empty((words * LANES, 2), np.int64), [(0, 0, 0) for _ in range(0)]

    for begin, end in ranges:
        # The first word is centred on text[first] on the tile's first diagonal.
        for first in range(begin - words + 1, end, _TILE):
            diagonals = min(_TILE, (end - first + LANES - 1) // LANES * LANES)
            _fill_profile(text, first - length // 2, diagonals + len(query), table, tile, profile)
            for block in range(0, diagonals, LANES):
                hits = _filter(profile, rows, block, length, bands, passed, marks)
                count = _marked(passed, marks, hits, first_alike, first + block, begin, end, pairs)
                if count:
                    serial = _admit(
                        pairs[:count], query, text, starts, visible, table,
                        scores, letters, serials, serial, found,
                    )  # fmt: skip
                    for word in passed[:hits]:
                        if first_alike[word] == word:
                            _set_band(bands, word, scores[word, -1], ceilings[word], length)
    return as_rows(found, 3)


@kernel
def as_rows(found: Sequence[tuple[int, ...]], width: int) -> Integers:
    rows = np.empty((len(found), width), np.int64)
    for index, row in enumerate(found):
        for column in range(width):
            rows[index, column] = row[column]
    return rows


@kernel
def _first_bands(
    query: Codes, first_alike: Integers, scores: Integers, length: int
) -> tuple[Integers, Codes]:
    """The best score that each word could reach, and the band of sums that pass for it."""
    ceilings, bands = np.zeros(len(scores), np.int64), np.empty((len(scores), 2), np.uint8)
    for word in range(len(scores)):
        for code in query[word : word + length]:
            ceilings[word] += _BEST_SCORES[code]
        if first_alike[word] == word:
            _set_band(bands, word, scores[word, -1], ceilings[word], length)
        else:  # a repeat takes the first one's neighbours
            _set_band(bands, word, ceilings[word] + 1, ceilings[word] + 1, length)
    return ceilings, bands


@kernel
def _set_band(bands: Codes, word: int, worst: int, ceiling: int, length: int) -> None:
    floor = max(worst, LOWEST * length)
    bands[word, 0], bands[word, 1] = floor & 255, min(ceiling - floor, 255)


@kernel
def _filter(
    profile: NDArray[np.int8],
    rows: Integers,
    block: int,
    length: int,
    bands: Codes,
    passed: Integers,
    marks: Integers,
) -> int:
    """Slide down LANES diagonals, and count the words that have a sum within their band.

    Those words go to ``passed``, and their lanes to ``marks``. This is the hot loop: it makes no
    calls, so that the sums stay in registers.
    """
    sums, count = lanes.zeros(), 0
    for row in range(length - 1):
        sums = lanes.add_row(sums, profile, rows[row] + block)
    for word in range(len(bands)):
        at = np.uint64(word)
        sums = lanes.add_row(sums, profile, rows[at + np.uint64(length - 1)] + block)
        if lanes.any_within(sums, bands[at, 0], bands[at, 1]):
            lanes.mark_within(sums, bands[at, 0], bands[at, 1], marks, count * (LANES // 64))
            passed[count] = word
            count += 1
        sums = lanes.subtract_row(sums, profile, rows[at] + block)
    return count


@kernel
def _marked(
    passed: Integers,
    marks: Integers,
    hits: int,
    first_alike: Integers,
    first: int,
    begin: int,
    end: int,
    pairs: Integers,
) -> int:
    """Fill ``pairs`` with (word, centre) for each marked lane within the range, and count them."""
    count = 0
    for hit in range(hits):
        word = passed[hit]
        for group in range(LANES // 64 if first_alike[word] == word else 0):
            bits = marks[hit, group]
            while bits:
                centre = first + word + group * 64 + lanes.lowest_bit(bits)
                pairs[count, 0], pairs[count, 1] = word, centre
                count += begin <= centre < end
                bits &= bits - 1
    return count


@kernel
def _admit(
    pairs: Integers,
    query: Codes,
    text: Codes,
    starts: Integers,
    visible: NDArray[np.bool_],
    table: NDArray[np.int8],
    scores: Integers,
    letters: Codes,
    serials: Integers,
    serial: int,
    found: list[tuple[int, int, int]],
) -> int:
    """Score library words exactly, and add to ``found`` those among a query word's k best.

    New ones are numbered from ``serial``; the next free number is returned.
    """
    _, k, length = letters.shape
    for index in range(len(pairs)):
        word, centre = pairs[index, 0], pairs[index, 1]
        if text[centre] == DUMMY:
            continue
        start = centre - length // 2
        score = _word_score(query, word, text, start, length, table)
        if score == NO_SCORE or score < scores[word, k - 1]:
            continue
        slot = _slot(scores, letters, word, score, text, start)
        if slot == k or not visible[sequence_at(starts, centre)]:
            continue
        if scores[word, slot] != score:
            _insert(scores, letters, serials, word, slot, text, start)
            scores[word, slot], serials[word, slot] = score, serial
            serial += 1
        found.append((word, serials[word, slot], centre))
    return serial


@kernel
def _fill_profile(
    text: Codes,
    origin: int,
    width: int,
    table: NDArray[np.int8],
    tile: Codes,
    profile: NDArray[np.int8],
) -> None:
    """Score every letter against text[origin : origin + width], one row of the profile each."""
    first, last = max(origin, 0), min(origin + width, len(text))
    tile[:] = DUMMY
    source, target = text[first:last], tile[first - origin :]
    for index in range(len(source)):
        target[index] = source[index]
    for code in range(DUMMY + 1):
        for at in range(0, width, TABLE):
            lanes.look_up(table, code * TABLE, tile, at, profile, code * len(tile) + at)


@kernel
def _word_score(
    query: Codes, word: int, text: Codes, start: int, length: int, table: NDArray[np.int8]
) -> int:
    score = 0
    for offset in range(length):
        ours, theirs = query[word + offset], text[start + offset]
        if theirs == DUMMY and ours != DUMMY:
            return NO_SCORE
        score += table[ours, theirs]
    return score


@kernel
def _slot(scores: Integers, letters: Codes, word: int, score: int, text: Codes, start: int) -> int:
    """The slot that holds this library word already, else the one it would take, else k."""
    _, k, length = letters.shape
    for slot in range(k):
        if scores[word, slot] < score:
            return slot
        if scores[word, slot] == score:
            offset = 0
            while offset < length and letters[word, slot, offset] == text[start + offset]:
                offset += 1
            if offset == length:
                return slot
    return int(k)


@kernel
def _insert(
    scores: Integers,
    letters: Codes,
    serials: Integers,
    word: int,
    slot: int,
    text: Codes,
    start: int,
) -> None:
    _, k, length = letters.shape
    for later in range(k - 1, slot, -1):
        scores[word, later], serials[word, later] = (
            scores[word, later - 1],
            serials[word, later - 1],
        )
        for offset in range(length):
            letters[word, later, offset] = letters[word, later - 1, offset]
    for offset in range(length):
        letters[word, slot, offset] = text[start + offset]
