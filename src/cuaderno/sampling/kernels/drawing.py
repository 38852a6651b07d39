"""The kernels that Python calls: each runs a sampler's filters on a row, then draws or reports.

`stages` holds the addresses of the filters to run, and `values` the numeric settings in the order of `Params`.
"""

import math

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from cuaderno.sampling.inputs import Floats, Integers
from cuaderno.sampling.kernels.compiling import call_filter, internal, internal_no_alloc, kernel
from cuaderno.sampling.kernels.cuts import keep_top_k
from cuaderno.sampling.kernels.row import (
    Row,
    column_at,
    cumulative_weights,
    inverse_cdf,
    no_weights,
    rescaled,
    scan,
    statistics,
    total_weight,
)
from cuaderno.sampling.kernels.selections import count_and_weigh, gather, round_up, select_at_least
from cuaderno.sampling.rng import Bools
from cuaderno.sampling.settings import NUMERIC_SETTINGS, Params

NO_COLUMN = -1  # drawn from a row with a NaN, a +inf or no finite logit; the caller finds out which
NO_MU = 0.0  # stands in for Mirostat's μ where Mirostat is off
# The entries in each line of the table that `draw_with_figures` fills. One array is quicker to hand back than three.
_COLUMN, _PROBABILITY, _MODEL_PROBABILITY = range(3)
TABLE_WIDTH = 3
_VALUE_COUNT = len(NUMERIC_SETTINGS)
_LEAST_EXPONENT = -745.0  # e to anything less is 0 in float64


@kernel
def draw(
    logits: Floats, stages: Integers, values: Floats, apply_xtc: bool, mu: float, uniform: float
) -> tuple[int, float]:
    """The column drawn, and its probability."""
    row = _run_filters(_whole_row(logits), stages, values, apply_xtc, mu)
    if not math.isfinite(row.max_logit):
        return NO_COLUMN, 0.0
    position, probability = inverse_cdf(row, cumulative_weights(row, no_weights(row)), uniform)
    return column_at(row, position), probability


@kernel
def draw_each(batch: Floats, stages: Integers, values: Floats, apply_xtc: Bools, uniforms: Floats) -> Integers:
    """One draw from each row."""
    columns = np.empty(len(batch), np.int64)
    for index in range(len(batch)):
        columns[index] = draw(batch[index], stages, values, apply_xtc[index], NO_MU, uniforms[index])[0]
    return columns


@kernel
def draw_many(logits: Floats, stages: Integers, values: Floats, apply_xtc: bool, uniforms: Floats) -> Integers:
    """Many draws from one row, which is known to be valid."""
    row = _run_filters(_whole_row(logits), stages, values, apply_xtc, NO_MU)
    cumulative = cumulative_weights(row, no_weights(row))
    columns = np.empty(len(uniforms), np.int64)
    for index in range(len(uniforms)):
        position, _ = inverse_cdf(row, cumulative, uniforms[index])
        columns[index] = column_at(row, position)
    return columns


@kernel
def survivors(
    logits: Floats, stages: Integers, values: Floats, apply_xtc: bool, mu: float
) -> tuple[Floats, Integers, float, float]:
    """The `Row` after the filters, less its blocks' maxima."""
    row = _run_filters(_whole_row(logits), stages, values, apply_xtc, mu)
    return row.logits, row.columns, row.max_logit, row.scale


@kernel
def max_logit(logits: Floats) -> float:
    """NaN if any logit is."""
    return _whole_row(logits).max_logit


@kernel
def entropy_at(logits: Floats, scale: float) -> tuple[float, float]:
    """The entropy and the variance of the surprise, for a row that is known to be valid."""
    _, entropy, variance = statistics(rescaled(_whole_row(logits), scale), True)
    return entropy, variance


