"""The sampler again, slow and obvious: float64, full sorts, Python loops. The kernels are held to this."""

import math
from collections import Counter

import numpy as np

SLACK = 1e-6
ORDER = "temperature top_n_sigma top_h top_k top_p min_p typical_p epsilon eta xtc mirostat".split()


def probabilities(z):
    weights = np.exp(z - z.max())
    return weights / weights.sum()


def bits(p):
    return -(p[p > 0] * np.log2(p[p > 0])).sum()


def penalised(logits, s, history):
    z = np.array(logits, float)
    for token, value in s.get("logit_bias", {}).items():
        z[token] += value
    for token, count in Counter(history[-s.get("penalty_window", len(history)) :]).items():
        r = s.get("repetition_penalty", 1)
        z[token] = z[token] / r if z[token] > 0 else z[token] * r
        z[token] -= count * s.get("frequency_penalty", 0) + s.get("presence_penalty", 0)
    if n := s.get("no_repeat_ngram"):
        for start in range(len(history) - n + 1):
            if history[start : start + n - 1] == history[len(history) - n + 1 :]:
                z[history[start + n - 1]] = -np.inf
    if multiplier := s.get("dry_multiplier"):
        breakers, allowed, longest = s.get("dry_breakers", ()), s.get("dry_allowed_length", 2), Counter()
        for position, token in enumerate(history):
            n = 0
            while n < position and history[position - 1 - n] == history[-1 - n] and history[-1 - n] not in breakers:
                n += 1
            longest[token] = max(longest[token], n)
        for token, n in longest.items():
            if n >= allowed and token not in breakers:
                z[token] -= multiplier * s.get("dry_base", 1.75) ** (n - allowed)
    return z


def stage(name, z, s, slack, heads):
    switches = {
        "temperature": ["temperature", "temperature_range"],
        "xtc": ["xtc_probability"],
        "mirostat": ["mirostat_tau"],
    }
    if not any(switch in s for switch in switches.get(name, [name])):
        return z
    p, ranking = probabilities(z), np.argsort(-z, kind="stable")

    def first(count, order=ranking, least=None):
        kept = order[: max(count, least or s.get("min_keep", 1))]
        return np.where(np.isin(np.arange(len(z)), kept), z, -np.inf)

    def at_least(threshold):
        return first(np.count_nonzero(p >= threshold * (1 - slack)))

    def nucleus(mass, order):
        return z if mass == 1 else first(np.searchsorted(np.cumsum(p[order]), mass - slack) + 1, order)

    if name == "temperature":
        t, spread, choices = s.get("temperature", 1), s.get("temperature_range"), np.isfinite(z).sum()
        if spread and choices > 1:
            doubt = (bits(p) / math.log2(choices)) ** s.get("temperature_exponent", 1)
            t = max(0, t - spread) + (t + spread - max(0, t - spread)) * doubt
        return (z - z.max()) / t if t else first(1, least=1)
    if name == "xtc" and heads:
        obvious = np.isfinite(z) & (p >= s.get("xtc_threshold", 0.1) * (1 - slack))
        if obvious.any():
            obvious[np.flatnonzero(z == z[obvious].min())[0]] = False
        rest = np.where(obvious, -np.inf, z)
        return rest if np.isfinite(rest).sum() >= s.get("min_keep", 1) else z
    if name == "mirostat" and "mirostat_tau" in s:
        return at_least(2.0 ** (-2 * s["mirostat_tau"]))
    if name not in s:
        return z
    value = s[name]
    if name == "top_n_sigma":
        return first(np.count_nonzero(z >= z.max() - value * z[np.isfinite(z)].std() * (1 + slack)))
    if name == "top_h":
        likeliest = probabilities(z[ranking[:100]])
        likeliest = likeliest[likeliest > 0]
        return first(np.count_nonzero(np.cumsum(-likeliest * np.log2(likeliest)) <= (value + slack) * bits(likeliest)))
    if name == "typical_p":
        surprise = (np.log(np.exp(z - z.max()).sum()) - (z - z.max())) / math.log(2)
        return nucleus(value, np.argsort(np.abs(surprise - bits(p)).round(11), kind="stable"))
    return {
        "top_k": lambda: first(value),
        "top_p": lambda: nucleus(value, ranking),
        "min_p": lambda: at_least(value * p.max()),
        "epsilon": lambda: at_least(value),
        "eta": lambda: at_least(min(value, math.sqrt(value) * 2 ** -bits(p))),
    }[name]()


def distribution(logits, settings, history=(), slack=SLACK):
    def branch(heads):
        z = penalised(logits, settings, list(history))
        for name in dict.fromkeys([*settings.get("order", ()), *ORDER]):
            z = stage(name, z, settings, slack, heads)
        return probabilities(z)

    chance = settings.get("xtc_probability", 0)
    return chance * branch(True) + (1 - chance) * branch(False) if chance else branch(False)


def draw(p, uniform):
    return int(np.searchsorted(np.cumsum(p), uniform, side="right"))
