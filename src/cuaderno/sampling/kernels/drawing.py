"""The kernels that Python calls: each runs a sampler's stages on a row, then draws or reports.

`stages` holds the addresses of the filters to run, and `dials` the settings in the order of `Knobs`.
A row with a NaN, a +inf or no finite logit gives the column -1, and the caller finds out why.
"""

import math

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from cuaderno.sampling.kernels.compiling import call_stage, helper, kernel, reader
from cuaderno.sampling.kernels.cuts import gather, keep_best, round_up, select_from, tally
from cuaderno.sampling.kernels.rows import Floats, Integers, Row, column_at, measure, pick, rescaled, scan, weigh
from cuaderno.sampling.settings import DIALS, Knobs

_DIAL_COUNT = len(DIALS)
_LEAST_EXPONENT = -745.0  # e to anything less is 0 in float64


@helper
def _whole(logits: Floats) -> Row:
    return scan(logits, np.empty(0, np.int64), 1.0)


@helper
def _filter(row: Row, stages: Integers, dials: Floats, coin: float, mu: float) -> Row:
    knobs = Knobs(coin, mu, *to_fixed_tuple(dials, _DIAL_COUNT))
    if math.isfinite(row.top):
        for stage in range(len(stages)):
            row = call_stage(stages[stage], row, knobs)
    return row


@kernel
def draw(logits: Floats, stages: Integers, dials: Floats, coin: float, mu: float, uniform: float) -> tuple[int, float]:
    """The column drawn, and its probability."""
    row = _filter(_whole(logits), stages, dials, coin, mu)
    if not math.isfinite(row.top):
        return -1, 0.0
    position, probability = pick(row, weigh(row, logits[:0]), uniform)
    return column_at(row, position), probability


@kernel
def draw_each(batch: Floats, stages: Integers, dials: Floats, coins: Floats, uniforms: Floats) -> Integers:
    columns = np.empty(len(batch), np.int64)
    for index in range(len(batch)):
        columns[index] = draw(batch[index], stages, dials, coins[index], 0.0, uniforms[index])[0]
    return columns


@kernel
def draw_many(logits: Floats, stages: Integers, dials: Floats, coin: float, uniforms: Floats) -> Integers:
    """For a row that is known to be valid."""
    row = _filter(_whole(logits), stages, dials, coin, 0.0)
    sums = weigh(row, logits[:0])
    columns = np.empty(len(uniforms), np.int64)
    for index in range(len(uniforms)):
        columns[index] = column_at(row, pick(row, sums, uniforms[index])[0])
    return columns


@kernel
def survivors(
    logits: Floats, stages: Integers, dials: Floats, coin: float, mu: float
) -> tuple[Floats, Integers, float, float]:
    row = _filter(_whole(logits), stages, dials, coin, mu)
    return row.logits, row.columns, row.top, row.scale


@kernel
def highest(logits: Floats) -> float:
    return _whole(logits).top


@kernel
def entropy_at(logits: Floats, scale: float) -> tuple[float, float]:
    """The entropy and the variance of the surprise, for a row that is known to be valid."""
    _, entropy, variance = measure(rescaled(_whole(logits), scale), True)
    return entropy, variance


@reader
def _weight_of(row: Row, column: int) -> float:
    position, last = (0, len(row.columns) - 1) if len(row.columns) else (column, column)
    while position < last:
        middle = (position + last) // 2
        position, last = (middle + 1, last) if row.columns[middle] < column else (position, middle)
    kept = column_at(row, position) == column
    return math.exp((np.float64(row.logits[position]) - row.top) * row.scale) if kept else 0.0


@helper
def _model_mass(model: Row, row: Row, least: float) -> float:
    """The weight that the model gave to the tokens of `row` whose logit is at least `least`."""
    logits = np.empty(len(row.logits), row.logits.dtype)
    for position in range(len(logits)):
        logit = model.logits[row.columns[position] if len(row.columns) else position]
        logits[position] = logit if row.logits[position] >= least else -np.inf
    kept = scan(logits, row.columns, 1.0)
    return float(weigh(kept, logits[:0])[-1] * math.exp(kept.top - model.top))


@kernel
def describe(
    raw: Floats,
    logits: Floats,
    edited: bool,
    stages: Integers,
    dials: Floats,
    coin: float,
    mu: float,
    uniform: float,
    table: Floats,
) -> tuple[int, int, float, float, float]:
    """A draw with all that a `Step` reports; `logits` is `raw` after the penalties.

    `table` gets a column and its two probabilities for the token drawn, then for each alternative that fits.
    Returns how much of it is filled, and the other figures.
    """
    model = _whole(raw)
    row = _filter(_whole(logits) if edited else model, stages, dials, coin, mu)
    if not math.isfinite(row.top):
        return 0, 0, 0.0, 0.0, 0.0
    position, _ = pick(row, weigh(row, logits[:0]), uniform)
    model_mass, model_entropy, _ = measure(model)
    untouched = not edited and not len(stages)
    mass, entropy, _ = (model_mass, model_entropy, 0.0) if untouched else measure(row)
    least = round_up(row, row.top + _LEAST_EXPONENT / row.scale)
    kept, _ = tally(row, logits[:0], least)
    kept_mass = 1.0 if untouched else _model_mass(model, row, least) / model_mass
    alternatives = len(table) // 3 - 1
    best = keep_best(model, float(alternatives)) if alternatives else model
    _, positions = gather(best.logits, select_from(best, -np.inf if alternatives else np.inf))
    for slot in range(1 + len(positions)):
        column = column_at(best, positions[slot - 1]) if slot else column_at(row, position)
        table[3 * slot] = column
        table[3 * slot + 1] = _weight_of(row, column) / mass
        table[3 * slot + 2] = _weight_of(model, column) / model_mass
    return 3 * (1 + len(positions)), kept, kept_mass if kept_mass < 1 else 1.0, entropy, model_entropy
