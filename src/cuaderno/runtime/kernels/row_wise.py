"""The steps that work on each token's row by itself: norms, activations, rotations and the residual sum."""

import math
from typing import Any

from cuaderno.runtime.activations import Integers, QuantizedRows, Rows
from cuaderno.runtime.formats import BLOCK, Floats
from cuaderno.runtime.kernels.quantizing import store_block
from cuaderno.runtime.tasks import Task, share_of
from cuaderno.simd.compiling import called_by_address, internal_no_alloc
from cuaderno.simd.exact import WIDTH, absolute, filled, fma, load, store
from cuaderno.simd.exponential import exp2_of_product
from cuaderno.simd.vectors import reduce_sum, where

LOG2_E = 1.4426950408889634  # e^x = 2^(x × this)


@called_by_address
def rms_norm(task: Task, inputs: Rows, weights: Floats, epsilon: float, outputs: QuantizedRows) -> None:
    """x / √(mean(x²) + ε) × weights"""
    for row in share_of(task, inputs.used[0]):
        x, blocks = inputs.values[row], outputs.blocks[row]
        factor = _inverse_rms(x, epsilon)
        for block in range(len(blocks)):
            first, second = block * BLOCK, block * BLOCK + WIDTH
            first_half = load(x, first) * factor * load(weights, first)
            second_half = load(x, second) * factor * load(weights, second)
            store_block(blocks, block, first_half, second_half)


@called_by_address
def rms_norm_each_head(task: Task, heads: Rows, weights: Floats, epsilon: float) -> None:
    size = len(weights)
    for row in share_of(task, heads.used[0]):
        for start in range(0, heads.values.shape[1], size):
            x = heads.values[row, start : start + size]
            factor = _inverse_rms(x, epsilon)
            for i in range(0, size, WIDTH):
                store(x, i, load(x, i) * factor * load(weights, i))


@internal_no_alloc
def _inverse_rms(x: Floats, epsilon: float) -> float:
    squares = filled(0.0)
    for i in range(0, len(x), WIDTH):
        squares = fma(load(x, i), load(x, i), squares)
    return 1.0 / math.sqrt(reduce_sum(squares) / len(x) + epsilon)


@called_by_address
def rotate(task: Task, heads: Rows, rotations: Rows) -> None:
    """RoPE: pairs each number in the first half of a head with one in the second, and turns the pair by an angle.

    A row of `rotations` has the cosines of its token's angles, and then their sines.
    """
    size = rotations.values.shape[1]
    half = size // 2
    for row in share_of(task, heads.used[0]):
        values, turn = heads.values[row], rotations.values[row]
        for start in range(0, len(values), size):
            for i in range(0, half, WIDTH):
                x, y = load(values, start + i), load(values, start + half + i)
                cosine, sine = load(turn, i), load(turn, half + i)
                store(values, start + i, x * cosine - y * sine)
                store(values, start + half + i, y * cosine + x * sine)


@called_by_address
def swiglu(task: Task, gates: Rows, ups: Rows, outputs: QuantizedRows) -> None:
    """silu(gate) × up"""
    blocks_in_a_row = outputs.blocks.shape[1]
    # The rows lie one after another, so a single row can be shared out as well as many.
    for block in share_of(task, gates.used[0] * blocks_in_a_row):
        first, second = block * BLOCK, block * BLOCK + WIDTH
        first_half = _silu(load(gates.values, first)) * load(ups.values, first)
        second_half = _silu(load(gates.values, second)) * load(ups.values, second)
        store_block(outputs.blocks, block, first_half, second_half)


@internal_no_alloc
def _silu(x: Any) -> Any:
    """x / (1 + e^-x), written so that no power overflows."""
    small_power = exp2_of_product(absolute(x), -LOG2_E)
    return where(x < 0.0, x * small_power, x) / (small_power + 1.0)


@called_by_address
def add_scaled(task: Task, totals: Rows, updates: Rows, factor: float) -> None:
    """totals += updates × factor"""
    for row in share_of(task, totals.used[0]):
        total, update = totals.values[row], updates.values[row]
        for i in range(0, len(total), WIDTH):
            store(total, i, fma(load(update, i), factor, load(total, i)))


@called_by_address
def take_rows(task: Task, inputs: Rows, indexes: Integers, outputs: Rows) -> None:
    for row in share_of(task, outputs.used[0]):
        source, target = inputs.values[indexes[row]], outputs.values[row]
        for i in range(0, len(target), WIDTH):
            store(target, i, load(source, i))
