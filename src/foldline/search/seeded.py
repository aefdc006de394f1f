"""Ungapped matches between a query and a library, through the seeds that they share.

In a library as large as the PDB, each query residue shares its seed with thousands of places. All
of them meet the same query letters, so each takes a vector lane.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numpy.typing import NDArray

from foldline.core.states import Codes
from foldline.library.scores import DUMMY
from foldline.library.seeds import Positions, seed_at, sequence_at
from foldline.library.store import PADDING
from foldline.numeric.codegen import BYTE, SHORT, Code, filled, inner_loop
from foldline.numeric.compiled import kernel
from foldline.search.lanes import TABLE, TABLE_BYTES, looked_up
from foldline.search.scan import Integers, as_rows

# A seed is followed up if the word around it scores this much.
BEFORE, WORD, WORD_SCORE = 6, 16, 24
# An extension stops this far below its best, and always at padding.
DROP, _WALL = 25, -128
_LANES = TABLE
_SHORTS = ir.VectorType(SHORT, _LANES)
# An extension goes no further, so that its length and its score fit 16 bits.
_LONGEST = 2048
_MOST_DIAGONALS = 1 << 17


@kernel
def seeded_segments(
    query: Codes,
    text: Codes,
    end: int,
    seed_starts: Integers,
    positions: Positions,
    table: NDArray[np.int8],
    lowest_score: int,
) -> Integers:
    """Rows of (score, start in the text, query start, query end).

    ``query`` and ``text`` are padded with DUMMY by a word at both ends.
    """
    profile, walled = _profiles(query, table)
    found = [(0, 0, 0, 0) for _ in range(0)]
    # How far each recently seen diagonal has been extended, so that it is done once.
    slots = min(1 << int(np.log2(end)), _MOST_DIAGONALS)
    reached = np.zeros((slots, 2), np.uint32)
    good, count = np.empty(0, np.uint32), np.empty(1, np.int64)
    sides = np.empty((4, _LANES), np.int16)
    for at in range(WORD, len(query) - WORD):
        seed = seed_at(query, at)
        if seed < 0:
            continue
        first, last = seed_starts[seed], seed_starts[seed + 1]
        if last - first > len(good):
            good = np.empty(2 * (last - first), np.uint32)
        _good_words(profile, at, text, positions, first, last, good, count)
        fresh = 0
        for index in range(count[0]):
            position = good[index]
            diagonal = np.uint32(position - at)
            slot = diagonal & (slots - 1)
            done = (reached[slot, 0] == diagonal) & (at < reached[slot, 1])
            good[fresh] = position
            fresh += (position < end) & ~done
        for batch in range(0, fresh, _LANES):
            _extend(walled, at, text, len(text), good, batch, fresh, sides)
            for lane in range(min(_LANES, fresh - batch)):
                score = np.int64(sides[0, lane]) + sides[2, lane]
                if score >= lowest_score:
                    place, stop = np.int64(good[batch + lane]), at + sides[1, lane]
                    own = (place - at) & (slots - 1)
                    reached[own, 0], reached[own, 1] = place - at, stop
                    found.append((score, place - sides[3, lane], at - sides[3, lane], stop))
    return as_rows(found, 4)


@kernel
def segments_of_copies(
    query: Codes, text: Codes, starts: Integers, visible: NDArray[np.bool_], first_copy: Integers,
    copies: Integers, segments: Integers, table: NDArray[np.int8], lowest_score: int,
) -> Integers:  # fmt: skip
    """The best part of each segment, in each visible near-copy of the sequence that it lies in."""
    found = [(0, 0, 0, 0) for _ in range(0)]
    for index in range(len(segments) if len(copies) else 0):
        place, start, stop = segments[index, 1], segments[index, 2], segments[index, 3]
        leader = sequence_at(starts, place)
        for entry in range(first_copy[leader], first_copy[leader + 1]):
            copy, diagonal = copies[entry, 0], place - start + copies[entry, 1]
            _fetch_ahead(text, place + copies[min(entry + 6, len(copies) - 1), 1])
            if not visible[copy]:
                continue
            score = best = best_start = best_stop = 0
            opened = max(start, starts[copy] - diagonal)
            for at in range(opened, min(stop, starts[copy + 1] - PADDING - diagonal)):
                score += table[query[np.uint64(at)], text[np.uint64(at + diagonal)]]
                if score <= 0:
                    score, opened = 0, at + 1
                if score > best:
                    best, best_start, best_stop = score, opened, at + 1
            if best >= lowest_score:
                found.append((best, best_start + diagonal, best_start, best_stop))
    return as_rows(found, 4)


@kernel
def _profiles(query: Codes, table: NDArray[np.int8]) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
    """Each query residue's scores: as they are, and with padding as a wall."""
    profile, walled = np.empty((2, len(query), TABLE), np.int8)
    for at in range(len(query)):
        for letter in range(TABLE):
            profile[at, letter] = score = table[query[at], letter]
            walled[at, letter] = _WALL if max(query[at], letter) >= DUMMY else score
    return profile, walled


