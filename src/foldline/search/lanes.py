"""Vectors of bytes for Numba, in target-neutral LLVM IR.

LLVM splits each vector into the registers of the processor at hand: four with AVX-512, eight
with AVX2, sixteen on Arm. Arithmetic wraps. Nothing here checks bounds.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from foldline.numeric.codegen import BYTE, WORD, Code, filled, inner_loop
from foldline.numeric.processor import ARM, has_feature

LANES = 256
TABLE = 32

TABLE_BYTES = ir.VectorType(BYTE, TABLE)
_VECTOR = ir.VectorType(BYTE, LANES)


class _BytesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="ByteLanes")


@register_model(_BytesType)
class _BytesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_BYTES = _BytesType()


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _broadcast(builder: Any, byte: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), byte, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


@intrinsic
def zeros(_: Any) -> Any:
    return _BYTES(), lambda *_: _VECTOR(None)


@intrinsic
def add_row(_: Any, sums: Any, array: Any, offset: Any) -> Any:
    """sums + array[offset : offset + LANES]"""
    return _BYTES(sums, array, types.intp), _with_row("add")


@intrinsic
def subtract_row(_: Any, sums: Any, array: Any, offset: Any) -> Any:
    """sums - array[offset : offset + LANES]"""
    return _BYTES(sums, array, types.intp), _with_row("sub")


def _with_row(operation: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature.args[1], values[1], values[2], _VECTOR)
        return getattr(builder, operation)(values[0], builder.load(address, align=1))

    return generate


@intrinsic
def any_within(_: Any, sums: Any, low: Any, span: Any) -> Any:
    """Whether any lane is at most ``span`` above ``low``, modulo 256."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        above = builder.sub(values[0], _broadcast(builder, values[1]))
        # Folded to 64 lanes first, so that one comparison serves several registers.
        width = LANES
        while width > 64:
            width //= 2
            indices = ir.VectorType(ir.IntType(32), width)
            halves = [
                builder.shuffle_vector(above, above, indices(list(range(start, start + width))))
                for start in (0, width)
            ]
            above = builder.select(builder.icmp_unsigned("<", *halves), *halves)
        spans = _broadcast(builder, values[2])
        spans = builder.shuffle_vector(spans, spans, indices(None))
        found = builder.bitcast(builder.icmp_unsigned("<=", above, spans), ir.IntType(width))
        return builder.icmp_unsigned("!=", found, found.type(0))

    return types.boolean(sums, types.uint8, types.uint8), generate


@intrinsic
def mark_within(_: Any, sums: Any, low: Any, span: Any, marks: Any, at: Any) -> Any:
    """Set a bit of ``marks[at : at + LANES / 64]`` for each lane that ``any_within`` accepts."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        above = builder.sub(values[0], _broadcast(builder, values[1]))
        found = builder.icmp_unsigned("<=", above, _broadcast(builder, values[2]))
        bits = ir.IntType(LANES)
        address = _address(context, builder, signature.args[3], values[3], values[4], bits)
        builder.store(builder.bitcast(found, bits), address, align=8)

    return types.void(sums, types.uint8, types.uint8, marks, types.intp), generate


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


@inner_loop
def look_up(code: Code, tables: Any, row: Any, codes: Any, start: Any, out: Any, at: Any) -> None:
    """out[at + i] = tables.flat[row + codes[start + i]] for i below TABLE."""
    indices = code.read(code.at(codes, start), TABLE_BYTES)
    code.write(looked_up(code, code.at(tables, row), indices), code.at(out, at))


def looked_up(code: Code, table: Any, indices: Any) -> Any:
    """For each of TABLE bytes, that entry of the table."""
    halves = code.split(code.read(table, TABLE_BYTES), TABLE // 2)

    def in_register(own: Any) -> Any:
        if ARM:
            return code.builtin("aarch64.neon.tbl2.v16i8", own.type, *halves, own)
        # x86 looks up in 16 bytes, separately for each 16 bytes of a register.
        name, copies = ("avx2.pshuf.b", 2) if has_feature("avx2") else ("ssse3.pshuf.b.128", 1)
        found = (
            code.builtin(f"x86.{name}", own.type, code.join([h] * copies), own) for h in halves
        )
        return code.select(code.icmp_signed("<", own, filled(own.type, TABLE // 2)), *found)

    if ARM or has_feature("ssse3"):
        width = TABLE if has_feature("avx2") else TABLE // 2
        return code.join([in_register(own) for own in code.split(indices, width)])
    found = TABLE_BYTES(None)
    for lane in map(WORD, range(TABLE)):
        entry = code.load(code.gep(table, [code.extract_element(indices, lane)]))
        found = code.insert_element(found, entry, lane)
    return found
