"""2^x for a whole vector. `math.exp` takes one number at a time, and this is where sampling spends its time.

x is split into a whole part and a fraction from -1/2 to 1/2. A polynomial gives 2^fraction, and multiplying that
by 2^whole is an addition to the float's exponent bits.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from cuaderno.simd.exact import ExactVector, build_fma, constant
from cuaderno.simd.vectors import Vector, as_vector, concatenate, shuffle

# For each width of float, the degree of the Taylor series that brings the error down to that type's rounding.
_DEGREE = {32: 6, 64: 12}
# Lanes worked on together. More would not fit in the registers of a processor without AVX-512.
_SLICE = 16


@intrinsic
def exp2_of_product(_: Any, vector: Any, factor: Any) -> Any:
    """2^(vector × factor) for products ≤ 0. What is too small for the type, -inf included, gives 0."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        factors = shuffle(builder, as_vector(context, builder, arguments[1], types.float64, vector), range(_SLICE))
        results = []
        for start in range(0, vector.lanes, _SLICE):
            x = shuffle(builder, arguments[0], range(start, start + _SLICE))
            results.append(_exp2(builder, x, factors, vector))
        return concatenate(builder, results)

    return vector(vector, types.float64), build


def _exp2(builder: Any, x: Any, factor: Any, vector_type: Vector) -> Any:
    width = vector_type.dtype.bitwidth
    multiply_add = partial(_multiply_add, builder, vector_type)
    limits = np.finfo(f"float{width}")
    # Adding so large a number rounds the product to a whole number, which ends up in the float's lowest bits.
    rounder = constant(x.type, 1.5 * 2.0**limits.nmant)
    rounded = multiply_add(x, factor, rounder)
    minus_whole = builder.fsub(rounder, rounded)
    fraction = multiply_add(x, factor, minus_whole)
    power_of_fraction = _taylor_series(builder, multiply_add, fraction, _DEGREE[width])

    bits_type = ir.VectorType(ir.IntType(width), _SLICE)
    whole_as_exponent = builder.shl(builder.bitcast(rounded, bits_type), constant(bits_type, limits.nmant))
    power = builder.add(builder.bitcast(power_of_fraction, bits_type), whole_as_exponent)

    representable = builder.fcmp_ordered("<", minus_whole, constant(x.type, -float(limits.minexp)))
    return builder.select(representable, builder.bitcast(power, x.type), constant(x.type, 0.0))


def _taylor_series(builder: Any, multiply_add: Callable[[Any, Any, Any], Any], f: Any, degree: int) -> Any:
    """2^f = Σ (f ln 2)^k / k!. Terms are paired first, since the processor can work on all the pairs at once."""
    one, *coefficients = [constant(f.type, math.log(2) ** k / math.factorial(k)) for k in range(degree + 1)]
    f_squared = builder.fmul(f, f)
    pairs = [multiply_add(b, f, a) for a, b in zip(coefficients[::2], coefficients[1::2], strict=True)]
    series = pairs.pop()
    for pair in reversed(pairs):
        series = multiply_add(series, f_squared, pair)
    return multiply_add(series, f, one)


def _multiply_add(builder: Any, vector_type: Vector, a: Any, b: Any, c: Any) -> Any:
    if isinstance(vector_type, ExactVector):
        return build_fma(builder, a, b, c)
    return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])
