"""A Numba type for 64 floats at once, which LLVM maps to whatever SIMD the processor has.

Blocks add, subtract and multiply like small arrays, with each other or with a number. Comparing gives a
mask: an int64 with one bit per lane. Loads and stores stop at the array's end, whatever the index.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 64
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_FLAGS = ir.VectorType(ir.IntType(1), LANES)


class Block(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Block({dtype})")


@register_model(Block)
class _BlockModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, block: Block) -> None:
        super().__init__(manager, block, ir.VectorType(manager.lookup(block.dtype).get_value_type(), LANES))


def shuffle(builder: Any, vector: Any, lanes: Any, more: Any = None) -> Any:
    order = ir.Constant(ir.VectorType(_INT32, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, more or vector, order)


def as_block(context: Any, builder: Any, value: Any, kind: Any, block: Block) -> Any:
    if isinstance(kind, Block):
        return value
    number = context.cast(builder, value, kind, block.dtype)
    vector = builder.insert_element(context.get_value_type(block)(ir.Undefined), number, _INT32(0))
    return shuffle(builder, vector, [0] * LANES)


def _operator(symbol: Any, build: Callable[[Any, Any, Any], Any], gives_mask: bool = False) -> None:
    @type_callable(symbol)
    def _type(_: Any) -> Any:
        return lambda left, right: (types.int64 if gives_mask else left) if isinstance(left, Block) else None

    @lower_builtin(symbol, Block, Block)
    @lower_builtin(symbol, Block, types.Number)
    def _lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        right = as_block(context, builder, arguments[1], signature.args[1], signature.args[0])
        result = build(builder, arguments[0], right)
        return builder.bitcast(result, _INT64) if gives_mask else result


# "contract" lets a multiplication and an addition fuse. No other fast-math is safe: -inf is the mask.
_operator(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_operator(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_operator(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_operator(operator.ge, lambda builder, a, b: builder.fcmp_ordered(">=", a, b), gives_mask=True)
_operator(operator.gt, lambda builder, a, b: builder.fcmp_ordered(">", a, b), gives_mask=True)
_operator(operator.lt, lambda builder, a, b: builder.fcmp_ordered("<", a, b), gives_mask=True)
_operator(operator.eq, lambda builder, a, b: builder.fcmp_ordered("==", a, b), gives_mask=True)
_operator(operator.ne, lambda builder, a, b: builder.fcmp_unordered("!=", a, b), gives_mask=True)


def _locate(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> tuple[Any, Any]:
    """The address of block `index`, and how many elements the array has from there on."""
    array = context.make_array(array_type)(context, builder, array)
    start = builder.mul(index, _INT64(LANES))
    vector_type = context.get_value_type(Block(array_type.dtype))
    pointer = builder.bitcast(builder.gep(array.data, [start]), vector_type.as_pointer())
    return pointer, builder.sub(array.nitems, start)


def _spare(builder: Any, vector: Any) -> Any:
    """Stack room through which the last, partial block goes."""
    with builder.goto_entry_block():
        room = builder.alloca(vector.type)
        room.align = 64  # this aligns the whole frame: a register spilled across two pages triples a pass
    builder.store(vector, room, align=8)
    return room


def _copy(builder: Any, target: Any, source: Any, count: Any, dtype: Any) -> None:
    count = builder.select(builder.icmp_signed(">", count, _INT64(0)), count, _INT64(0))
    cgutils.raw_memcpy(builder, target, source, count, dtype.bitwidth // 8)


@intrinsic
def load(_: Any, array: Any, index: Any, fill: Any) -> Any:
    """Block number `index` of a contiguous array, with `fill` in the lanes past its end."""
    block = Block(array.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, left = _locate(context, builder, array, *arguments[:2])
        whole = builder.block
        with builder.if_then(builder.icmp_signed("<", left, _INT64(LANES)), likely=False):
            spare = _spare(builder, as_block(context, builder, arguments[2], types.float64, block))
            _copy(builder, spare, pointer, left, array.dtype)
            partial = builder.block
        source = builder.phi(pointer.type)
        source.add_incoming(pointer, whole)
        source.add_incoming(spare, partial)
        return builder.load(source, align=4)

    return block(array, types.int64, types.float64), build


@intrinsic
def store(_: Any, array: Any, index: Any, block: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, left = _locate(context, builder, array, *arguments[:2])
        with builder.if_else(builder.icmp_signed("<", left, _INT64(LANES)), likely=False) as (partial, whole):
            with partial:
                _copy(builder, pointer, _spare(builder, arguments[2]), left, array.dtype)
            with whole:
                builder.store(arguments[2], pointer, align=4)

    return types.void(array, types.int64, Block(array.dtype)), build


@intrinsic
def filled(_: Any, like: Any, value: Any) -> Any:
    """A block of the same type as the array `like`, with `value` in every lane."""
    block = Block(like.dtype)
    return block(like, value), lambda context, builder, _, given: as_block(context, builder, given[1], value, block)


@intrinsic
def where(_: Any, mask: Any, block: Any, other: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rest = as_block(context, builder, arguments[2], other, block)
        return builder.select(builder.bitcast(arguments[0], _FLAGS), arguments[1], rest)

    return block(types.int64, block, other), build


@intrinsic
def widen(_: Any, block: Any) -> Any:
    wide = Block(types.float64)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return arguments[0] if block == wide else builder.fpext(arguments[0], context.get_value_type(wide))

    return wide(block), build


def _reduction(combine: Callable[[Any, Any, Any], Any]) -> Any:
    """Folds a block in halves down to one float64. A sum taken so loses little, and always the same."""

    def reduce(_: Any, block: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vector = arguments[0]
            while half := vector.type.count // 2:
                halves = (shuffle(builder, vector, range(start, start + half)) for start in (0, half))
                vector = combine(builder, *halves)
            return context.cast(builder, builder.extract_element(vector, _INT32(0)), block.dtype, types.float64)

        return types.float64(block), build

    return intrinsic(reduce)


total = _reduction(lambda builder, a, b: builder.fadd(a, b))
largest = _reduction(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
smallest = _reduction(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
