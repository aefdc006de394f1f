"""Exact products of bytes, with the best instruction that the processor has for them.

Each 32-bit lane holds four bytes, and gains the sum of their products with four others.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import binding, ir

from foldline.numeric.codegen import BYTE, SHORT, WORD, Code, filled
from foldline.numeric.processor import has_arm_dot_product, has_feature

# The 32-bit lanes of one register.
REGISTER = 16 if has_feature("avx512bw") else 8 if has_feature("avx2") else 4
VNNI = has_feature("avx512vnni") or has_feature("avxvnni")

_WORDS, _BYTES = ir.VectorType(WORD, REGISTER), ir.VectorType(BYTE, 4 * REGISTER)
_SHORTS = ir.VectorType(SHORT, 2 * REGISTER)
_PAIRWISE = {
    4: ("x86.ssse3.pmadd.ub.sw.128", "x86.sse2.pmadd.wd"),
    8: ("x86.avx2.pmadd.ub.sw", "x86.avx2.pmadd.wd"),
    16: ("x86.avx512.pmaddubs.w.512", "x86.avx512.pmaddw.d.512"),
}

# Vectors of words for one step: those of unsigned bytes, and those of signed bytes.
Factors = tuple[Sequence[Any], Sequence[Any]]


def tile(
    code: Code, kind: Any, shape: tuple[int, int], steps: Any, factors: Callable[[Any], Factors],
    merged: int = 1,
) -> list[Any]:  # fmt: skip
    """For each unsigned vector, and in it for each signed one, the sum over all steps.

    Without VNNI, x86 adds each pair of products in 16 bits, for ``merged`` steps, and the caller
    must see that this cannot overflow. On Arm, unsigned bytes must be below 128.
    """
    totals = [code.variable(kind(None)) for _ in range(shape[0] * shape[1])]
    with code.loop(steps, merged) as step:
        products = [itertools.product(*factors(code.plus(step, i))) for i in range(merged)]
        for total, *pairs in zip(totals, *products, strict=True):
            code.store(add_products(code, code.load(total), pairs), total)
    return [code.load(total) for total in totals]


def add_products(code: Code, sums: Any, pairs: Sequence[tuple[Any, Any]]) -> Any:
    """``pairs`` are of unsigned and signed vectors, which may fill several registers each."""

    def registers(vector: Any) -> list[Any]:
        return [code.bitcast(part, _BYTES) for part in code.split(vector, REGISTER)]

    split = [zip(*map(registers, pair), strict=True) for pair in pairs]
    each = zip(code.split(sums, REGISTER), *split, strict=True)
    return code.join([_add_products(code, total, own) for total, *own in each])


def _add_products(code: Code, total: Any, pairs: Sequence[tuple[Any, Any]]) -> Any:
    if has_feature("ssse3") and not VNNI:
        of_bytes, of_shorts = _PAIRWISE[REGISTER]
        shorts = functools.reduce(code.add, (code.builtin(of_bytes, _SHORTS, *p) for p in pairs))
        return code.add(total, code.builtin(of_shorts, _WORDS, shorts, filled(_SHORTS, 1)))
    for unsigned, signed in pairs:
        if VNNI:
            # LLVM 22 retyped the instruction's factors.
            kind = _BYTES if binding.llvm_version_info >= (22,) else _WORDS
            factors = code.bitcast(unsigned, kind), code.bitcast(signed, kind)
            total = code.builtin(f"x86.avx512.vpdpbusd.{32 * REGISTER}", _WORDS, total, *factors)
        elif has_arm_dot_product():
            total = code.builtin("aarch64.neon.sdot.v4i32.v16i8", _WORDS, total, unsigned, signed)
        else:
            wide = ir.VectorType(SHORT, _BYTES.count)
            products = code.mul(code.zext(unsigned, wide), code.sext(signed, wide))
            for byte in range(4):
                own = code.pick(products, range(byte, wide.count, 4))
                total = code.add(total, code.sext(own, _WORDS))
    return total
