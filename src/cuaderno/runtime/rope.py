"""The angles of rotary position embeddings (RoPE).

Each platform's `pow`, `sin` and `cos` round in their own way, so these are made from arithmetic alone.
"""

import math
from collections.abc import Sequence
from decimal import Context, Decimal

import numpy as np
from numpy.typing import NDArray

from cuaderno.runtime.activations import Integers

# sin x = x - x³/3! + x⁵/5! - ... These are enough for float32 up to x = π.
_SINE_SERIES = [(-1) ** k / math.factorial(2 * k + 1) for k in range(11)]


def frequencies(theta: float, head_size: int) -> list[float]:
    """In radians for each position: theta^(-2i / head size), for each of a head's pairs."""
    exact = Context(prec=30)
    ratio = exact.power(Decimal(theta), exact.divide(-2, head_size))
    return [float(exact.power(ratio, pair)) for pair in range(head_size // 2)]


def stretched_as_in_llama3(
    frequencies: Sequence[float], factor: float, low: float, high: float, original_length: int
) -> list[float]:
    """Pairs that turn under `low` times in the original context are slowed by `factor`, and those over `high` not."""
    stretched = []
    for frequency in frequencies:
        turns = original_length * frequency / math.tau
        kept = min(max((turns - low) / (high - low), 0.0), 1.0)
        stretched.append(frequency * (kept + (1 - kept) / factor))
    return stretched


class Rope:
    def __init__(self, frequencies: Sequence[float]) -> None:
        self._turns_for_each_position = np.tile(frequencies, 2) / math.tau
        self._head_start = np.repeat([0.25, 0.0], len(frequencies))  # a cosine is the sine a quarter turn later

    def rotations(self, positions: Integers) -> NDArray[np.float64]:
        """For each position, its angles' cosines and then their sines."""
        turns = positions[:, None] * self._turns_for_each_position + self._head_start
        angles = (turns - np.rint(turns)) * math.tau
        squares = angles * angles
        series = np.zeros_like(angles)
        for coefficient in reversed(_SINE_SERIES):
            series *= squares
            series += coefficient
        sines: NDArray[np.float64] = series * angles
        return sines
