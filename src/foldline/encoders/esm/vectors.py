"""Attention's inner loops on bytes. A lane is a query, and keys come in chunks.

A chunk's weights are whole numbers up to TOP, on a scale of the chunk's own. So a faint stretch of
the protein still counts beside a strong neighbour, and all of a chunk stays in the first cache.
"""

import functools
from typing import Any

from llvmlite import ir

from foldline.numeric import dots
from foldline.numeric.codegen import FLOAT, FRACTION_BITS, ROUNDER, WORD, Code, filled, inner_loop

# A tile of ROWS x LANES sums must fit the vector registers, with room to spare.
ROWS, LANES = (8, 32) if dots.REGISTER == 16 else (4, 16)
CHUNK = 64
# No byte is larger, so that every processor multiplies them exactly.
TOP = 127

_FLOATS, _WORDS = ir.VectorType(FLOAT, LANES), ir.VectorType(WORD, LANES)
# A key this many bits below its chunk's best has no weight.
_REACH = 9
# Bits for one step of a score: far above any real query's, and too few to overflow.
_COARSEST = 64


def in_words(code: Code, rounded: list[Any]) -> Any:
    """Four vectors of floats that had ROUNDER added, as the four bytes of one vector's words."""
    kind = ir.VectorType(WORD, rounded[0].type.count)
    low = (code.and_(code.bitcast(own, kind), filled(kind, 255)) for own in rounded)
    return functools.reduce(
        code.or_, (code.shl(own, filled(kind, 8 * byte)) for byte, own in enumerate(low))
    )


@inner_loop
def attend_lanes(
    code: Code, lanes: Any, width: Any, count: Any, keys: Any, key_scales: Any, values: Any,
    value_scales: Any, present: Any, queries: Any, scores: Any, weights: Any,
) -> None:  # fmt: skip
    """Replace the queries in ``lanes`` (width, LANES) by their results.

    Keys and values are as ``heads`` rounds them, padded to ``count``. ``present`` has a byte for
    each, which is 0 for padding. The last three arrays are working room.
    """
    unit = _round_queries(code, lanes, width, key_scales, queries)
    with code.loop(width) as channel:
        code.write(_FLOATS(None), code.at(lanes, channel, LANES))
    highest, total = code.variable(filled(_WORDS, -(2**30))), code.variable(_FLOATS(None))
    with code.loop(count, CHUNK) as first:
        size = code.apply("smin", code.sub(count, first), count.type(CHUNK))
        best = _score(code, code.at(keys, first, width), size, width, queries, scores)
        summed = _weigh(code, scores, size, best, unit, code.at(present, first), weights)
        before = code.load(highest)
        now = code.apply("smax", before, best)
        code.store(now, highest)
        drops = (code.sitofp(code.sub(own, now), _FLOATS) for own in (before, best))
        kept, share = (code.power_of_two(code.fmul(drop, unit)) for drop in drops)

        def blend(old: Any, sums: Any) -> Any:
            return code.multiply_add(code.sitofp(sums, _FLOATS), share, code.fmul(old, kept))

        code.update(total, blend, summed)
        with code.loop(width, ROWS) as channel:
            own = code.at(code.at(values, first, width), channel, 4)
            for row, sums in enumerate(_mix(code, own, size, width, weights)):
                place = code.at(lanes, code.plus(channel, row), LANES)
                code.write(blend(code.read(place, _FLOATS), sums), place)
    inverse = code.fdiv(filled(_FLOATS, 1), code.load(total))
    with code.loop(width) as channel:
        place, scales = code.at(lanes, channel, LANES), code.at(value_scales, channel)
        step, middle = (code.broadcast(code.at(scales, i, width), _FLOATS) for i in (0, 1))
        mean = code.fmul(code.read(place, _FLOATS), inverse)
        code.write(code.multiply_add(mean, step, middle), place)


