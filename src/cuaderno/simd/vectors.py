"""A SIMD vector of 64 floats for Numba, which LLVM maps to whatever registers the processor has.

The kernels walk an array in blocks of 64 elements, and load each block into one such vector. Vectors add,
subtract, multiply and divide like small arrays, with each other or with a number. Comparing gives a lane mask: an
int64 with one bit per lane. Loads and stores stop at the array's end, whatever the index.

Each `@intrinsic` runs at compile time. It is given its arguments' types, and returns its signature and a
`build` function that writes its LLVM instructions.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 64
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


class Vector(types.Type):  # type: ignore[misc]
    lanes = LANES
    # "contract" lets a multiplication and an addition fuse. No other fast-math is safe: -inf marks a dropped token.
    math_flags: tuple[str, ...] = ("contract",)

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"{type(self).__name__}({dtype})")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector_type: Vector) -> None:
        element_type = manager.lookup(vector_type.dtype).get_value_type()
        super().__init__(manager, vector_type, ir.VectorType(element_type, vector_type.lanes))


def shuffle(builder: Any, vector: Any, lanes: Any, second: Any = None) -> Any:
    """A vector of the chosen lanes. Those past the end of `vector` come from `second`."""
    order = ir.Constant(ir.VectorType(_INT32, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, second or vector, order)


def as_vector(context: Any, builder: Any, value: Any, value_type: Any, vector_type: Vector) -> Any:
    """A vector as it is, or a number copied to every lane."""
    if isinstance(value_type, Vector):
        return value
    return splat(builder, context.cast(builder, value, value_type, vector_type.dtype), vector_type.lanes)


def splat(builder: Any, number: Any, lanes: int) -> Any:
    undefined = ir.VectorType(number.type, lanes)(ir.Undefined)
    return shuffle(builder, builder.insert_element(undefined, number, _INT32(0)), [0] * lanes)


def concatenate(builder: Any, slices: list[Any]) -> Any:
    while len(slices) > 1:
        lanes = range(2 * slices[0].type.count)
        slices = [shuffle(builder, a, lanes, b) for a, b in zip(slices[::2], slices[1::2], strict=True)]
    return slices[0]


def fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Combines a vector's halves down to one number. A sum taken so rounds little, and the same on every processor."""
    while vector.type.count > 1:
        half = vector.type.count // 2
        vector = combine(shuffle(builder, vector, range(half)), shuffle(builder, vector, range(half, 2 * half)))
    return builder.extract_element(vector, _INT32(0))


def call_llvm(builder: Any, name: str, result_type: Any, *arguments: Any) -> Any:
    """Calls one of LLVM's own functions, such as "llvm.fma.v16f32"."""
    function_type = ir.FunctionType(result_type, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), arguments)


def _define_operator(symbol: Any, instruction: str) -> None:
    gives_mask = not instruction.isalpha()

    def result_type(left: Any, right: Any) -> Any:
        if not isinstance(left, Vector):
            return None
        return types.int64 if gives_mask else left

    type_callable(symbol)(lambda _: result_type)

    @lower_builtin(symbol, Vector, Vector)
    @lower_builtin(symbol, Vector, types.Number)
    def _lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left_type, right_type = signature.args
        right = as_vector(context, builder, arguments[1], right_type, left_type)
        if not gives_mask:
            return getattr(builder, instruction)(arguments[0], right, flags=left_type.math_flags)
        mask = builder.fcmp_ordered(instruction, arguments[0], right)
        return builder.zext(builder.bitcast(mask, ir.IntType(left_type.lanes)), _INT64)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
_define_operator(operator.ge, ">=")
_define_operator(operator.gt, ">")
_define_operator(operator.le, "<=")
_define_operator(operator.lt, "<")
_define_operator(operator.eq, "==")


