"""Searching for the temperature at which a distribution has a given entropy."""

import math

import numpy as np

from cuaderno.sampling.kernels.compiling import helper, kernel
from cuaderno.sampling.kernels.rows import Row, measure, rescaled

MAX_PROBES = 200


@kernel
def next_scale(
    scale: float, entropy: float, variance: float, aim: float, warm: float, cold: float
) -> tuple[float, float, float]:
    """A step of Newton's method on log entropy against log scale, kept between `warm` and `cold`.

    Entropy falls with log scale at the rate ln 2 × the surprise's variance. Returns the three scales anew.
    """
    warm, cold = (scale, cold) if entropy > aim else (warm, scale)
    stride = math.log(entropy / aim) * entropy / (math.log(2) * variance)
    longest = 1 + abs(math.log(scale))  # grows, so that a far answer is reached in few steps
    if not abs(stride) < longest:
        stride = longest if entropy > aim else -longest
    guess = scale * math.exp(stride)
    if not warm < guess < cold and warm > 0 and cold < np.inf:
        guess = math.sqrt(warm) * math.sqrt(cold)
    return guess, warm, cold


@helper
def cool(row: Row, aim: float, tolerance: float) -> tuple[Row, bool]:
    """`row`, rescaled until its entropy is `aim`; and whether that was reached."""
    warm, cold = 0.0, np.inf
    for _ in range(MAX_PROBES):
        _, entropy, variance = measure(row, True)
        if abs(entropy - aim) <= tolerance:
            return row, True
        scale, warm, cold = next_scale(row.scale, entropy, variance, aim, warm, cold)
        row = rescaled(row, scale)
    return row, False
