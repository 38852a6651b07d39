"""The steps on each token's row that BERT-like encoders have, and decoders do not."""

import math
from typing import Any

from cuaderno.runtime.activations import QuantizedRows, Rows
from cuaderno.runtime.formats import BLOCK, Floats
from cuaderno.runtime.kernels.quantizing import store_block
from cuaderno.runtime.kernels.row_wise import LOG2_E
from cuaderno.runtime.tasks import Task, share_of
from cuaderno.simd.compiling import called_by_address, internal_no_alloc
from cuaderno.simd.exact import WIDTH, absolute, filled, fma, load, maximum, store
from cuaderno.simd.exponential import exp2_of_product
from cuaderno.simd.vectors import reduce_sum, where

GELU, TANH = 0, 1

# erfc z ≈ (a₁t + … + a₅t⁵) e^(-z²), where t = 1 / (1 + pz), to 1.5e-7: Abramowitz and Stegun, formula 7.1.26.
_P = 0.3275911
_A1, _A2, _A3, _A4, _A5 = 0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429


@called_by_address
def add_and_layer_norm(
    task: Task, hidden: Rows, updates: Rows, weights: Floats, bias: Floats, epsilon: float, quantized: QuantizedRows
) -> None:
    """With x = hidden + updates: hidden = (x - mean(x)) / √(variance(x) + ε) × weights + bias"""
    width = len(weights)
    for row in share_of(task, hidden.used[0]):
        x, update, blocks = hidden.values[row], updates.values[row], quantized.blocks[row]
        total = filled(0.0)
        for i in range(0, width, WIDTH):
            store(x, i, load(x, i) + load(update, i))
            total = total + load(x, i)
        mean = filled(reduce_sum(total) / width)
        squares = filled(0.0)
        for i in range(0, width, WIDTH):
            deviation = load(x, i) - mean
            squares = fma(deviation, deviation, squares)
        factor = filled(1.0 / math.sqrt(reduce_sum(squares) / width + epsilon))
        for i in range(0, width, WIDTH):
            store(x, i, fma((load(x, i) - mean) * factor, load(weights, i), load(bias, i)))
        for block in range(len(blocks)):
            store_block(blocks, block, load(x, block * BLOCK), load(x, block * BLOCK + WIDTH))


@called_by_address
def activate(task: Task, inputs: Rows, function: int, outputs: QuantizedRows) -> None:
    for block in share_of(task, inputs.used[0] * outputs.blocks.shape[1]):
        first_half, second_half = load(inputs.values, block * BLOCK), load(inputs.values, block * BLOCK + WIDTH)
        if function == GELU:
            store_block(outputs.blocks, block, _gelu(first_half), _gelu(second_half))
        else:
            store_block(outputs.blocks, block, _tanh(first_half), _tanh(second_half))


@internal_no_alloc
def _gelu(x: Any) -> Any:
    """x × Φ(x), which is max(x, 0) less |x| times the normal distribution's tail past |x|."""
    t = filled(1.0) / fma(absolute(x), _P / math.sqrt(2.0), 1.0)
    series = fma(fma(fma(fma(t, _A5, _A4), t, _A3), t, _A2), t, _A1) * t
    twice_the_tail = series * exp2_of_product(x * x, -LOG2_E / 2)
    return fma(absolute(x) * -0.5, twice_the_tail, maximum(x, filled(0.0)))


@internal_no_alloc
def _tanh(x: Any) -> Any:
    small_power = exp2_of_product(absolute(x), -2 * LOG2_E)
    magnitude = (filled(1.0) - small_power) / (small_power + 1.0)
    return where(x < 0.0, magnitude * -1.0, magnitude)
