"""Addresses, prefetching, and counters that threads share."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from cuaderno.simd.processor import is_x86
from cuaderno.simd.vectors import call_llvm

CACHE_LINE = 64  # bytes
BYTE = ir.IntType(8)
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


def at(builder: Any, base: Any, offset: Any, kind: Any = BYTE) -> Any:
    """A pointer to `kind`, `offset` bytes after the pointer `base`."""
    offset = _INT64(offset) if isinstance(offset, int) else offset
    return builder.bitcast(builder.gep(builder.bitcast(base, BYTE.as_pointer()), [offset]), kind.as_pointer())


def prefetch(builder: Any, pointer: Any) -> None:
    """Asks for a cache line ahead of its use. Any address will do: it never faults."""
    for_reading, into_every_cache, as_data = _INT32(0), _INT32(3), _INT32(1)
    call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, for_reading, into_every_cache, as_data)


@intrinsic
def array_at(_: Any, address: Any, shape: Any, dtype: Any) -> Any:
    """The contiguous array that lies at `address`, as `numba.carray` gives it, but with no reference counting."""
    array_type = types.Array(dtype.dtype, len(shape), "C")

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(array_type)(context, builder)
        sizes = cgutils.unpack_tuple(builder, arguments[1])
        strides = [_INT64(dtype.dtype.bitwidth // 8)]
        for size in sizes[:0:-1]:
            strides.insert(0, builder.mul(strides[0], size))
        data = builder.inttoptr(arguments[0], array.data.type)
        context.populate_array(array, data=data, shape=sizes, strides=strides, itemsize=strides[-1], meminfo=None)
        return array._getvalue()

    return array_type(types.int64, types.UniTuple(types.int64, len(shape)), dtype), build


def _counter(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [arguments[1]])


@intrinsic
def read_counter(_: Any, counters: Any, index: Any) -> Any:
    """Whatever a thread wrote before it raised the counter to this value can be seen from here on."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_counter(context, builder, signature, arguments), "acquire", 8)

    return types.int64(counters, types.int64), build


@intrinsic
def raise_counter(_: Any, counters: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.atomic_rmw("add", _counter(context, builder, signature, arguments), _INT64(1), "acq_rel")

    return types.void(counters, types.int64), build


@intrinsic
def claim(_: Any, counters: Any, index: Any, value: Any) -> Any:
    """Raises the counter if it still has this value. Of the threads that try at once, one gets True."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        counter, expected = _counter(context, builder, signature, arguments), arguments[2]
        outcome = builder.cmpxchg(counter, expected, builder.add(expected, _INT64(1)), "acq_rel", "acquire")
        return builder.extract_value(outcome, 1)

    return types.boolean(counters, types.int64, types.int64), build


@intrinsic
def pause(_: Any) -> Any:
    """Tells the processor that this thread is only waiting."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if is_x86():
            call_llvm(builder, "llvm.x86.sse2.pause", ir.VoidType())

    return types.void(), build
