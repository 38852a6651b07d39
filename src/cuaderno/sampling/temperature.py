"""Finding the temperature that gives a chosen entropy."""

import math
from typing import Any

import numpy as np

from cuaderno.errors import InputError
from cuaderno.sampling.inputs import Floats, as_logits, for_kernels
from cuaderno.sampling.settings import CONTROLS

# Together these stay under the 0.001 bit that is promised.
_RANGE_TOLERANCE = 5e-4  # how far outside the reachable range a request may be
_SEARCH_TOLERANCE = 2e-4
_LEAST_ENTROPY = 1e-4  # no temperature above 0 gives exactly 0 bits


def temperature_for_entropy(logits: Any, bits: float) -> float:
    """The temperature at which the rows' mean entropy is `bits`, to within 0.001 bit."""
    rows = as_logits(logits)
    rows = for_kernels(rows.reshape(-1, rows.shape[-1]))
    least, most = _entropy_range(rows)
    if least - _RANGE_TOLERANCE <= bits <= most + _RANGE_TOLERANCE:
        bits = CONTROLS["max_entropy"].checked("bits", bits)
        reachable = min(max(bits, least), most)
        temperature = _search(rows, max(reachable, _LEAST_ENTROPY))
        if temperature is not None:
            return temperature
    raise InputError(f"no temperature gives {bits} bits: these logits range from {least:.3f} to {most:.3f} bits")


def _entropy_range(rows: Floats) -> tuple[float, float]:
    """Near T = 0 only the tied maxima compete. At a huge T, every token that is not masked does."""
    maxima = (rows == rows.max(axis=1, keepdims=True)).sum(axis=1)
    unmasked = np.isfinite(rows).sum(axis=1)
    return float(np.log2(maxima).mean()), float(np.log2(unmasked).mean())


def _search(rows: Floats, target: float) -> float | None:
    from cuaderno.sampling.kernels.drawing import entropy_at  # Numba loads here
    from cuaderno.sampling.kernels.entropy_search import MAX_PROBES, next_scale

    scale, too_small, too_large = 1.0, 0.0, math.inf
    for _ in range(MAX_PROBES):
        entropy, variance = np.mean([entropy_at(row, scale) for row in rows], axis=0)
        if abs(entropy - target) <= _SEARCH_TOLERANCE:
            return 1 / scale
        scale, too_small, too_large = next_scale(scale, entropy, variance, target, too_small, too_large)
    return None
