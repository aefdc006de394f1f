"""Smith-Waterman alignment with affine gaps: scores for many targets at once, and one path."""

import functools
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from foldline.core.states import Codes
from foldline.library.scores import DUMMY
from foldline.numeric.codegen import SHORT, WORD, Code, filled, inner_loop
from foldline.numeric.compiled import kernel
from foldline.search.lanes import TABLE, TABLE_BYTES, look_up
from foldline.search.scan import Integers

# The cost of a gap's first residue, and of each further one.
GAP_OPEN, GAP_EXTEND = 16, 2
# Targets scored together: as many as one look-up serves.
_TARGETS = TABLE
_SHORTS = ir.VectorType(SHORT, _TARGETS)
# Cells of one alignment that are filled together, and the score of those beyond the query.
_ROW_LANES, _PAST_THE_END = 16, -(2**20)
_WORDS = ir.VectorType(WORD, _ROW_LANES)


@kernel
def best_scores(
    query: Codes, text: Codes, starts: Integers, ends: Integers, table: NDArray[np.int8]
) -> Integers:
    """The best local score, up to 32,767, against each ``text[start:end]``.

    Each target has a vector lane, so it is fastest with targets in order of length.
    """
    scores = np.empty(len(starts), np.int64)
    letters, profile = np.empty(_TARGETS, np.uint8), np.empty(DUMMY * _TARGETS, np.int8)
    for first in range(0, len(starts), _TARGETS):
        count, longest = min(_TARGETS, len(starts) - first), 0
        for target in range(first, first + count):
            longest = max(longest, ends[target] - starts[target])
        cells = np.zeros(2 * len(query) * _TARGETS, np.int16)
        best = np.zeros(_TARGETS, np.int16)
        for column in range(longest):
            for lane in range(_TARGETS):
                # Past its end a target reads as DUMMY, against which every score is negative.
                letters[lane] = DUMMY
                if lane < count and starts[first + lane] + column < ends[first + lane]:
                    letters[lane] = text[starts[first + lane] + column]
            for code in range(DUMMY):
                look_up(table, code * TABLE, letters, 0, profile, code * _TARGETS)
            _sweep(query, len(query), profile, cells, best)
        for lane in range(count):
            scores[first + lane] = best[lane]
    return scores


@inner_loop
def _sweep(code: Code, query: Any, length: Any, profile: Any, cells: Any, best: Any) -> None:
    """Advance every target by one residue, and raise ``best``.

    For each query residue, ``cells`` holds the scores of the alignments that end there, and then
    of those that go on with a gap.
    """

    def less(scores: Any, cost: int) -> Any:  # stops at zero, where a local alignment starts
        return code.apply("usub.sat", scores, filled(_SHORTS, cost))

    larger = functools.partial(code.apply, "smax")
    diagonal, down = code.variable(_SHORTS(None)), code.variable(_SHORTS(None))
    top = code.variable(code.read(best, _SHORTS))
    with code.loop(length) as place:
        letter = code.zext(code.load(code.at(query, place)), place.type)
        gain = code.read(code.at(profile, letter, _TARGETS), TABLE_BYTES)
        cell = code.at(cells, place, 2 * _TARGETS)
        gap_cell = code.at(cell, _TARGETS)
        across, above = code.read(gap_cell, _SHORTS), code.load(down)
        paired = code.apply("sadd.sat", code.load(diagonal), code.sext(gain, _SHORTS))
        code.update(top, larger, paired)
        score = larger(paired, across)
        # Opening a gap never beats extending one, so the next row need not wait for ``above``.
        code.store(larger(less(above, GAP_EXTEND), less(score, GAP_OPEN)), down)
        code.store(code.read(cell, _SHORTS), diagonal)
        score = larger(score, above)
        code.write(score, cell)
        code.write(larger(less(across, GAP_EXTEND), less(score, GAP_OPEN)), gap_cell)
    code.write(code.load(top), best)


@kernel
def best_alignment(
    query: Codes, target: Codes, table: NDArray[np.int8]
) -> tuple[int, Integers, Integers]:
    """The best local score, and the places of its aligned pairs in the query and the target."""
    width = len(query) + -len(query) % _ROW_LANES + 1
    profile = np.full((DUMMY, width), _PAST_THE_END, np.int32)
    for code in range(DUMMY):
        for place in range(len(query)):
            profile[code, place] = table[query[place], code]
    cells, gaps = np.empty((len(target) + 1, width), np.int32), np.zeros(width, np.int32)
    cells[0], cells[:, 0], top = 0, 0, np.empty(1, np.int32)
    best = row = 0
    for place in range(len(target)):
        _fill_row(cells, place, width, profile, target[place], gaps, top)
        if top[0] > best:
            best, row = top[0], place + 1
    column = 0
    while cells[row, column] != best:
        column += 1

    ours, theirs = np.empty(width, np.int64), np.empty(width, np.int64)
    first = width
    while cells[row, column] > 0:
        score = cells[row, column]
        if score == cells[row - 1, column - 1] + profile[target[row - 1], column - 1]:
            first, row, column = first - 1, row - 1, column - 1
            ours[first], theirs[first] = column, row
            continue
        for gap in range(1, max(row, column)):
            before = score + GAP_OPEN + (gap - 1) * GAP_EXTEND
            if gap < row and cells[row - gap, column] == before:
                row -= gap
                break
            if gap < column and cells[row, column - gap] == before:
                column -= gap
                break
    return best, ours[first:], theirs[first:]


@inner_loop
def _fill_row(
    code: Code, cells: Any, row: Any, width: Any, profile: Any, letter: Any, gaps: Any, best: Any
) -> None:
    """Fill the row after this one, advance the ``gaps`` that come from above, and give the best."""
    larger = functools.partial(code.apply, "smax")
    above, gains = code.at(cells, row, width), code.at(profile, letter, width)
    opening, zeros = filled(_WORDS, GAP_OPEN), _WORDS(None)
    # With a ramp added, the best start for a gap along the row is a running maximum.
    ramp = code.variable(_WORDS([GAP_EXTEND * lane for lane in range(_ROW_LANES)]))
    top, carried = code.variable(zeros), code.variable(zeros)
    with code.loop(code.plus(width, -1), _ROW_LANES) as place:
        cell, gap_cell = code.at(above, code.plus(place, 1)), code.at(gaps, place)
        extended = code.sub(code.read(gap_cell, _WORDS), filled(_WORDS, GAP_EXTEND))
        gap = larger(extended, code.sub(code.read(cell, _WORDS), opening))
        code.write(gap, gap_cell)
        terms = (code.read(code.at(array, place), _WORDS) for array in (above, gains))
        paired = larger(code.add(*terms), zeros)
        code.update(top, larger, paired)
        score, rise = larger(paired, gap), code.load(ramp)
        running = code.add(score, rise)
        for shift in (1, 2, 4, 8):
            earlier = [max(lane - shift, 0) for lane in range(_ROW_LANES)]
            running = larger(running, code.pick(running, earlier))
        along = code.sub(larger(running, code.load(carried)), rise)
        code.update(carried, larger, code.pick(running, [_ROW_LANES - 1] * _ROW_LANES))
        code.update(ramp, code.add, filled(_WORDS, GAP_EXTEND * _ROW_LANES))
        along = code.sub(along, filled(_WORDS, GAP_OPEN - GAP_EXTEND))
        code.write(larger(score, along), code.at(cell, width))
    code.write(code.fold(larger, code.load(top)), best)
