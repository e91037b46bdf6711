"""Numba types for SIMD vectors of LANES floats, or of WIDTH 16-bit integers.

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

LANES, PARTS = 64, 4
WIDTH = LANES * PARTS

intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic  # callers pass no typing context


class _SimdVectorType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element, self.count = element, LANES if element == types.float64 else WIDTH
        super().__init__(name=f"SimdVector({element})")


_FLOATS, _SHORTS = _SimdVectorType(types.float64), _SimdVectorType(types.int16)


@register_model(_SimdVectorType)
class _SimdVectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        element = manager.lookup(numba_type.element).get_value_type()
        super().__init__(manager, numba_type, ir.VectorType(element, numba_type.count))


def _repeat(builder: Any, value: Any, vector: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(vector(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def _address(context: Any, builder: Any, array_type: Any, values: Any, pointee: Any) -> Any:
    """Of a row in a C-ordered matrix, or of an entry in a flat array."""
    array, place = context.make_array(array_type)(context, builder, values[0]), values[1]
    if array_type.ndim == 2:
        place = builder.mul(place, builder.extract_value(array.shape, 1))
    return builder.bitcast(builder.gep(array.data, [place]), pointee.as_pointer())


def _call(builder: Any, name: str, *values: Any, result: Any = None) -> Any:
    signature = ir.FunctionType(result or values[0].type, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, values, fastmath=("nnan", "nsz") if result else ())


def _is_float(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.DoubleType)


def _less(builder: Any, left: Any, right: Any) -> Any:
    return (builder.fcmp_ordered if _is_float(left) else builder.icmp_signed)("<", left, right)


def _lanewise(emit: Callable[[Any, Any, Any], Any], result: Any = None) -> Any:
    """An operation on two vectors, either of which may be one number that fills every lane."""

    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        vector = _SHORTS if {left, right} & {_SHORTS, types.int16} else _FLOATS

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return emit(
                builder, *(_repeat(builder, value, context.get_value_type(vector)) for value in values)
            )

        return (result or vector)(
            *(side if side == vector else vector.element for side in (left, right))
        ), generate

    return operation


def _subtract(builder: Any, left: Any, right: Any) -> Any:
    """Shorts stop at the ends of their range."""
    return (
        builder.fsub(left, right) if _is_float(left) else _call(builder, f"ssub.sat.v{WIDTH}i16", left, right)
    )


def _define(symbol: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    operation = _lanewise(emit)

    @overload(symbol, strict=False)
    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: operation(left, right)) if {left, right} & {_FLOATS, _SHORTS} else None


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, _subtract)
_define(operator.mul, ir.IRBuilder.fmul)

minimum = _lanewise(lambda builder, a, b: builder.select(_less(builder, a, b), a, b))
maximum = _lanewise(lambda builder, a, b: builder.select(_less(builder, b, a), a, b))
difference = _lanewise(lambda builder, a, b: _call(builder, f"fabs.v{LANES}f64", builder.fsub(a, b)))
below = _lanewise(  # one bit for each lane of floats
    lambda builder, a, b: builder.bitcast(_less(builder, a, b), ir.IntType(LANES)), types.uint64
)


@intrinsic
def load(_: Any, array: Any, place: Any) -> Any:
    """The first entries in one row of a matrix, or those from one place in a flat array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, array, values, vector), align=2, typ=vector)

    return _SimdVectorType(array.dtype)(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, place: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values, values[2].type), align=2)

    return types.none(array, types.intp, _SimdVectorType(array.dtype)), generate


@intrinsic
def mark_below(_: Any, marks: Any, row: Any, left: Any, right: Any) -> Any:
    """Set a bit, in a row of PARTS words, for each lane of shorts where left < right. True if any is set."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        is_less = _less(builder, values[2], values[3])
        builder.store(is_less, _address(context, builder, marks, values, is_less.type), align=8)
        bits = builder.bitcast(is_less, ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(marks, types.intp, _SHORTS, _SHORTS), generate


@intrinsic
def least(_: Any, vector: Any, lanes: Any) -> Any:
    """The least of the floats in the lanes whose bits are set."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen = builder.bitcast(values[1], ir.VectorType(ir.IntType(1), LANES))
        floats = builder.select(chosen, values[0], values[0].type([float("inf")] * LANES))
        return _call(builder, f"vector.reduce.fmin.v{LANES}f64", floats, result=ir.DoubleType())

    return types.float64(_FLOATS, types.uint64), generate


@intrinsic
def first_lane(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.intp(types.uint64), generate