@inner_loop
def _fetch_ahead(code: Code, text: Any, place: Any) -> None:
    for line in range(3):
        code.fetch_ahead(code.at(text, code.plus(place, 64 * line)))


@inner_loop
def _good_words(
    code: Code, profile: Any, at: Any, text: Any, positions: Any, first: Any, end: Any, good: Any,
    count: Any,
) -> None:  # fmt: skip
    """Of ``positions[first:end]``, copy those whose word scores enough, and count them."""
    kept = code.variable(first.type(0))
    with code.loop(code.sub(end, first), _LANES) as done:
        batch = code.plus(first, done)
        for coming in _places(code, positions, code.plus(batch, 2 * _LANES), end):
            code.fetch_ahead(code.at(text, coming))
        starts = [code.plus(place, -BEFORE) for place in _places(code, positions, batch, end)]
        # A sum that stops at 127 cannot fall below WORD_SCORE again.
        sums = TABLE_BYTES(None)
        for offset, letters in enumerate(_letters(code, text, starts)):
            scores = code.at(profile, code.plus(at, offset - BEFORE), TABLE)
            sums = code.apply("sadd.sat", sums, looked_up(code, scores, letters))
        passed = code.icmp_signed(">=", sums, filled(TABLE_BYTES, WORD_SCORE))
        bits = code.zext(code.bitcast(passed, ir.IntType(_LANES)), first.type)
        used, one = code.apply("smin", code.sub(end, batch), end.type(_LANES)), end.type(1)
        bits = code.variable(code.and_(bits, code.sub(code.shl(one, used), one)))
        with code.loop(code.ctpop(code.load(bits))):
            entry = code.plus(batch, code.cttz(code.load(bits), cgutils.true_bit))
            code.store(code.load(code.at(positions, entry)), code.at(good, code.load(kept)))
            code.update(kept, code.plus, 1)
            code.update(bits, code.and_, code.sub(code.load(bits), one))
    code.store(code.load(kept), count)


@inner_loop
def _extend(
    code: Code, profile: Any, at: Any, text: Any, length: Any, positions: Any, first: Any,
    end: Any, sides: Any,
) -> None:  # fmt: skip
    """Fill ``sides``: the best score to the right, the length that reaches it, then the left's."""
    for side, step in enumerate((1, -1)):
        score, best, reach = (code.variable(_SHORTS(None)) for _ in range(3))
        going = code.variable(filled(ir.VectorType(cgutils.bool_t, _LANES), 1))
        finished = code.append_basic_block()
        with code.loop(_LONGEST, WORD) as done:
            shift = done if step == 1 else code.sub(done.type(-WORD), done)
            # Lanes that have stopped read on, but not out of the text.
            edge = ("smin", code.plus(length, -WORD)) if step == 1 else ("smax", length.type(0))
            places = _places(code, positions, first, end)
            starts = [code.apply(edge[0], code.plus(place, shift), edge[1]) for place in places]
            taken = code.spread(code.trunc(done, SHORT), _SHORTS)
            for offset, letters in [*enumerate(_letters(code, text, starts))][::step]:
                scores = code.at(profile, code.plus(code.plus(at, shift), offset), TABLE)
                code.update(score, code.add, code.sext(looked_up(code, scores, letters), _SHORTS))
                taken, gain = (
                    code.add(taken, filled(_SHORTS, 1)),
                    code.sub(code.load(score), code.load(best)),
                )
                better = code.and_(code.load(going), code.icmp_signed(">", gain, _SHORTS(None)))
                code.store(code.select(better, code.load(score), code.load(best)), best)
                code.store(code.select(better, taken, code.load(reach)), reach)
                code.update(going, code.and_, code.icmp_signed(">", gain, filled(_SHORTS, -DROP)))
            lanes = code.bitcast(code.load(going), ir.IntType(_LANES))
            with code.if_then(code.icmp_unsigned("==", lanes, lanes.type(0))):
                code.branch(finished)
        code.branch(finished)
        code.position_at_end(finished)
        for row, result in enumerate((best, reach)):
            code.write(code.load(result), code.at(sides, 2 * side + row, _LANES))


def _places(code: Code, positions: Any, first: Any, end: Any) -> list[Any]:
    """One for each lane. Past the end, the last is repeated."""
    entries = (code.apply("smin", code.plus(first, i), code.plus(end, -1)) for i in range(_LANES))
    return [code.zext(code.load(code.at(positions, entry)), entry.type) for entry in entries]


def _letters(code: Code, text: Any, starts: Sequence[Any]) -> list[Any]:
    """The words at these starts, as a vector of their first letters, of their second, and so on."""
    words = [code.read(code.at(text, start), ir.VectorType(BYTE, WORD)) for start in starts]
    rows = [code.join([words[i], words[WORD + i]]) for i in range(WORD)]
    # Four perfect shuffles transpose each half of 16 vectors.
    lower = [lane // WORD * WORD + lane % WORD // 2 + lane % 2 * _LANES for lane in range(_LANES)]
    upper = [lane + WORD // 2 for lane in lower]
    for _ in range(4):
        rows = [code.pick(rows[i], half, rows[i + 8]) for i in range(8) for half in (lower, upper)]
    return rows
