"""A sampler's chain of penalties and filters, made ready for the kernels and applied to one row at a time."""

from operator import attrgetter
from typing import Any, NamedTuple, NoReturn

import numba
import numpy as np

from cuaderno.errors import InputError
from cuaderno.sampling import filters
from cuaderno.sampling.columns import as_column_ids
from cuaderno.sampling.formulas import softmax
from cuaderno.sampling.history import History
from cuaderno.sampling.inputs import Floats, Integers, as_ids, as_logit_array, for_kernels, refuse_id, refuse_logits
from cuaderno.sampling.kernels import drawing
from cuaderno.sampling.kernels.compiling import address_of
from cuaderno.sampling.kernels.drawing import NO_MU
from cuaderno.sampling.kernels.input_checks import float16_to_float32
from cuaderno.sampling.kernels.row import Row
from cuaderno.sampling.penalties import Penalties
from cuaderno.sampling.rng import Bools, Randomness
from cuaderno.sampling.settings import NUMERIC_SETTINGS, Params, Settings
from cuaderno.sampling.steps import Alternative, Step, check_alternatives

_FLOAT16, _FLOAT32, _FLOAT64 = np.dtype(np.float16), np.dtype(np.float32), np.dtype(np.float64)
_NO_IDS = np.empty(0, np.int64)
_MODEL_PROBABILITY = attrgetter("model_probability")


class PreparedRow(NamedTuple):
    """One row and what came with it, all checked."""

    raw: Floats  # the model's logits. It may be the caller's own array, so it is never written
    logits: Floats  # after the mask and the penalties; `raw` itself if there are none
    history: Integers
    allowed: Any
    ids: Integers | None
    batch_index: int | None = None

    def refuse(self) -> NoReturn:
        refuse_logits(self.logits, self.ids, self.batch_index)