def _locate(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> tuple[Any, Any]:
    """The address of block `index`, and how many elements the array has from there on."""
    array = context.make_array(array_type)(context, builder, array)
    start = builder.mul(index, _INT64(LANES))
    llvm_type = context.get_value_type(Vector(array_type.dtype))
    pointer = builder.bitcast(builder.gep(array.data, [start]), llvm_type.as_pointer())
    return pointer, builder.sub(array.nitems, start)


def _on_stack(builder: Any, vector: Any) -> Any:
    """The address of a copy of `vector`. An array's last, partial block is read and written through one."""
    with builder.goto_entry_block():
        address = builder.alloca(vector.type)
        # This aligns the whole stack frame. A register spilled across two pages makes a pass three times slower.
        address.align = 64
    builder.store(vector, address, align=8)
    return address


def _copy(builder: Any, target: Any, source: Any, count: Any, dtype: Any) -> None:
    """Copies `count` elements, or none if `count` is negative."""
    count = builder.select(builder.icmp_signed(">", count, _INT64(0)), count, _INT64(0))
    cgutils.raw_memcpy(builder, target, source, count, dtype.bitwidth // 8)


@intrinsic
def load(_: Any, array: Any, index: Any, padding: Any) -> Any:
    """Block number `index` of a contiguous array, with `padding` in the lanes past its end."""
    vector_type = Vector(array.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, remaining = _locate(context, builder, array, *arguments[:2])
        whole_branch = builder.block
        with builder.if_then(builder.icmp_signed("<", remaining, _INT64(LANES)), likely=False):
            padded = _on_stack(builder, as_vector(context, builder, arguments[2], types.float64, vector_type))
            _copy(builder, padded, pointer, remaining, array.dtype)
            partial_branch = builder.block
        source = builder.phi(pointer.type)
        source.add_incoming(pointer, whole_branch)
        source.add_incoming(padded, partial_branch)
        return builder.load(source, align=4)

    return vector_type(array, types.int64, types.float64), build


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Writes `vector` over block number `index` of a contiguous array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, remaining = _locate(context, builder, array, *arguments[:2])
        with builder.if_else(builder.icmp_signed("<", remaining, _INT64(LANES)), likely=False) as (in_part, whole):
            with in_part:
                _copy(builder, pointer, _on_stack(builder, arguments[2]), remaining, array.dtype)
            with whole:
                builder.store(arguments[2], pointer, align=4)

    return types.void(array, types.int64, Vector(array.dtype)), build


@intrinsic
def broadcast(_: Any, like: Any, value: Any) -> Any:
    """A vector with the element type of the array `like`, and `value` in every lane."""
    vector_type = Vector(like.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return as_vector(context, builder, arguments[1], value, vector_type)

    return vector_type(like, value), build


@intrinsic
def where(_: Any, mask: Any, vector: Any, other: Any) -> Any:
    """As `np.where`: `vector` in the lanes that `mask` sets, and `other` in the rest."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rest = as_vector(context, builder, arguments[2], other, vector)
        mask = builder.trunc(arguments[0], ir.IntType(vector.lanes))
        return builder.select(builder.bitcast(mask, ir.VectorType(ir.IntType(1), vector.lanes)), arguments[1], rest)

    return vector(types.int64, vector, other), build


@intrinsic
def to_float64(_: Any, vector: Any) -> Any:
    wide_type = Vector(types.float64)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if vector == wide_type:
            return arguments[0]
        return builder.fpext(arguments[0], context.get_value_type(wide_type))

    return wide_type(vector), build


def _reduction(combine: Callable[[Any, Any, Any], Any]) -> Any:
    """Folds a vector down to one float64."""

    def reduce(_: Any, vector: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            number = fold(builder, arguments[0], partial(combine, builder))
            return context.cast(builder, number, vector.dtype, types.float64)

        return types.float64(vector), build

    return intrinsic(reduce)


reduce_sum = _reduction(lambda builder, a, b: builder.fadd(a, b))
reduce_max = _reduction(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
reduce_min = _reduction(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
