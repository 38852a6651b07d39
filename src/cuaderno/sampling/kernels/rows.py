"""The tokens still in play, and the passes that measure them and draw one."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuaderno.sampling.kernels.compiling import helper, reader
from cuaderno.sampling.kernels.exponential import exp2_of_product
from cuaderno.sampling.kernels.masks import count_lanes
from cuaderno.sampling.kernels.simd import LANES, filled, largest, load, store, total, where, widen

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.int64]
LOG2_E = math.log2(math.e)
_RUN = 8  # blocks summed in the logits' own type before the total goes into a float64


class Row(NamedTuple):
    """Logits in column order. A token's weight is e^((logit - top) × scale), so the likeliest weighs 1."""

    logits: Floats  # -inf marks a token that is out
    columns: Integers  # where each logit stood in the caller's row; empty while none has moved
    maxima: Floats  # of each block, so that a pass can skip the blocks that do not concern it
    top: float  # NaN if any logit is
    scale: float  # 1 / temperature


@reader
def block_count(array: Floats) -> int:
    return (len(array) + LANES - 1) // LANES


@helper
def scan(logits: Floats, columns: Integers, scale: float) -> Row:
    """The one pass that every setting needs."""
    maxima = np.empty(block_count(logits), logits.dtype)
    nans = 0
    for index in range(len(maxima)):
        block = load(logits, index, -np.inf)
        nans |= block != block
        maxima[index] = largest(block)
    top = -np.inf
    for index in range(block_count(maxima)):
        best = largest(load(maxima, index, -np.inf))
        top = best if best > top else top
    return Row(logits, columns, maxima, np.nan if nans else top, scale)


@helper
def rescaled(row: Row, scale: float) -> Row:
    limit = 1e37 if row.logits.itemsize == 4 else 1e307  # the scale has to fit the logits' type
    return Row(row.logits, row.columns, row.maxima, row.top, scale if scale < limit else limit)


@reader
def logit_of_weight(row: Row, log2_weight: float) -> float:
    # No token weighs over 1, though at a huge scale the sum would round down to the top.
    return row.top + log2_weight / (row.scale * LOG2_E) if log2_weight <= 0 else np.inf


@helper
def weigh(row: Row, weights: Floats) -> Floats:
    """The running total of the weights after each block. It also fills `weights`, unless that is empty."""
    logits, maxima, factor = row.logits, row.maxima, row.scale * LOG2_E
    sums = np.empty(len(maxima), np.float64)
    running = 0.0
    for index in range(len(maxima)):
        block = exp2_of_product(load(logits, index, -np.inf) - row.top, factor)
        if len(weights):
            store(weights, index, block)
        running += total(block)  # short sums into a float64: one long float32 sum would lose the tail
        sums[index] = running
    return sums


@helper
def pick(row: Row, sums: Floats, uniform: float) -> tuple[int, float]:
    """The inverse CDF: the position at which the running total passes `uniform`, and its probability."""
    mass = sums[len(sums) - 1]
    goal = uniform * mass
    index, last = 0, len(sums) - 1
    while index < last:
        middle = (index + last) // 2
        if sums[middle] > goal or sums[middle] == mass:
            last = middle
        else:
            index = middle + 1
    before = sums[index - 1] if index else 0.0
    weights = np.empty(LANES, row.logits.dtype)
    block = exp2_of_product(load(row.logits, index, -np.inf) - row.top, row.scale * LOG2_E)
    store(weights, 0, block)
    # The goal is restated as a share of the block's float64 sum, which sees even its lightest token.
    goal = (goal - before) / (sums[index] - before) * total(widen(block))
    chosen = 0
    for lane in range(LANES):
        if weights[lane] > 0:
            chosen = lane
            goal -= weights[lane]
            if goal < 0:
                break
    return index * LANES + chosen, weights[chosen] / mass


@reader
def measure(row: Row, spread: bool = False) -> tuple[float, float, float]:
    """The total weight, the entropy in bits, and if `spread`, the variance of the surprise in bits²."""
    logits, factor = row.logits, row.scale * LOG2_E
    mass = first = second = 0.0
    for start in range(0, len(row.maxima), _RUN):
        masses = firsts = seconds = filled(logits, 0.0)
        for index in range(start, min(start + _RUN, len(row.maxima))):
            gaps = load(logits, index, -np.inf) - row.top
            weights = exp2_of_product(gaps, factor)
            gaps = where(weights > 0, gaps, 0)
            masses = masses + weights
            firsts = firsts + weights * gaps
            if spread:
                seconds = seconds + weights * gaps * gaps
        mass, first, second = mass + total(masses), first + total(firsts), second + total(seconds)
    mean = first / mass * factor
    return mass, math.log2(mass) - mean, second / mass * factor * factor - mean * mean


@reader
def deviation(row: Row) -> float:
    """The population deviation of the finite logits."""
    count, first, second = 0, 0.0, 0.0
    for index in range(len(row.maxima)):
        gaps = widen(load(row.logits, index, -np.inf)) - row.top
        finite = gaps > -np.inf
        gaps = where(finite, gaps, 0)
        count += count_lanes(finite)
        first += total(gaps)
        second += total(gaps * gaps)
    return math.sqrt(second / count - (first / count) ** 2) if second < np.inf else np.inf


@reader
def column_at(row: Row, position: int) -> int:
    return row.columns[position] if len(row.columns) else position