def _round_queries(code: Code, lanes: Any, width: Any, key_scales: Any, queries: Any) -> Any:
    """Take in the keys' steps, and return the bits in one step of each lane's scores.

    The keys' offsets are left out: they add the same to all of a query's scores.
    """

    def scaled(channel: Any) -> Any:
        step = code.broadcast(code.at(key_scales, channel), _FLOATS)
        return code.fmul(code.read(code.at(lanes, channel, LANES), _FLOATS), step)

    largest = code.variable(filled(_FLOATS, 1e-12))
    with code.loop(width) as channel:
        code.update(largest, code.larger, code.apply("fabs", scaled(channel)))
    inverse = code.fdiv(filled(_FLOATS, TOP), code.load(largest))
    with code.loop(width, 4) as channel:
        four = [scaled(code.plus(channel, byte)) for byte in range(4)]
        rounded = [code.multiply_add(own, inverse, filled(_FLOATS, ROUNDER)) for own in four]
        code.write(in_words(code, rounded), code.at(queries, channel, LANES))
    unit = code.fmul(code.load(largest), filled(_FLOATS, 1 / TOP))
    return code.smaller(code.larger(unit, filled(_FLOATS, 2**-23)), filled(_FLOATS, _COARSEST))


def _score(code: Code, keys: Any, size: Any, width: Any, queries: Any, scores: Any) -> Any:
    """Fill ``scores``, and return each lane's best."""
    best = code.variable(filled(_WORDS, -(2**30)))
    with code.loop(size, ROWS) as first:
        lines = [code.at(keys, code.plus(first, row), width) for row in range(ROWS)]

        def factors(step: Any) -> dots.Factors:
            words = [code.broadcast(code.at(line, step, 4), _WORDS) for line in lines]
            return words, [code.read(code.at(queries, step, 4 * LANES), _WORDS)]

        for row, sums in enumerate(
            dots.tile(code, _WORDS, (ROWS, 1), _quarter(code, width), factors)
        ):
            code.write(sums, code.at(scores, code.plus(first, row), LANES))
            code.store(code.apply("smax", code.load(best), sums), best)
    return code.load(best)


def _weigh(
    code: Code, scores: Any, size: Any, best: Any, unit: Any, present: Any, weights: Any
) -> Any:
    """Fill ``weights``, and return each lane's sum.

    A score in fixed point, read as the bits of a float, is two to its power to within 3%.
    """
    factor = code.fptosi(code.fmul(unit, filled(_FLOATS, 2**FRACTION_BITS)), _WORDS)
    reach = code.fptosi(code.fdiv(filled(_FLOATS, _REACH), unit), _WORDS)
    floor = code.sub(code.sub(best, reach), filled(_WORDS, 1))
    offset = code.sub(code.bitcast(filled(_FLOATS, TOP), _WORDS), code.mul(best, factor))
    summed = code.variable(_WORDS(None))
    with code.loop(size, 4) as first:
        rounded = []
        for key in range(4):
            score = code.read(code.at(scores, code.plus(first, key), LANES), _WORDS)
            bits = code.add(code.mul(code.apply("smax", score, floor), factor), offset)
            rounded.append(code.fadd(code.bitcast(bits, _FLOATS), filled(_FLOATS, ROUNDER)))
        words = in_words(code, rounded)
        code.write(words, code.at(weights, first, LANES))
        pair = words, code.broadcast(code.at(present, first), _WORDS)
        code.store(dots.add_products(code, code.load(summed), [pair]), summed)
    return code.load(summed)


def _mix(code: Code, values: Any, size: Any, width: Any, weights: Any) -> list[Any]:
    """The weighted sums of ROWS channels."""

    def factors(step: Any) -> dots.Factors:
        four = code.at(values, step, code.mul(width, width.type(4)))
        words = [code.broadcast(code.at(four, row, 4), _WORDS) for row in range(ROWS)]
        return [code.read(code.at(weights, step, 4 * LANES), _WORDS)], words

    return dots.tile(code, _WORDS, (1, ROWS), _quarter(code, size), factors)


def _quarter(code: Code, number: Any) -> Any:
    return code.udiv(number, number.type(4))
