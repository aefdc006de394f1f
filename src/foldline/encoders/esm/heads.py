"""Inner loops that lay out one head's queries, keys and values. Widths are 16, 24, 32 and so on."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

from foldline.encoders.esm.vectors import TOP, in_words
from foldline.numeric.codegen import BYTE, FLOAT, ROUNDER, WORD, Code, filled, inner_loop

_CHANNELS = 16
_FLOATS, _EIGHT = ir.VectorType(FLOAT, _CHANNELS), ir.VectorType(FLOAT, 8)


@inner_loop
def turn(
    code: Code, source: Any, start: Any, stride: Any, count: Any, width: Any, turns: Any,
    position: Any, pace: Any, out: Any,
) -> None:  # fmt: skip
    """Gather ``count`` rows, each pair of channels turned by ``turns[position + row * pace]``.

    That holds a row of cosines, then one of sines with their signs.
    """
    with code.loop(count) as row:
        line = code.at(code.at(source, start), row, stride)
        cosines = code.at(turns, code.plus(position, code.mul(row, pace)), code.plus(width, width))
        with _channels(code, width) as channel:
            arrays = line, cosines, code.at(cosines, width)
            code.fetch_ahead(code.at(code.at(line, channel), width))  # the next head's
            pairs, cos, sin = (code.read(code.at(array, channel), _FLOATS) for array in arrays)
            across = code.fmul(code.pick(pairs, [lane ^ 1 for lane in range(_CHANNELS)]), sin)
            turned = code.multiply_add(pairs, cos, across)
            code.write(turned, code.at(code.at(out, row, width), channel))


@inner_loop
def transpose(
    code: Code, source: Any, rows: Any, columns: Any, out: Any, start: Any, stride: Any
) -> None:
    """Column c of ``source`` goes to ``out[start + c * stride :]``."""
    with code.loop(columns, 8) as column, code.loop(rows, 8) as row:
        places = (code.at(source, code.plus(row, i), columns) for i in range(8))
        lines = [code.read(code.at(place, column), _EIGHT) for place in places]
        # Swap the off-diagonal blocks, of side 1, then 2, then 4.
        for side in (1, 2, 4):
            upper = [8 + lane - side if lane & side else lane for lane in range(8)]
            lower = [lane + side for lane in upper]
            lines = [
                code.pick(lines[i & ~side], lower if i & side else upper, lines[i | side])
                for i in range(8)
            ]
        for i, line in enumerate(lines):
            code.write(
                line, code.at(code.at(code.at(out, start), code.plus(column, i), stride), row)
            )


@inner_loop
def round_keys(
    code: Code, source: Any, count: Any, padded: Any, width: Any, keys: Any, steps: Any
) -> None:
    """Each channel goes from 0 to TOP in ``steps`` of its own. Padding repeats the last key."""
    with _channels(code, width) as channel:
        lowest, step = _extent(code, code.at(source, channel), count, width, TOP)
        code.write(step, code.at(steps, channel))
        inverse = code.fdiv(filled(_FLOATS, 1), step)
        with code.loop(padded) as row:
            own = code.at(source, code.apply("smin", row, code.plus(count, -1)), width)
            rounded = _in_steps(code, code.read(code.at(own, channel), _FLOATS), lowest, inverse)
            whole = code.bitcast(rounded, ir.VectorType(WORD, _CHANNELS))
            place = code.at(code.at(keys, row, width), channel)
            code.write(code.trunc(whole, ir.VectorType(BYTE, _CHANNELS)), place)


@inner_loop
def round_values(
    code: Code, source: Any, count: Any, padded: Any, width: Any, values: Any, scales: Any
) -> None:
    """Each channel goes from -TOP to TOP, four rows to a word. Padding is 0.

    ``scales`` receives a row of steps and one of middles. The source's padding is overwritten.
    """
    with _channels(code, width) as channel:
        column = code.at(source, channel)
        lowest, step = _extent(code, column, count, width, 2 * TOP)
        middle = code.multiply_add(step, filled(_FLOATS, TOP), lowest)
        for row, own in enumerate((step, middle)):
            code.write(own, code.at(code.at(scales, channel), row, width))
        with code.loop(code.sub(padded, count)) as extra:
            code.write(middle, code.at(column, code.plus(count, extra), width))
        inverse = code.fdiv(filled(_FLOATS, 1), step)
        with code.loop(padded, 4) as first:
            four = (
                code.read(code.at(column, code.plus(first, i), width), _FLOATS) for i in range(4)
            )
            words = in_words(code, [_in_steps(code, own, middle, inverse) for own in four])
            code.write(words, code.at(code.at(values, first, width), channel, 4))


@contextmanager
def _channels(code: Code, width: Any) -> Iterator[Any]:
    """A loop over vectors of channels. The last may overlap the one before."""
    with code.loop(width, _CHANNELS) as channel:
        yield code.apply("smin", channel, code.plus(width, -_CHANNELS))


def _extent(code: Code, column: Any, count: Any, width: Any, steps: int) -> tuple[Any, Any]:
    """The lowest of each channel, and a step that spans it."""
    lowest, highest = (code.variable(code.read(column, _FLOATS)) for _ in range(2))
    with code.loop(count) as row:
        own = code.read(code.at(column, row, width), _FLOATS)
        code.update(lowest, code.smaller, own)
        code.update(highest, code.larger, own)
    low, high = code.load(lowest), code.load(highest)
    step = code.fmul(code.fsub(high, low), filled(_FLOATS, 1 / steps))
    # A step near the floats' own rounding would let a byte overflow.
    least = code.multiply_add(code.apply("fabs", low), filled(_FLOATS, 1e-6), filled(_FLOATS, 1e-9))
    return low, code.larger(step, least)


def _in_steps(code: Code, numbers: Any, origin: Any, inverse: Any) -> Any:
    return code.multiply_add(code.fsub(numbers, origin), inverse, filled(_FLOATS, ROUNDER))
