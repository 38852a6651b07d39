"""2^x for a whole block. `math.exp` takes one number at a time, and this is where sampling spends its time."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from cuaderno.sampling.kernels.simd import LANES, as_block, shuffle

# Terms of 2^f = Σ (f ln 2)^k / k! that bring the error on |f| ≤ 1/2 down to each type's rounding.
_DEGREE = {32: 6, 64: 12}
# Lanes worked on together. More would not fit in the registers of a processor without AVX-512.
_SLICE = 16


@intrinsic
def exp2_of_product(_: Any, block: Any, factor: Any) -> Any:
    """2^(block × factor) for products ≤ 0. What the type is too narrow to hold, -inf included, gives 0."""
    width = block.dtype.bitwidth
    limits = np.finfo(f"float{width}")

    def power(builder: Any, x: Any, factor: Any) -> Any:
        def constant(value: float, kind: Any = x.type) -> Any:
            return ir.Constant(kind, [value] * _SLICE)

        def multiply_add(a: Any, b: Any, c: Any) -> Any:
            return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

        # Adding a large number rounds the product, and leaves the whole part in the lowest bits.
        shifter = constant(1.5 * 2.0**limits.nmant)
        shifted = multiply_add(x, factor, shifter)
        minus_whole = builder.fsub(shifter, shifted)
        fraction = multiply_add(x, factor, minus_whole)
        # Terms are summed in pairs, then pairs of pairs: a shorter wait than one after another.
        terms = [constant(math.log(2) ** k / math.factorial(k)) for k in range(_DEGREE[width] + 1)]
        one, *terms = terms
        square = builder.fmul(fraction, fraction)
        *pairs, series = [multiply_add(b, fraction, a) for a, b in zip(terms[::2], terms[1::2], strict=True)]
        for pair in reversed(pairs):
            series = multiply_add(series, square, pair)
        series = multiply_add(series, fraction, one)
        # Multiplying by 2^whole is adding to the exponent's bits.
        bits = ir.VectorType(ir.IntType(width), _SLICE)
        exponent = builder.shl(builder.bitcast(shifted, bits), constant(limits.nmant, bits))
        result = builder.bitcast(builder.add(builder.bitcast(series, bits), exponent), x.type)
        fits = builder.fcmp_ordered("<", minus_whole, constant(-float(limits.minexp)))
        return builder.select(fits, result, constant(0.0))

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        factors = shuffle(builder, as_block(context, builder, arguments[1], types.float64, block), range(_SLICE))
        slices = (shuffle(builder, arguments[0], range(at, at + _SLICE)) for at in range(0, LANES, _SLICE))
        parts = [power(builder, x, factors) for x in slices]
        while len(parts) > 1:
            lanes = range(2 * parts[0].type.count)
            parts = [shuffle(builder, a, lanes, b) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    return block(block, types.float64), build
