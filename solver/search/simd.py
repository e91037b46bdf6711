"""Numba types for SIMD vectors of WIDTH floats, or of WIDTH 16-bit integers.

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

_WORDS = ir.VectorType(ir.IntType(64), WIDTH)


class _SimdVectorType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(name=f"SimdVector({element})")


_FLOATS, _SHORTS = _SimdVectorType(types.float64), _SimdVectorType(types.int16)


@register_model(_SimdVectorType)
class _SimdVectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        element = manager.lookup(numba_type.element).get_value_type()
        super().__init__(manager, numba_type, ir.VectorType(element, WIDTH))


def _repeat(builder: Any, value: Any, vector: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(vector(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _row_address(context: Any, builder: Any, matrix_type: Any, values: Any, vector: Any) -> Any:
    matrix, row = values[:2]
    array = context.make_array(matrix_type)(context, builder, matrix)
    start = builder.gep(array.data, [builder.mul(row, builder.extract_value(array.shape, 1))])
    return builder.bitcast(start, vector.as_pointer())


def _call(builder: Any, name: str, value: Any) -> Any:
    signature = ir.FunctionType(value.type, [value.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), [value])


def _is_float(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.DoubleType)


def _less(builder: Any, left: Any, right: Any) -> Any:
    return (builder.fcmp_ordered if _is_float(left) else builder.icmp_signed)("<", left, right)


def _lanewise(emit: Callable[[Any, Any, Any], Any], result: Any = None) -> Any:
    """An operation on two vectors, either of which may be one number that fills every lane."""

    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        vector = _SHORTS if _SHORTS in (left, right) else _FLOATS

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return emit(
                builder, *(_repeat(builder, value, context.get_value_type(vector)) for value in values)
            )

        return (result or vector)(
            *(side if side == vector else vector.element for side in (left, right))
        ), generate

    return operation


def _define(symbol: Any, name: str) -> None:
    operation = _lanewise(lambda builder, a, b: getattr(builder, f"f{name}" if _is_float(a) else name)(a, b))

    @overload(symbol, strict=False)
    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: operation(left, right)) if {left, right} & {_FLOATS, _SHORTS} else None


_define(operator.add, "add")
_define(operator.sub, "sub")
_define(operator.mul, "mul")

minimum = _lanewise(lambda builder, a, b: builder.select(_less(builder, a, b), a, b))
maximum = _lanewise(lambda builder, a, b: builder.select(_less(builder, b, a), a, b))
difference = _lanewise(lambda builder, a, b: _call(builder, f"llvm.fabs.v{WIDTH}f64", builder.fsub(a, b)))
below = _lanewise(  # one bit for each lane
    lambda builder, a, b: builder.bitcast(_less(builder, a, b), ir.IntType(WIDTH)), types.uint64
)


@intrinsic
def load(_: Any, matrix: Any, row: Any) -> Any:
    """The first WIDTH entries in one row of a C-ordered matrix."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_row_address(context, builder, matrix, values, vector), align=2, typ=vector)

    return _SimdVectorType(matrix.dtype)(matrix, types.intp), generate


@intrinsic
def store(_: Any, matrix: Any, row: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row_address(context, builder, matrix, values, values[2].type), align=2)

    return types.none(matrix, types.intp, _SimdVectorType(matrix.dtype)), generate


@intrinsic
def differing_bits(_: Any, matrix: Any, row: Any, word: Any) -> Any:
    """In how many bits `word` differs from each of the words in one row."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = builder.load(_row_address(context, builder, matrix, values, _WORDS), align=8, typ=_WORDS)
        changed = builder.xor(words, _repeat(builder, values[2], _WORDS))
        counts = _call(builder, f"llvm.ctpop.v{WIDTH}i64", changed)
        return builder.trunc(counts, context.get_value_type(_SHORTS))

    return _SHORTS(matrix, types.intp, types.uint64), generate


@intrinsic
def to_floats(_: Any, shorts: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sitofp(values[0], context.get_value_type(_FLOATS))

    return _FLOATS(_SHORTS), generate


@intrinsic
def first_lane(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.intp(types.uint64), generate