@kernel
def draw_with_figures(
    raw: Floats,
    logits: Floats,
    edited: bool,
    stages: Integers,
    values: Floats,
    apply_xtc: bool,
    mu: float,
    uniform: float,
    table: Floats,
) -> tuple[int, int, float, float, float]:
    """A draw with all that a `Step` reports. If `edited`, `logits` is `raw` after the penalties; else they are equal.

    Each line of `table` gets a column, its probability and the model's: first the token drawn, then as many of the
    model's likeliest as fit. Returns the lines filled, the tokens kept, the model's mass on them, and both entropies.
    No line is filled for a row that cannot be drawn from.
    """
    model = _whole_row(raw)
    row = _run_filters(_whole_row(logits) if edited else model, stages, values, apply_xtc, mu)
    if not math.isfinite(row.max_logit):
        return 0, 0, 0.0, 0.0, 0.0
    position, _ = inverse_cdf(row, cumulative_weights(row, no_weights(row)), uniform)

    least_kept_logit = round_up(row, row.max_logit + _LEAST_EXPONENT / row.scale)
    kept, _ = count_and_weigh(row, no_weights(row), least_kept_logit)
    model_total, model_entropy, _ = statistics(model)
    if edited or len(stages):
        total, entropy, _ = statistics(row)
        kept_mass = _model_weight_of_kept(model, row, least_kept_logit) / model_total
    else:
        total, entropy = model_total, model_entropy
        kept_mass = 1.0
    if kept_mass > 1:  # by rounding
        kept_mass = 1.0

    likeliest = _likeliest_columns(model, len(table) - 1)
    for line in range(1 + len(likeliest)):
        column = likeliest[line - 1] if line else column_at(row, position)
        table[line, _COLUMN] = column
        table[line, _PROBABILITY] = _weight_of_column(row, column) / total
        table[line, _MODEL_PROBABILITY] = _weight_of_column(model, column) / model_total
    return 1 + len(likeliest), kept, kept_mass, entropy, model_entropy


@internal
def _whole_row(logits: Floats) -> Row:
    return scan(logits, np.empty(0, np.int64), 1.0)


@internal
def _run_filters(row: Row, stages: Integers, values: Floats, apply_xtc: bool, mu: float) -> Row:
    params = Params(1.0 if apply_xtc else 0.0, mu, *to_fixed_tuple(values, _VALUE_COUNT))
    if math.isfinite(row.max_logit):
        for stage in range(len(stages)):
            row = call_filter(stages[stage], row, params)
    return row


@internal
def _likeliest_columns(model: Row, count: int) -> Integers:
    """The columns of the `count` highest finite logits, in column order."""
    if count == 0:
        return np.empty(0, np.int64)
    best = keep_top_k(model, float(count))
    _, columns = gather(best.logits, select_at_least(best, -np.inf))
    for index in range(len(columns)):
        columns[index] = column_at(best, columns[index])
    return columns


@internal
def _model_weight_of_kept(model: Row, row: Row, least_kept_logit: float) -> float:
    """The weight that the model gave to the tokens that `row` keeps."""
    logits = np.empty(len(row.logits), row.logits.dtype)
    for position in range(len(logits)):
        model_logit = model.logits[column_at(row, position)]
        logits[position] = model_logit if row.logits[position] >= least_kept_logit else -np.inf
    kept = scan(logits, row.columns, 1.0)
    # Weights are relative to a row's own maximum, so these are brought to the model's.
    return total_weight(kept) * math.exp(kept.max_logit - model.max_logit)


@internal_no_alloc
def _weight_of_column(row: Row, column: int) -> float:
    """0 if the row has dropped that column."""
    position = column
    if len(row.columns):  # the row is compacted, so bisect for where the column went
        position, last = 0, len(row.columns) - 1
        while position < last:
            middle = (position + last) // 2
            if row.columns[middle] < column:
                position = middle + 1
            else:
                last = middle
        if row.columns[position] != column:
            return 0.0
    return math.exp((np.float64(row.logits[position]) - row.max_logit) * row.scale)
