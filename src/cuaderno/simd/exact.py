"""A vector of 16 float32s whose arithmetic gives the same bits on every processor.

IEEE 754 fixes the result of +, -, ×, ÷, the square root and the fused multiply-add. What differs between processors is
what the compiler is allowed: to fuse a multiplication with an addition, or to reorder a sum. Here it may do neither.
So `a * b + c` rounds twice, `fma(a, b, c)` rounds once, and every sum runs in the order in which it is written.

Loads and stores check no bounds. Whoever makes the arrays checks their sizes.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_model

from cuaderno.simd.processor import features, is_x86
from cuaderno.simd.vectors import Vector, VectorModel, as_vector, call_llvm

WIDTH = 16
FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)


class ExactVector(Vector):
    lanes = WIDTH
    math_flags = ()


register_model(ExactVector)(VectorModel)
EXACT = ExactVector(types.float32)


def constant(vector_type: Any, value: float) -> Any:
    return ir.Constant(vector_type, [value] * vector_type.count)


def build_fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    if is_x86() and "fma" not in features():  # LLVM would call the C library for each lane, which is very slow
        return _fma_in_float64(builder, a, b, c)
    return call_llvm(builder, f"llvm.fma.v{WIDTH}f32", FLOATS, a, b, c)


def _fma_in_float64(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """The product is exact in float64. Its sum is rounded to odd, after which rounding again does no harm."""
    doubles, bits_type = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(ir.IntType(64), WIDTH)
    a, b, c = (builder.fpext(vector, doubles) for vector in (a, b, c))
    product = builder.fmul(a, b)
    total = builder.fadd(product, c)
    # What that addition lost, by Knuth's two-sum.
    share_of_c = builder.fsub(total, product)
    error = builder.fadd(builder.fsub(product, builder.fsub(total, share_of_c)), builder.fsub(c, share_of_c))

    bits = builder.bitcast(total, bits_type)
    went_away_from_zero = builder.lshr(builder.xor(bits, builder.bitcast(error, bits_type)), constant(bits_type, 63))
    odd = builder.or_(builder.sub(bits, went_away_from_zero), constant(bits_type, 1))
    is_inexact = builder.fcmp_ordered("!=", error, constant(doubles, 0.0))
    return builder.fptrunc(builder.select(is_inexact, builder.bitcast(odd, doubles), total), FLOATS)


def vector_pointer(context: Any, builder: Any, array_type: Any, arguments: Any, vector_type: Any) -> Any:
    """The address of `array.flat[start]`, as that of a vector. Those two are the first `arguments`."""
    array, start = arguments[:2]
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), vector_type.as_pointer())


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """`array.flat[start : start + 16]`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(vector_pointer(context, builder, array, arguments, FLOATS), align=4)

    return EXACT(array, types.int64), build


@intrinsic
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """`array.flat[start : start + 16] = vector`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], vector_pointer(context, builder, array, arguments, FLOATS), align=4)

    return types.void(array, types.int64, EXACT), build


@intrinsic
def filled(_: Any, value: Any) -> Any:
    """A vector with `value`, rounded to float32, in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return as_vector(context, builder, arguments[0], value, EXACT)

    return EXACT(value), build


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a × b + c, rounded once. Each is a vector or a number."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        return build_fma(builder, *(as_vector(context, builder, value, kind, EXACT) for value, kind in pairs))

    return EXACT(a, b, c), build


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    """The larger in each lane; `b`, where either is NaN."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return EXACT(EXACT, EXACT), build


@intrinsic
def absolute(_: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call_llvm(builder, f"llvm.fabs.v{WIDTH}f32", FLOATS, arguments[0])

    return EXACT(EXACT), build
