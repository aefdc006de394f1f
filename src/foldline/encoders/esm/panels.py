"""Products of bytes on x86, with weights that are used just as they lie on disk.

A matrix is cut into strips of 16 columns, and a few strips make a panel. A panel stays in the
cache while all rows pass it, and meanwhile the next one is fetched from memory.
"""

import itertools
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from foldline.core.states import Codes, Floats
from foldline.numeric import dots
from foldline.numeric.codegen import FLOAT, WORD, Code, inner_loop
from foldline.numeric.compiled import kernel

# A step takes 4 bytes of depth for each column of a strip: one cache line.
_DEPTH, _STRIP = 4, 16
# Without VNNI, this many steps are added up in 16 bits.
MERGED = 2
_WORDS, _FLOATS = ir.VectorType(WORD, _STRIP), ir.VectorType(FLOAT, _STRIP)
# A tile of sums must leave some registers for the factors.
_STRIPS = 4 if dots.REGISTER == 16 else 1
_ROWS = 6 if dots.VNNI else 4
_PANEL = _STRIPS * _STRIP


def in_strips(matrix: NDArray[np.int8]) -> NDArray[np.int8]:
    return matrix.reshape(len(matrix) // _DEPTH, _DEPTH, -1, _STRIP).transpose(2, 0, 3, 1)


def merged_pairs(weight: Floats) -> Floats:
    """(outputs, inputs) as (outputs, sums, weights): those whose products share 16 bits."""
    steps = weight.reshape(len(weight), -1, MERGED, 2, 2)
    return steps.swapaxes(2, 3).reshape(len(weight), -1, 2 * MERGED)


@kernel
def multiply(
    codes: Codes, ranges: Floats, strips: NDArray[np.int8], terms: Floats, out: Floats
) -> None:
    """``out`` is at least 64 wide. Where a tile would pass an edge, it repeats some work."""
    (count, depth), width = codes.shape, out.shape[1]
    tiles = -(-count // _ROWS)
    # The bytes of the next panel to fetch at each step: at most a cache line.
    pace = min(-(-_DEPTH * _PANEL // tiles), 64)
    for first in range(0, width, _PANEL):
        column = min(first, width - _PANEL)
        for tile in range(tiles):
            ahead = _PANEL * depth + tile * pace * (depth // _DEPTH)
            _tile(
                codes, ranges, tile * _ROWS, count - 1, depth, strips, ahead, pace,
                terms, out, column, width,
            )  # fmt: skip


@kernel
def restore(ranges: Floats, terms: Floats, out: Floats) -> None:
    """Replace integer sums, made elsewhere, by what ``multiply`` would give."""
    for row in range(len(out)):
        _restore_row(ranges, terms, out, row, out.shape[1])


@inner_loop
def _tile(
    code: Code, codes: Any, ranges: Any, first: Any, last: Any, depth: Any, strips: Any,
    ahead: Any, pace: Any, terms: Any, out: Any, column: Any, width: Any,
) -> None:  # fmt: skip
    rows = [code.apply("smin", code.plus(first, row), last) for row in range(_ROWS)]
    columns = [code.plus(column, strip) for strip in range(0, _PANEL, _STRIP)]
    lines = [code.at(codes, row, depth) for row in rows]
    weights = [code.at(strips, own, depth) for own in columns]

    def factors(step: Any) -> dots.Factors:
        code.fetch_ahead(code.at(code.at(weights[0], ahead), step, pace))
        return (
            [code.broadcast(code.at(line, step, _DEPTH), _WORDS) for line in lines],
            [code.read(code.at(strip, step, _DEPTH * _STRIP), _WORDS) for strip in weights],
        )

    steps, merged = code.udiv(depth, depth.type(_DEPTH)), 1 if dots.VNNI else MERGED
    totals = dots.tile(code, _WORDS, (_ROWS, _STRIPS), steps, factors, merged)
    for (row, own), sums in zip(itertools.product(rows, columns), totals, strict=True):
        _restore(code, sums, ranges, terms, out, row, own, width)


@inner_loop
def _restore_row(code: Code, ranges: Any, terms: Any, out: Any, row: Any, width: Any) -> None:
    with code.loop(width, _STRIP) as column:
        sums = code.read(code.at(code.at(out, row, width), column), _WORDS)
        _restore(code, sums, ranges, terms, out, row, column, width)


def _restore(
    code: Code, sums: Any, ranges: Any, terms: Any, out: Any, row: Any, column: Any, width: Any
) -> None:
    step, lowest = (code.broadcast(code.at(code.at(ranges, row, 2), i), _FLOATS) for i in (0, 1))
    scale, weights, bias = (
        code.read(code.at(code.at(terms, column), i, width), _FLOATS) for i in range(3)
    )
    in_steps = code.multiply_add(code.sitofp(sums, _FLOATS), step, code.fmul(lowest, weights))
    code.write(code.multiply_add(in_steps, scale, bias), code.at(code.at(out, row, width), column))
