"""Shorthand for writing inner loops in LLVM IR, to be called from Numba kernels.

Arrays are contiguous, and places in them are flat offsets. Nothing checks bounds. The order of all
arithmetic is fixed: with fast-math, freshly compiled and cached code disagree.
"""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.polynomial import Chebyshev, Polynomial

BYTE, SHORT, WORD, FLOAT = ir.IntType(8), ir.IntType(16), ir.IntType(32), ir.FloatType()
FRACTION_BITS = 23
# Adding this rounds a float, and leaves it in the low bits of the sum.
ROUNDER = 1.5 * 2**FRACTION_BITS
# Two to the power of a fraction, to within 0.01%.
_POWER = Chebyshev.interpolate(np.exp2, 3, (-0.5, 0.5)).convert(kind=Polynomial).coef[::-1]
# Smaller powers count as this one, since numbers too near zero are slow.
_LOWEST_POWER = -40


class Code(ir.IRBuilder):  # type: ignore[misc]
    """LLVM's builder, with steps that kernels here often take."""

    def at(self, pointer: Any, index: Any, stride: Any = 1) -> Any:
        return self.gep(pointer, [self.mul(_index(index), _index(stride))])

    def plus(self, left: Any, right: Any) -> Any:
        return self.add(_index(left), _index(right))

    def read(self, pointer: Any, kind: Any) -> Any:
        return self.load(self.bitcast(pointer, kind.as_pointer()), align=1)

    def write(self, value: Any, pointer: Any) -> None:
        self.store(value, self.bitcast(pointer, value.type.as_pointer()), align=1)

    def variable(self, value: Any) -> Any:
        return cgutils.alloca_once_value(self, value)

    def update(self, variable: Any, operation: Callable[..., Any], *others: Any) -> None:
        self.store(operation(self.load(variable), *others), variable)

    @contextmanager
    def loop(self, end: Any, step: int = 1) -> Iterator[Any]:
        with cgutils.for_range_slice(self, _index(0), _index(end), _index(step)) as (index, _):
            yield index

    def broadcast(self, pointer: Any, vector: Any) -> Any:
        return self.spread(self.read(pointer, vector.element), vector)

    def spread(self, number: Any, vector: Any) -> Any:
        return self.pick(self.insert_element(vector(None), number, WORD(0)), [0] * vector.count)

    def fold(self, operation: Callable[[Any, Any], Any], vector: Any) -> Any:
        """Combine all lanes into one number, half with half. Odd halves share their middle."""
        while (count := vector.type.count) > 1:
            vector = operation(
                self.pick(vector, range(count - count // 2)),
                self.pick(vector, range(count // 2, count)),
            )
        return self.extract_element(vector, WORD(0))

    def pick(self, vector: Any, lanes: Sequence[int], second: Any = None) -> Any:
        """A vector of these lanes; those of ``second`` are counted on."""
        order = ir.VectorType(WORD, len(lanes))(list(lanes))
        return self.shuffle_vector(vector, vector if second is None else second, order)

    def split(self, vector: Any, width: int) -> list[Any]:
        return [self.pick(vector, range(i, i + width)) for i in range(0, vector.type.count, width)]

    def join(self, vectors: Sequence[Any]) -> Any:
        """There are a power of two of them, all alike."""
        if len(vectors) == 1:
            return vectors[0]
        half = len(vectors) // 2
        first, second = self.join(vectors[:half]), self.join(vectors[half:])
        return self.pick(first, range(2 * first.type.count), second)

    def builtin(self, name: str, result: Any, *arguments: Any) -> Any:
        """Call one of LLVM's own functions."""
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.module, kind, f"llvm.{name}")
        return self.call(function, arguments)

    def apply(self, name: str, *arguments: Any) -> Any:
        """Call one that takes and gives numbers, or vectors, of one kind."""
        kind = arguments[0].type
        if isinstance(kind, ir.VectorType):
            return self.builtin(
                f"{name}.v{kind.count}{kind.element.intrinsic_name}", kind, *arguments
            )
        return self.builtin(f"{name}.{kind.intrinsic_name}", kind, *arguments)

    def multiply_add(self, left: Any, right: Any, addend: Any) -> Any:
        return self.apply("fmuladd", left, right, addend)

    def smaller(self, left: Any, right: Any) -> Any:
        return self._choose("<", left, right)

    def larger(self, left: Any, right: Any) -> Any:
        return self._choose(">", left, right)

    def polynomial(self, coefficients: Iterable[Any], x: Any) -> Any:
        """The highest power's coefficient comes first."""
        first, *others = (filled(x.type, coefficient) for coefficient in coefficients)
        return functools.reduce(lambda value, c: self.multiply_add(value, x, c), others, first)

    def power_of_two(self, power: Any) -> Any:
        floats, words = power.type, ir.VectorType(WORD, power.type.count)
        power = self.larger(power, filled(floats, _LOWEST_POWER))
        rounded = self.fadd(power, filled(floats, ROUNDER))
        fraction = self.fsub(power, self.fsub(rounded, filled(floats, ROUNDER)))
        exponent = self.shl(self.bitcast(rounded, words), filled(words, FRACTION_BITS))
        bits = self.add(self.bitcast(self.polynomial(_POWER, fraction), words), exponent)
        return self.bitcast(bits, floats)

    def fetch_ahead(self, pointer: Any) -> None:
        address = self.bitcast(pointer, BYTE.as_pointer())
        self.builtin("prefetch.p0", ir.VoidType(), address, WORD(0), WORD(2), WORD(1))

    def _choose(self, comparison: str, left: Any, right: Any) -> Any:
        """Of two floats, neither NaN, so that it takes one instruction everywhere."""
        wins = self.fcmp_ordered(comparison, left, right, flags=["nnan", "nsz"])
        return self.select(wins, left, right, flags=["nnan", "nsz"])


def filled(vector: Any, value: float) -> Any:
    return vector([float(np.float32(value)) if vector.element == FLOAT else value] * vector.count)


def inner_loop(body: Callable[..., None]) -> Callable[..., None]:
    """Kernels call ``body`` without its first argument, a ``Code``.

    It receives arrays as pointers, and whole numbers with 64 bits.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arguments = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.intp)
            for kind, value in zip(signature.args, values, strict=True)
        ]
        code = Code(builder.block)
        body(code, *arguments)
        builder.position_at_end(code.block)

    @functools.wraps(body)
    def define(_: Any, *kinds: Any) -> Any:
        return types.void(*kinds), generate

    return intrinsic(define)  # type: ignore[no-any-return]


def _index(number: Any) -> Any:
    return cgutils.intp_t(number) if isinstance(number, int) else number
