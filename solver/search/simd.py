"""A Numba type for a SIMD vector of WIDTH floats.

Numba vectorises loops over arrays, but stores every partial sum back to memory. These stay in registers
from the first feature to the last. They are plain LLVM vectors, so they compile for any processor.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

WIDTH = 64

intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic  # callers pass no typing context

_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)
_WORDS = ir.VectorType(ir.IntType(64), WIDTH)


class _SimdVectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="SimdVector")


_VECTOR = _SimdVectorType()


@register_model(_SimdVectorType)
class _SimdVectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _repeat(builder: Any, value: Any, vector: Any = _FLOATS) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(vector(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _row_address(context: Any, builder: Any, matrix_type: Any, values: Any, vector: Any) -> Any:
    matrix, row = values[:2]
    data = context.make_array(matrix_type)(context, builder, matrix).data
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [row], source_etype=vector)


def _call(builder: Any, name: str, value: Any) -> Any:
    signature = ir.FunctionType(value.type, [value.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), [value])


def _lanewise(emit: Callable[[Any, Any, Any], Any], result: Any = _VECTOR) -> Any:
    """An operation on two vectors, either of which may be one float that fills every lane."""

    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return emit(builder, *(_repeat(builder, value) for value in values))

        return result(*(side if side == _VECTOR else types.float64 for side in (left, right))), generate

    return operation


def _define(symbol: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    operation = _lanewise(emit)

    @overload(symbol, strict=False)
    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: operation(left, right)) if _VECTOR in (left, right) else None


_define(operator.add, lambda builder, left, right: builder.fadd(left, right))
_define(operator.sub, lambda builder, left, right: builder.fsub(left, right))
_define(operator.mul, lambda builder, left, right: builder.fmul(left, right))

minimum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
maximum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
difference = _lanewise(lambda builder, a, b: _call(builder, f"llvm.fabs.v{WIDTH}f64", builder.fsub(a, b)))
below = _lanewise(  # one bit for each lane
    lambda builder, a, b: builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(WIDTH)), types.uint64
)


@intrinsic
def load(_: Any, matrix: Any, row: Any) -> Any:
    """One row of a C-ordered (rows, WIDTH) matrix of floats."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row_address(context, builder, matrix, values, _FLOATS), align=8, typ=_FLOATS)

    return _VECTOR(matrix, types.intp), generate


@intrinsic
def store(_: Any, matrix: Any, row: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row_address(context, builder, matrix, values, _FLOATS), align=8)

    return types.none(matrix, types.intp, _VECTOR), generate


@intrinsic
def differing_bits(_: Any, matrix: Any, row: Any, word: Any) -> Any:
    """In how many bits `word` differs from each of the words in one row."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = builder.load(_row_address(context, builder, matrix, values, _WORDS), align=8, typ=_WORDS)
        changed = builder.xor(words, _repeat(builder, values[2], _WORDS))
        counts = _call(builder, f"llvm.ctpop.v{WIDTH}i64", changed)
        # Through 32 bits, since processors without AVX-512 convert 64-bit integers one at a time.
        return builder.sitofp(builder.trunc(counts, ir.VectorType(ir.IntType(32), WIDTH)), _FLOATS)

    return _VECTOR(matrix, types.intp, types.uint64), generate


@intrinsic
def first_lane(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.intp(types.uint64), generate
