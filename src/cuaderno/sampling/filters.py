"""The decoding strategies. Each takes the tokens still in play and returns those that stay.

A token's weight is its probability over the likeliest one's; its probability is its weight over the total.
To add a filter, write its function here and its field in `settings.py`.
"""

import math

import numpy as np

from cuaderno.sampling.kernels.compiling import helper, kernel
from cuaderno.sampling.kernels.cooling import cool
from cuaderno.sampling.kernels.cuts import (
    extent,
    keep,
    keep_best,
    round_up,
    select,
    select_from,
    select_prefix,
)
from cuaderno.sampling.kernels.rows import (
    LOG2_E,
    Row,
    deviation,
    logit_of_weight,
    measure,
    rescaled,
    scan,
    weigh,
)
from cuaderno.sampling.settings import Knobs

SLACK = 1e-6  # how near a mass or a threshold counts as reaching it
ENTROPY_TOLERANCE = 0.001


@kernel
def temperature(row: Row, knobs: Knobs) -> Row:
    """logits / T, where 0 is greedy."""
    t = knobs.temperature
    if knobs.temperature_range > 0:
        choices = select_from(row, -np.inf).size
        doubt = measure(row)[1] / math.log2(choices) if choices > 1 else 0.0
        coldest = max(0.0, t - knobs.temperature_range)
        t = coldest + (t + knobs.temperature_range - coldest) * doubt**knobs.temperature_exponent
    return rescaled(row, row.scale / t) if t > 0 else _first_maxima(row, 1.0)


@kernel
def top_n_sigma(row: Row, knobs: Knobs) -> Row:
    """logit ≥ max − n × deviation."""
    reach = knobs.top_n_sigma * deviation(row) if knobs.top_n_sigma else 0.0
    return _keep_from(row, row.top - reach * (1 + SLACK), knobs)


@kernel
def top_k(row: Row, knobs: Knobs) -> Row:
    """The k most likely."""
    return keep_best(row, max(knobs.top_k, knobs.min_keep))


@kernel
def top_p(row: Row, knobs: Knobs) -> Row:
    """The shortest most-likely-first prefix with mass ≥ p."""
    if knobs.top_p == 1:
        return row
    weights = np.empty(len(row.logits), row.logits.dtype)
    total = weigh(row, weights)[-1]
    # Tokens lighter than this cannot make up the 1 − p that is left out, even all together.
    lightest = logit_of_weight(row, math.log2((1 - knobs.top_p) * total / len(weights)))
    nucleus = select_prefix(row, weights, (knobs.top_p - SLACK) * total, lightest)
    return keep(row, nucleus) if nucleus.size >= knobs.min_keep else keep_best(row, knobs.min_keep)


@kernel
def min_p(row: Row, knobs: Knobs) -> Row:
    """p ≥ min_p × the largest p."""
    return _keep_from(row, _logit_reaching(row, math.log2(knobs.min_p)), knobs)


@kernel
def typical_p(row: Row, knobs: Knobs) -> Row:
    """The shortest prefix with mass ≥ p, ordered by the distance of surprise from entropy."""
    if knobs.typical_p == 1:
        return row
    weights = np.empty(len(row.logits), row.logits.dtype)
    weigh(row, weights)
    total, entropy, _ = measure(row)
    nearness = np.empty(len(row.logits), row.logits.dtype)
    for position in range(len(nearness)):
        surprise = math.log2(total) - (row.logits[position] - row.top) * row.scale * LOG2_E
        # Counted in steps of 1e-11 bit, so that tokens equally far on either side tie despite rounding.
        nearness[position] = -np.rint(abs(surprise - entropy) * 1e11)
    ranking = scan(nearness, row.columns, 1.0)
    typical = select_prefix(ranking, weights, (knobs.typical_p - SLACK) * total, -np.inf)
    if typical.size < knobs.min_keep:
        typical = select_prefix(ranking, weights[:0], knobs.min_keep, -np.inf)
    return keep(row, typical)


@kernel
def epsilon(row: Row, knobs: Knobs) -> Row:
    """p ≥ ε."""
    return _keep_from(row, _logit_reaching(row, math.log2(knobs.epsilon * _total(row))), knobs)


@kernel
def eta(row: Row, knobs: Knobs) -> Row:
    """p ≥ min(η, √η × e^−H). With H in bits, e^−H is 2^−H."""
    total, entropy, _ = measure(row)
    threshold = min(knobs.eta, math.sqrt(knobs.eta) * 2.0**-entropy)
    return _keep_from(row, _logit_reaching(row, math.log2(threshold * total)), knobs)


@kernel
def xtc(row: Row, knobs: Knobs) -> Row:
    """If the coin says so, drops all but the least likely of the tokens with p ≥ threshold."""
    if knobs.coin >= knobs.xtc_probability:
        return row
    bound = round_up(row, _logit_reaching(row, math.log2(knobs.xtc_threshold * _total(row))))
    if bound > row.top:
        return row
    least, _ = extent(row, bound, np.inf)
    mirrored = scan(-row.logits, row.columns, 1.0)  # upside down, "at most" is "at least"
    rest = select(mirrored, row.logits[:0], -least, np.inf, 1.0)
    return keep(row, rest) if rest.size >= knobs.min_keep else row


@kernel
def mirostat(row: Row, knobs: Knobs) -> Row:
    """Surprise ≤ μ, which is p ≥ 2^−μ. `Run` moves μ after each draw."""
    return _keep_from(row, _logit_reaching(row, math.log2(_total(row)) - knobs.mu), knobs)


@kernel
def max_entropy(row: Row, knobs: Knobs) -> Row:
    """Cools the distribution until its entropy is just under the bound."""
    bound = knobs.max_entropy
    if bound == 0:
        return _first_maxima(row, 1.0)
    # The likeliest few have no more entropy than the whole row, and their answer is a cheap first guess.
    likeliest = keep_best(row, 256.0) if len(row.logits) > 8192 else row
    too_hot = measure(likeliest)[1] > bound
    if not too_hot and measure(row)[1] <= bound:
        return row
    margin = min(bound, ENTROPY_TOLERANCE) / 2
    if math.log2(select_from(row, row.top).size) < bound - margin:
        guess = cool(likeliest, bound - margin, 0.9 * margin)[0].scale if too_hot else row.scale
        cooled, reached = cool(rescaled(row, guess), bound - margin, 0.9 * margin)
        if reached:
            return cooled
    return _first_maxima(row, np.floor(2.0**bound + 1e-9))  # no temperature parts tokens that tie


@helper
def _total(row: Row) -> float:
    return float(weigh(row, row.logits[:0])[-1])


@helper
def _logit_reaching(row: Row, log2_weight: float) -> float:
    return logit_of_weight(row, log2_weight + math.log2(1 - SLACK))


@helper
def _keep_from(row: Row, logit: float, knobs: Knobs) -> Row:
    chosen = select_from(row, logit)
    return keep(row, chosen) if chosen.size >= knobs.min_keep else keep_best(row, knobs.min_keep)


@helper
def _first_maxima(row: Row, count: float) -> Row:
    return keep(row, select(row, row.logits[:0], row.top, np.inf, count))
