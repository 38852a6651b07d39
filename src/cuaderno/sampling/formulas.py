"""Softmax, top-k, top-p, entropy and attention, each as its definition reads. All work along the last axis.

These are for reading and for small experiments. `Sampler` gives the same cuts much faster, without sorting.
"""

from typing import Any

import numpy as np

from cuaderno.errors import InputError
from cuaderno.sampling.inputs import Floats, as_float64, as_logits, as_probabilities
from cuaderno.sampling.settings import CONTROLS, CUT_TOLERANCE


def softmax(logits: Any, temperature: float = 1.0) -> Floats:
    """e^(z/T) / Σ e^(z/T). At T = 0, all the probability goes to the first maximum."""
    temperature = CONTROLS["temperature"].checked("temperature", temperature)
    z = as_logits(logits)
    if temperature == 0:
        is_first_maximum = np.arange(z.shape[-1]) == z.argmax(axis=-1, keepdims=True)
        return np.asarray(is_first_maximum, np.float64)
    return _normalised(_weights(z, temperature))


def log_probability(logits: Any, columns: list[int]) -> float:
    """ln Σ softmax(logits)[columns], for one row. It stays finite where the probability itself would round to 0."""
    z = as_logits(logits)
    return float(np.logaddexp.reduce(z[columns]) - z.max() - np.log(_weights(z, 1.0).sum()))


def top_k(probs: Any, k: int) -> Floats:
    """Keeps the k most likely tokens, and renormalises."""
    k = CONTROLS["top_k"].checked("top_k", k)
    return _keep_likeliest(as_probabilities(probs), k)


def top_p(probs: Any, p: float) -> Floats:
    """Keeps the fewest likeliest tokens whose probabilities add up to p, and renormalises."""
    p = CONTROLS["top_p"].checked("top_p", p)
    probabilities = as_probabilities(probs)
    if p == 1:
        return probabilities
    likeliest_first = -np.sort(-probabilities, axis=-1)
    cumulative = likeliest_first.cumsum(axis=-1)
    short_of_p = (cumulative < p - CUT_TOLERANCE).sum(axis=-1, keepdims=True)
    return _keep_likeliest(probabilities, short_of_p + 1)


def entropy(probs: Any) -> Any:
    """−Σ p log₂ p, in bits: a float for one distribution, an array for several."""
    p = as_probabilities(probs)
    log_p = np.log2(np.where(p > 0, p, 1))  # a token of probability 0 adds nothing
    bits = 0.0 - (p * log_p).sum(axis=-1)  # subtracting from 0.0 never gives -0.0
    return bits if p.ndim > 1 else float(bits)


def perplexity(probs: Any) -> Any:
    """2^entropy: how many equally likely choices would be as uncertain."""
    return 2 ** entropy(probs)


def attention(q: Any, k: Any, v: Any, causal: bool = False) -> tuple[Floats, Floats]:
    """softmax(QKᵀ / √d) V, and the weights. With `causal`, the queries are the last tokens and see no later one."""
    q, k, v = as_float64(q, "q"), as_float64(k, "k"), as_float64(v, "v")
    _check_attention_inputs(q, k, v, causal)
    scores = q @ k.swapaxes(-1, -2) / np.sqrt(k.shape[-1])
    if causal:
        queries, keys = scores.shape[-2:]
        visible = np.tri(queries, keys, keys - queries, dtype=bool)
        scores = np.where(visible, scores, -np.inf)
    weights = softmax(scores)
    return weights @ v, weights


def _weights(z: Floats, temperature: float) -> Floats:
    """e^(z/T), after taking the maximum from z. That changes no probability, and keeps e^z from overflowing."""
    with np.errstate(over="ignore", under="ignore"):  # a gap too wide for a float is a weight of 0
        return np.asarray(np.exp((z - z.max(axis=-1, keepdims=True)) / temperature))


def _normalised(weights: Floats) -> Floats:
    with np.errstate(under="ignore"):
        return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def _keep_likeliest(probabilities: Floats, count: Any) -> Floats:
    likeliest_first = np.argsort(-probabilities, axis=-1, kind="stable")  # a tie goes to the lowest id
    rank = np.argsort(likeliest_first, axis=-1)
    return _normalised(np.where(rank < count, probabilities, 0))


def _check_attention_inputs(q: Floats, k: Floats, v: Floats, causal: bool) -> None:
    if min(q.ndim, k.ndim, v.ndim) < 2 or q.shape[-1] != k.shape[-1] or k.shape[-2] != v.shape[-2]:
        raise InputError(f"q, k and v must be (n, d), (m, d) and (m, e); got {q.shape}, {k.shape} and {v.shape}")
    if not all(np.isfinite(matrix).all() for matrix in (q, k, v)):
        raise InputError("q, k and v must be finite")
    queries, keys = q.shape[-2], k.shape[-2]
    if causal and queries > keys:
        raise InputError(f"causal attention needs a key for each query; got {queries} queries, {keys} keys")
