"""float16, which Numba has no type for: it is kept as uint16, and converted a vector at a time."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from cuaderno.simd.exact import EXACT, FLOATS, INTEGERS, WIDTH, constant, vector_pointer
from cuaderno.simd.processor import features, is_arm64

HALF_BITS = ir.VectorType(ir.IntType(16), WIDTH)
_HALVES = ir.VectorType(ir.HalfType(), WIDTH)
_LARGEST = 65504.0
_EXTRA_FRACTION_BITS = 13  # that a float32 has
_EXPONENT_GAP = 127 - 15  # between the two types' biases


def _has_instructions() -> bool:
    """Without them LLVM calls a helper of the C compiler's, which a Python process may lack."""
    return is_arm64() or "f16c" in features()


def widen(builder: Any, bits: Any) -> Any:
    """Finite float16s as float32s."""
    if _has_instructions():
        return builder.fpext(builder.bitcast(bits, _HALVES), FLOATS)
    # Moved into place, the bits are the right number but for the exponent's bias.
    moved = builder.shl(builder.sext(bits, INTEGERS), constant(INTEGERS, _EXTRA_FRACTION_BITS))
    with_one_sign_bit = builder.and_(moved, constant(INTEGERS, 0x8FFFFFFF))
    return builder.fmul(builder.bitcast(with_one_sign_bit, FLOATS), constant(FLOATS, 2.0**_EXPONENT_GAP))


def narrow(builder: Any, floats: Any) -> Any:
    """The nearest finite float16s, with a tie going to the even one."""
    for comparison, limit in ("<", constant(FLOATS, _LARGEST)), (">", constant(FLOATS, -_LARGEST)):
        floats = builder.select(builder.fcmp_ordered(comparison, floats, limit), floats, limit)
    if _has_instructions():
        return builder.bitcast(builder.fptrunc(floats, _HALVES), HALF_BITS)
    return _narrow_by_hand(builder, builder.bitcast(floats, INTEGERS))


def _narrow_by_hand(builder: Any, bits: Any) -> Any:
    """Adding a number 2^13 times as large leaves a float32 with a float16's precision, rounded as it should be."""
    magnitude = builder.and_(bits, constant(INTEGERS, 0x7FFFFFFF))
    exponent = builder.lshr(magnitude, constant(INTEGERS, 23))
    least = constant(INTEGERS, _EXPONENT_GAP + 1)  # below it, a float16's step stays the same
    exponent = builder.select(builder.icmp_signed(">", exponent, least), exponent, least)
    rounder = builder.shl(builder.add(exponent, constant(INTEGERS, _EXTRA_FRACTION_BITS)), constant(INTEGERS, 23))
    rounded = builder.fadd(builder.bitcast(magnitude, FLOATS), builder.bitcast(rounder, FLOATS))
    steps = builder.sub(builder.bitcast(rounded, INTEGERS), rounder)
    unsigned = builder.add(builder.shl(builder.sub(exponent, least), constant(INTEGERS, 10)), steps)
    sign = builder.lshr(builder.xor(bits, magnitude), constant(INTEGERS, 16))
    return builder.trunc(builder.or_(unsigned, sign), HALF_BITS)


@intrinsic
def load_halves(_: Any, array: Any, start: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return widen(builder, builder.load(vector_pointer(context, builder, array, arguments, HALF_BITS), align=2))

    return EXACT(array, types.int64), build


@intrinsic
def store_halves(_: Any, array: Any, start: Any, stride: Any, vector: Any) -> Any:
    """Writes the lanes as float16s, `stride` elements apart, from `array[start]` on."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = vector_pointer(context, builder, array, arguments, HALF_BITS)
        step, halves = arguments[2], narrow(builder, arguments[3])
        with builder.if_else(builder.icmp_signed("==", step, step.type(1))) as (in_a_row, apart):
            with in_a_row:
                builder.store(halves, pointer, align=2)
            with apart:
                first = builder.bitcast(pointer, HALF_BITS.element.as_pointer())
                for lane in map(step.type, range(WIDTH)):
                    builder.store(builder.extract_element(halves, lane), builder.gep(first, [builder.mul(step, lane)]))

    return types.void(array, types.int64, types.int64, EXACT), build
