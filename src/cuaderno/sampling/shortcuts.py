"""One-call answers that are built on the sampler."""

import math
from typing import Any

import numpy as np

from cuaderno.errors import InputError
from cuaderno.sampling.inputs import Floats, as_logits, as_probabilities
from cuaderno.sampling.sampler import Sampler
from cuaderno.sampling.settings import CONTROLS


def top_k(probs: Any, k: int) -> Floats:
    """The k most likely tokens, renormalised."""
    return _cut(probs, Sampler(top_k=k))


def top_p(probs: Any, p: float) -> Floats:
    """The fewest likeliest tokens whose probabilities reach p, renormalised."""
    return _cut(probs, Sampler(top_p=p))


def _cut(probs: Any, sampler: Sampler) -> Floats:
    with np.errstate(divide="ignore"):
        logits = np.log(as_probabilities(probs))
    return sampler.distribution(logits if logits.ndim < 3 else logits.reshape(-1, logits.shape[-1])).reshape(
        logits.shape
    )


def temperature_for_entropy(logits: Any, bits: float) -> float:
    """The temperature at which the rows' mean entropy is `bits`, to within 0.001 bit."""
    from cuaderno.sampling.kernels.cooling import MAX_PROBES, next_scale
    from cuaderno.sampling.kernels.drawing import entropy_at

    rows = as_logits(logits)
    rows = np.require(rows.reshape(-1, rows.shape[-1]), requirements=["C", "A", "W"])
    # Cold, only the maxima compete; hot, every token that is not masked does.
    least = np.log2((rows == rows.max(axis=1, keepdims=True)).sum(axis=1)).mean()
    most = np.log2(np.isfinite(rows).sum(axis=1)).mean()
    if least - 5e-4 <= bits <= most + 5e-4:
        aim = max(1e-4, min(max(CONTROLS["max_entropy"].checked("bits", bits), least), most))
        scale, warm, cold = 1.0, 0.0, math.inf
        for _ in range(MAX_PROBES):
            entropy, variance = np.mean([entropy_at(row, scale) for row in rows], axis=0)
            if abs(entropy - aim) <= 2e-4:
                return 1 / scale
            scale, warm, cold = next_scale(scale, entropy, variance, aim, warm, cold)
    raise InputError(f"no temperature gives {bits} bits: these logits range from {least:.3f} to {most:.3f} bits")
