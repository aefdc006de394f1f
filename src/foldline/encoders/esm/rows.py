"""The steps between ESM-2's matrix products, each done while a token's row is in the cache.

A row goes into a product as bytes, with a step and a lowest value of its own. No row affects
another, so sequences can share a product. Widths are multiples of 32.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.polynomial import Chebyshev, Polynomial

from foldline.core.states import Codes, Floats
from foldline.encoders.esm.tokens import NORM_EPSILON
from foldline.numeric.codegen import BYTE, FLOAT, WORD, Code, filled, inner_loop
from foldline.numeric.compiled import kernel

_LANES = 32
_FLOATS = ir.VectorType(FLOAT, _LANES)
# GELU is max(x, 0) less a bump in |x|. This polynomial follows the bump to within 0.0002.
_BUMP_END = 4
_BUMP = (
    Chebyshev.interpolate(
        np.vectorize(lambda x: x * math.erfc(x / math.sqrt(2)) / 2), 9, (0, _BUMP_END)
    )
    .convert(kind=Polynomial)
    .coef[::-1]
)

# The bytes, and the step and the lowest value of each row: (rows, 2).
Quantised = tuple[Codes, Floats]
# Gives the numbers of a row from this column on.
_Line = Callable[[Any], Any]


@kernel
def quantise(values: Floats) -> Quantised:
    codes, ranges = _room_for(values)
    for row in range(len(values)):
        _quantise_row(values, row, values.shape[1], codes, ranges)
    return codes, ranges


@kernel
def quantised_gelu(values: Floats) -> Quantised:
    """``values`` receives the result before rounding."""
    codes, ranges = _room_for(values)
    for row in range(len(values)):
        _gelu_row(values, row, values.shape[1], codes, ranges)
    return codes, ranges


@kernel
def add_and_normalise(change: Floats, stream: Floats, norm: Floats) -> Quantised:
    """Add ``change`` to ``stream``. ``change`` receives the result before rounding."""
    codes, ranges = _room_for(stream)
    for row in range(len(stream)):
        _normalise_row(change, stream, norm, row, stream.shape[1], codes, ranges)
    return codes, ranges


@kernel
def _room_for(values: Floats) -> Quantised:
    return np.empty(values.shape, np.uint8), np.empty((len(values), 2), np.float32)


@inner_loop
def _quantise_row(code: Code, values: Any, row: Any, width: Any, codes: Any, ranges: Any) -> None:
    line = code.at(values, row, width)
    _quantise(code, _reader(code, line), line, row, width, codes, ranges)


@inner_loop
def _gelu_row(code: Code, values: Any, row: Any, width: Any, codes: Any, ranges: Any) -> None:
    line = code.at(values, row, width)

    def gelu(column: Any) -> Any:
        x = _reader(code, line)(column)
        distance = code.smaller(code.apply("fabs", x), filled(_FLOATS, _BUMP_END))
        return code.fsub(code.larger(x, _FLOATS(None)), code.polynomial(_BUMP, distance))

    _quantise(code, gelu, line, row, width, codes, ranges)


@inner_loop
def _normalise_row(
    code: Code, change: Any, stream: Any, norm: Any, row: Any, width: Any, codes: Any, ranges: Any
) -> None:
    line, own = code.at(change, row, width), code.at(stream, row, width)
    changes, numbers, weights, biases = (
        _reader(code, start) for start in (line, own, norm, code.at(norm, width))
    )

    def added(column: Any) -> Any:
        total = code.fadd(numbers(column), changes(column))
        code.write(total, code.at(own, column))
        return total

    def squared(column: Any) -> Any:
        distance = code.fsub(numbers(column), mean)
        return code.fmul(distance, distance)

    def normalised(column: Any) -> Any:
        standard = code.fmul(code.fsub(numbers(column), mean), scale)
        return code.multiply_add(standard, weights(column), biases(column))

    mean = code.spread(_mean(code, added, width), _FLOATS)
    variance = code.fadd(_mean(code, squared, width), FLOAT(NORM_EPSILON))
    scale = code.spread(code.fdiv(FLOAT(1), code.apply("sqrt", variance)), _FLOATS)
    _quantise(code, normalised, line, row, width, codes, ranges)


def _reader(code: Code, start: Any) -> _Line:
    return lambda column: code.read(code.at(start, column), _FLOATS)


def _mean(code: Code, numbers: _Line, width: Any) -> Any:
    sums = code.variable(_FLOATS(None))
    with code.loop(width, _LANES) as column:
        code.update(sums, code.fadd, numbers(column))
    return code.fdiv(code.fold(code.fadd, code.load(sums)), code.sitofp(width, FLOAT))


def _quantise(
    code: Code, numbers: _Line, line: Any, row: Any, width: Any, codes: Any, ranges: Any
) -> None:
    """Keep the numbers in ``line``, and round them into this row."""
    lows, highs = (code.variable(filled(_FLOATS, start)) for start in (3e38, -3e38))
    with code.loop(width, _LANES) as column:
        own = numbers(column)
        code.write(own, code.at(line, column))
        code.update(lows, code.smaller, own)
        code.update(highs, code.larger, own)
    lowest, highest = (
        code.fold(code.smaller, code.load(lows)),
        code.fold(code.larger, code.load(highs)),
    )
    step = code.larger(code.fmul(code.fsub(highest, lowest), FLOAT(1 / 255)), FLOAT(1e-12))
    for place, value in enumerate((step, lowest)):
        code.write(value, code.at(code.at(ranges, row, 2), place))
    inverse, origin = (code.spread(own, _FLOATS) for own in (code.fdiv(FLOAT(1), step), lowest))
    with code.loop(width, _LANES) as column:
        above = code.fsub(_reader(code, line)(column), origin)
        steps = code.multiply_add(above, inverse, filled(_FLOATS, 0.5))
        whole = code.fptosi(steps, ir.VectorType(WORD, _LANES))
        place = code.at(code.at(codes, row, width), column)
        code.write(code.trunc(whole, ir.VectorType(BYTE, _LANES)), place)
