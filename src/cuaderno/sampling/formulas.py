"""Softmax, entropy, perplexity and attention, each as its definition reads. All work along the last axis."""

from typing import Any

import numpy as np

from cuaderno.errors import InputError
from cuaderno.sampling.inputs import Floats, as_float64, as_logits, as_probabilities
from cuaderno.sampling.settings import CONTROLS


def softmax(logits: Any, temperature: float = 1.0) -> Floats:
    """e^(z/T) / Σ e^(z/T). At T = 0, all the probability goes to the first maximum."""
    temperature = CONTROLS["temperature"].checked("temperature", temperature)
    z = as_logits(logits)
    if temperature == 0:
        return np.asarray(np.arange(z.shape[-1]) == z.argmax(axis=-1, keepdims=True), np.float64)
    with np.errstate(over="ignore", under="ignore"):  # a gap too wide for a float is a probability of 0
        weights = np.exp((z - z.max(axis=-1, keepdims=True)) / temperature)
        return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def entropy(probs: Any) -> Any:
    """−Σ p log₂ p, in bits: a float for one distribution, an array for several."""
    p = as_probabilities(probs)
    bits = 0.0 - (p * np.log2(np.where(p > 0, p, 1))).sum(axis=-1)
    return bits if p.ndim > 1 else float(bits)


def perplexity(probs: Any) -> Any:
    """2^entropy: how many equally likely choices would be as uncertain."""
    return 2 ** entropy(probs)


def attention(q: Any, k: Any, v: Any, causal: bool = False) -> tuple[Floats, Floats]:
    """softmax(QKᵀ / √d) V, and the weights. With `causal`, the queries are the last tokens and see no later one."""
    q, k, v = (as_float64(matrix, name) for matrix, name in ((q, "q"), (k, "k"), (v, "v")))
    if min(q.ndim, k.ndim, v.ndim) < 2 or q.shape[-1] != k.shape[-1] or k.shape[-2] != v.shape[-2]:
        raise InputError(f"q, k and v must be (n, d), (m, d) and (m, e); got {q.shape}, {k.shape} and {v.shape}")
    if not all(np.isfinite(matrix).all() for matrix in (q, k, v)):
        raise InputError("q, k and v must be finite")
    scores = q @ k.swapaxes(-1, -2) / np.sqrt(k.shape[-1])
    if causal:
        queries, keys = scores.shape[-2:]
        if queries > keys:
            raise InputError(f"causal attention needs a key for each query; got {queries} queries, {keys} keys")
        scores = np.where(np.tri(queries, keys, keys - queries, dtype=bool), scores, -np.inf)
    weights = softmax(scores)
    return weights @ v, weights
