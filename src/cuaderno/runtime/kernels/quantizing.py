"""Rounding a row of floats to 8 bits, in blocks of 32, ready for a matrix product."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from cuaderno.runtime.activations import INPUT_BLOCK, QuantizedRows, Rows
from cuaderno.runtime.formats import BLOCK
from cuaderno.runtime.tasks import Task, share_of
from cuaderno.simd.compiling import called_by_address
from cuaderno.simd.exact import EXACT, FLOATS, INTEGERS, WIDTH, build_fma, constant, load
from cuaderno.simd.memory import at
from cuaderno.simd.vectors import concatenate, fold, splat

_LARGEST_CODE = 127.0
_SMALLEST_MAGNITUDE = int(np.float32(1e-20).view(np.int32))  # so that a block of zeros is not divided by 0
_ROUNDER = 1.5 * 2**23  # added to a small number, it leaves the nearest integer in the float's lowest bits
_FLOAT = ir.FloatType()


@called_by_address
def quantize(task: Task, inputs: Rows, outputs: QuantizedRows) -> None:
    for row in share_of(task, inputs.used[0]):
        values, blocks = inputs.values[row], outputs.blocks[row]
        for block in range(len(blocks)):
            store_block(blocks, block, load(values, block * BLOCK), load(values, block * BLOCK + WIDTH))


def field_pointer(builder: Any, block: Any, name: str, kind: Any) -> Any:
    """To one field of an INPUT_BLOCK."""
    assert INPUT_BLOCK.fields is not None
    return at(builder, block, INPUT_BLOCK.fields[name][1], kind)


@intrinsic
def store_block(_: Any, blocks: Any, index: Any, first_half: Any, second_half: Any) -> Any:
    """Quantises 32 floats into block number `index` of some rows. The largest in magnitude gets the code ±127."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row, number, *halves = arguments
        largest = _largest_magnitude(builder, *halves)
        scale = builder.fmul(largest, _FLOAT(1 / _LARGEST_CODE))
        factor = splat(builder, builder.fdiv(_FLOAT(_LARGEST_CODE), largest), WIDTH)
        codes = [_rounded_product(builder, half, factor) for half in halves]
        total = fold(builder, builder.add(*codes), builder.add)

        fields = {
            "codes": builder.trunc(concatenate(builder, codes), ir.VectorType(ir.IntType(8), BLOCK)),
            "scale": scale,
            "scaled_sum": builder.fmul(scale, builder.sitofp(total, _FLOAT)),
            "minus_sum": builder.neg(total),
            "minus_first_half": builder.neg(fold(builder, codes[0], builder.add)),
        }
        data = context.make_array(blocks)(context, builder, row).data
        block = at(builder, data, builder.mul(number, number.type(INPUT_BLOCK.itemsize)))
        for name, value in fields.items():
            builder.store(value, field_pointer(builder, block, name, value.type), align=4)

    return types.void(blocks, types.int64, EXACT, EXACT), build


def _largest_magnitude(builder: Any, first: Any, second: Any) -> Any:
    """Floats without their signs are in the order of their bits, with NaN last. So a NaN reaches the logits."""

    def larger(a: Any, b: Any) -> Any:
        return builder.select(builder.icmp_signed(">", a, b), a, b)

    without_sign = constant(INTEGERS, 0x7FFFFFFF)
    magnitudes = [builder.and_(builder.bitcast(half, INTEGERS), without_sign) for half in (first, second)]
    largest = fold(builder, larger(*magnitudes), larger)
    return builder.bitcast(larger(largest, largest.type(_SMALLEST_MAGNITUDE)), _FLOAT)


def _rounded_product(builder: Any, vector: Any, factor: Any) -> Any:
    rounder = constant(FLOATS, _ROUNDER)
    rounded = build_fma(builder, vector, factor, rounder)
    return builder.sub(builder.bitcast(rounded, INTEGERS), builder.bitcast(rounder, INTEGERS))