class Chain:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.randomness = Randomness(settings.xtc_probability)
        self._penalties = Penalties(settings)
        self._setting_that_reads_history = settings.reads_history
        self._stages = _StageAddresses(settings.stages)
        self._values = np.array([settings.value(name) or 0 for name in NUMERIC_SETTINGS], np.float64)
        self._narrowest_dtype = _FLOAT32 if _float32_is_exact_enough(settings) else _FLOAT64
        edits_rows = self._penalties.are_on or self._setting_that_reads_history is not None
        self._ready_dtypes = () if edits_rows else (self._narrowest_dtype, _FLOAT64)

    # The fast path. Preparing a row takes a microsecond, a tenth of a top-k draw, so a row that needs none skips it.

    def is_ready(self, logits: Any, dimensions: int) -> bool:
        """Whether the kernels can take `logits` with no conversion and no edit."""
        return (
            type(logits) is np.ndarray
            and logits.dtype in self._ready_dtypes
            and logits.ndim == dimensions
            and logits.flags.carray
        )

    def draw_ready(self, logits: Floats, rng: np.random.Generator) -> int:
        apply_xtc, uniform = self.randomness.for_token(rng)
        column, _ = drawing.draw(logits, self._stages[logits.dtype], self._values, apply_xtc, NO_MU, uniform)
        if column == drawing.NO_COLUMN:
            refuse_logits(self._as_row(logits), None, None)
        return column

    def draw_ready_batch(self, batch: Floats, apply_xtc: Bools, uniforms: Floats) -> Integers:
        """A column for each row, in one call that does not hold the GIL. A bad row gets `NO_COLUMN`."""
        return drawing.draw_each(batch, self._stages[batch.dtype], self._values, apply_xtc, uniforms)

    # The general path: prepare a row, then ask one of the questions below.

    def prepare(self, logits: Any, history: Any, allowed: Any, ids: Any) -> PreparedRow:
        """Checks a row and its arguments, and applies the mask and the penalties to a copy."""
        raw = self._as_row(logits)
        if ids is None:
            tokens = self._as_history(history, vocabulary_size=len(raw))
        else:
            ids = as_column_ids(ids, len(raw))
            tokens = self._as_history(history, vocabulary_size=None)
        if allowed is None and not self._penalties.are_on:
            return PreparedRow(raw, raw, tokens, allowed, ids)

        # These two edits overwrite logits, and would hide a NaN. It survives the others, and the draw finds it.
        overwrites = allowed is not None or self.settings.no_repeat_ngram is not None
        if overwrites and not drawing.max_logit(raw) < np.inf:
            refuse_logits(raw, ids, None)
        # A low temperature would magnify the rounding of a penalised logit to float32.
        edited = raw.astype(_FLOAT64 if self._penalties.change_values else raw.dtype)
        self._penalties.apply(edited, tokens, allowed, ids)
        return PreparedRow(raw, edited, tokens, allowed, ids)

    def draw(self, row: PreparedRow, apply_xtc: bool, uniform: float, mu: float = NO_MU) -> tuple[int, float]:
        """The id drawn and its probability."""
        logits = row.logits
        column, probability = drawing.draw(logits, self._stages[logits.dtype], self._values, apply_xtc, mu, uniform)
        if column == drawing.NO_COLUMN:
            row.refuse()
        token = column if row.ids is None else int(row.ids[column])
        return token, probability

    def draw_many(self, row: PreparedRow, apply_xtc: Bools, uniforms: Floats) -> Integers:
        """An id for each uniform. The filters run once for the draws that XTC applies to, and once for the rest."""
        if not np.isfinite(drawing.max_logit(row.logits)):
            row.refuse()
        stages = self._stages[row.logits.dtype]
        columns = np.empty(len(uniforms), np.int64)
        for outcome, _ in self.randomness.xtc_outcomes():
            draws = apply_xtc == outcome
            columns[draws] = drawing.draw_many(row.logits, stages, self._values, outcome, uniforms[draws])
        return columns if row.ids is None else row.ids[columns]

    def step(self, row: PreparedRow, apply_xtc: bool, uniform: float, alternatives: int, mu: float = NO_MU) -> Step:
        """The same draw as `draw`, with its figures."""
        check_alternatives(alternatives)
        table = np.empty((1 + min(alternatives, len(row.raw)), drawing.TABLE_WIDTH))
        lines, kept, kept_mass, entropy, model_entropy = drawing.draw_with_figures(
            row.raw.astype(row.logits.dtype, copy=False),
            row.logits,
            row.logits is not row.raw,
            self._stages[row.logits.dtype],
            self._values,
            apply_xtc,
            mu,
            uniform,
            table,
        )
        if lines == 0:
            row.refuse()
        ids = row.ids
        drawn, *likeliest = [
            Alternative(int(column) if ids is None else ids.item(int(column)), probability, model_probability)
            for column, probability, model_probability in table.tolist()[:lines]
        ]
        likeliest.sort(key=_MODEL_PROBABILITY, reverse=True)
        return Step(
            drawn.token, drawn.probability, drawn.model_probability, entropy, model_entropy, kept, kept_mass, likeliest
        )

    def distribution(self, row: PreparedRow, mu: float = NO_MU, stage_count: int | None = None) -> Floats:
        """After the first `stage_count` stages, or after all. With XTC, the mixture over its coin."""
        stages = self._stages[row.logits.dtype][:stage_count]
        mixture = np.zeros(len(row.logits))
        for apply_xtc, share in self.randomness.xtc_outcomes():
            kept, columns, max_logit, scale = drawing.survivors(row.logits, stages, self._values, apply_xtc, mu)
            if not np.isfinite(max_logit):
                row.refuse()
            places = columns if len(columns) else slice(None)
            with np.errstate(over="ignore", under="ignore"):
                scaled = np.subtract(kept, max_logit, dtype=np.float64) * scale
                mixture[places] += share * softmax(scaled)
        return mixture

    def trace(self, row: PreparedRow, mu: float = NO_MU) -> dict[str, Floats]:
        """The distribution at the start, after each edit and after each stage."""
        partly_edited = row._replace(logits=row.raw.astype(row.logits.dtype))
        trace = {"model": self.distribution(partly_edited, mu, stage_count=0)}
        for name in self._penalties.apply_in_steps(partly_edited.logits, row.history, row.allowed, row.ids):
            trace[name] = self.distribution(partly_edited, mu, stage_count=0)
        for count, name in enumerate(self.settings.stages, start=1):
            trace[name] = self.distribution(row, mu, stage_count=count)
        return trace

    def _as_row(self, logits: Any) -> Floats:
        row: Floats = logits if self.is_ready(logits, 1) else self._converted(logits)
        if row.ndim != 1 or not len(row):
            raise InputError(f"logits must be a row of at least one value, or a batch of rows; got {row.shape}")
        return row

    def _converted(self, logits: Any) -> Floats:
        array = as_logit_array(logits)
        if array.dtype == _FLOAT16 and array.ndim == 1:
            array = float16_to_float32(for_kernels(array).view(np.uint16))
        dtype = self._narrowest_dtype if array.dtype == _FLOAT32 else _FLOAT64
        if array.dtype == dtype and array.flags.carray:
            return array
        return np.array(array, dtype, order="C")

    def _as_history(self, history: Any, vocabulary_size: int | None) -> Integers:
        if history is None:
            if self._setting_that_reads_history:
                raise InputError(
                    f"{self._setting_that_reads_history} needs history=, the token ids so far; () is valid"
                )
            return _NO_IDS
        if not isinstance(history, History):
            return as_ids(history, "history", vocabulary_size)
        if vocabulary_size and history.largest_id >= vocabulary_size:
            refuse_id("history", history.largest_id, vocabulary_size)
        return history.tokens


class _StageAddresses(dict[np.dtype[Any], Integers]):
    """The addresses of the compiled filters, for each type of logits. A filter compiles when it is first needed."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self._filters = [getattr(filters, name) for name in names]

    def __missing__(self, dtype: np.dtype[Any]) -> Integers:
        no_logits = np.empty(0, dtype)
        row_type = numba.typeof(Row(no_logits, _NO_IDS, no_logits, 0.0, 0.0))
        params_type = numba.typeof(Params._make(0.0 for _ in Params._fields))
        self[dtype] = np.array([address_of(function, row_type, params_type) for function in self._filters], np.int64)
        return self[dtype]


def _float32_is_exact_enough(settings: Settings) -> bool:
    """typical-p ranks tokens by tiny differences, and an extreme temperature overflows float32."""
    ordinary_temperature = settings.temperature == 0 or 1e-20 < settings.temperature < 1e20
    return ordinary_temperature and settings.typical_p is None
