"""One sampler's settings, made ready for the kernels and applied to one row at a time."""

from operator import attrgetter
from typing import Any, NamedTuple

import numba
import numpy as np

from cuaderno.errors import InputError
from cuaderno.sampling import filters
from cuaderno.sampling.history import History
from cuaderno.sampling.inputs import Floats, Integers, as_array, as_ids, refuse, refuse_id
from cuaderno.sampling.kernels import drawing
from cuaderno.sampling.kernels.compiling import address_of
from cuaderno.sampling.kernels.input_checks import first_repeated_or_negative, widen_halves
from cuaderno.sampling.kernels.rows import Row
from cuaderno.sampling.penalties import Penalties
from cuaderno.sampling.settings import DIALS, Knobs, Settings
from cuaderno.sampling.steps import Alternative, Step

_FLOAT16, _FLOAT32, _FLOAT64 = np.dtype(np.float16), np.dtype(np.float32), np.dtype(np.float64)
_NO_HISTORY = np.empty(0, np.int64)
_MODEL_PROBABILITY = attrgetter("model_probability")


class _Addresses(dict[np.dtype[Any], Integers]):
    """Where the compiled stages are, for each type of logits. A stage compiles when it is first needed."""

    def __init__(self, stages: tuple[str, ...]) -> None:
        self._stages = stages

    def __missing__(self, dtype: np.dtype[Any]) -> Integers:
        logits = np.empty(0, dtype)
        signature = (
            numba.typeof(Row(logits, _NO_HISTORY, logits, 0.0, 0.0)),
            numba.typeof(Knobs(*[0.0] * len(Knobs._fields))),
        )
        self[dtype] = np.array([address_of(getattr(filters, name), *signature) for name in self._stages], np.int64)
        return self[dtype]


class Engine:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.addresses = _Addresses(settings.stages)
        self.dials = np.array([settings.value(name) or 0 for name in DIALS], np.float64)
        self._penalties = Penalties(settings)
        self._needs_history = settings.reads_history
        # float32 cannot hold typical's ranking exactly enough, nor a huge or tiny scale.
        extreme = settings.temperature and not 1e-20 < settings.temperature < 1e20
        self._narrowest = _FLOAT64 if settings.typical_p is not None or extreme else _FLOAT32
        self._plain = () if self._penalties.any or self._needs_history else (self._narrowest, _FLOAT64)

    def is_plain(self, logits: Any, dimensions: int) -> bool:
        """Whether the kernels can take `logits` with no conversion and no edit."""
        plain = type(logits) is np.ndarray and logits.dtype in self._plain
        return plain and logits.ndim == dimensions and logits.flags.carray

    def draw_plain(self, logits: Floats, coin: float, uniform: float) -> int:
        """Preparing a row takes a microsecond, which is a tenth of a top-k draw. A plain one skips it."""
        column = drawing.draw(logits, self.addresses[logits.dtype], self.dials, coin, 0.0, uniform)[0]
        return column if column >= 0 else refuse(self.row(logits), None, None)

    def row(self, logits: Any) -> Floats:
        """One row in a form that the kernels read. It may be the caller's own array, so it is never written."""
        if not self.is_plain(logits, 1):
            logits = as_array(logits, "logits")
            if logits.dtype == _FLOAT16 and logits.ndim == 1:
                logits = widen_halves(np.require(logits, requirements=["C", "A", "W"]).view(np.uint16))
            dtype = self._narrowest if logits.dtype == _FLOAT32 else _FLOAT64
            if logits.dtype != dtype or not logits.flags.carray:
                logits = np.array(logits, dtype, order="C")
        if logits.ndim != 1 or not len(logits):
            raise InputError(f"logits must be a row of at least one value, or a batch of rows; got {logits.shape}")
        return logits  # type: ignore[no-any-return]

    def prepare(self, logits: Any, history: Any, allowed: Any, ids: Any) -> "Prepared":
        """Checks a row and its companions, and applies the penalties to a copy."""
        raw = self.row(logits)
        ids = None if ids is None else _column_ids(ids, len(raw))
        tokens = self._history(history, len(raw) if ids is None else None)
        edited = raw
        if self._penalties.any or allowed is not None:
            masks = allowed is not None or self.settings.no_repeat_ngram
            if masks and not drawing.highest(raw) < np.inf:  # a NaN outlives any other edit, and is found later
                refuse(raw, ids, None)
            # An edited logit rounded to float32 would be off by more than a low temperature can hide.
            edited = raw.astype(_FLOAT64 if self._penalties.change_values else raw.dtype)
            for _ in self._penalties.apply(edited, tokens, allowed, ids):
                pass
        return Prepared(raw, edited, tokens, allowed, ids, None)

    def _history(self, history: Any, vocabulary: int | None) -> Integers:
        if history is None:
            if self._needs_history:
                raise InputError(f"{self._needs_history} needs history=, the token ids so far; () is valid")
            return _NO_HISTORY
        if not isinstance(history, History):
            return as_ids(history, "history", vocabulary)
        if vocabulary and history.largest >= vocabulary:
            refuse_id("history", history.largest, vocabulary)
        return history.tokens

    def draw(self, row: "Prepared", coin: float, mu: float, uniform: float) -> tuple[int, float]:
        """The id drawn and its probability."""
        logits, ids = row.logits, row.ids
        column, probability = drawing.draw(logits, self.addresses[logits.dtype], self.dials, coin, mu, uniform)
        if column < 0:
            refuse(logits, ids, row.index)
        return column if ids is None else int(ids[column]), probability

    def draw_many(self, row: "Prepared", coins: Floats, uniforms: Floats) -> Integers:
        logits, stages = row.logits, self.addresses[row.logits.dtype]
        if not np.isfinite(drawing.highest(logits)):
            refuse(logits, row.ids, row.index)
        columns = np.empty(len(uniforms), np.int64)
        heads = coins < (self.settings.xtc_probability or 0)
        for coin, draws in ((0.0, heads), (1.0, ~heads)):
            if draws.any():
                columns[draws] = drawing.draw_many(logits, stages, self.dials, coin, uniforms[draws])
        return columns if row.ids is None else row.ids[columns]

    def step(self, row: "Prepared", coin: float, mu: float, uniform: float, alternatives: int) -> Step:
        raw, logits, _, _, ids, index = row
        if not isinstance(alternatives, int | np.integer) or alternatives < 0:
            raise InputError(f"alternatives must be a whole number, 0 or more; got {alternatives!r}")
        stages = self.addresses[logits.dtype]
        table = np.empty(3 * (1 + min(alternatives, len(raw))))
        filled, kept, kept_mass, entropy, model_entropy = drawing.describe(
            raw.astype(logits.dtype, copy=False),
            logits,
            logits is not raw,
            stages,
            self.dials,
            coin,
            mu,
            uniform,
            table,
        )
        if not kept:
            refuse(logits, ids, index)
        cells = table.tolist()[:filled]
        tokens = map(int, cells[::3]) if ids is None else map(ids.item, map(int, cells[::3]))
        drawn, *likeliest = map(Alternative, tokens, cells[1::3], cells[2::3])
        likeliest.sort(key=_MODEL_PROBABILITY, reverse=True)
        return Step(
            drawn.token, drawn.probability, drawn.model_probability, entropy, model_entropy, kept, kept_mass, likeliest
        )

    def distribution(self, row: "Prepared", mu: float, stages: int | None = None) -> Floats:
        """After the first `stages` stages, or after all. With XTC, the mixture over its coin."""
        logits, addresses = row.logits, self.addresses[row.logits.dtype][:stages]
        chance = self.settings.xtc_probability or 0.0
        result = np.zeros(len(logits))
        for coin, share in ((0.0, chance), (1.0, 1 - chance)):
            if share:
                kept, columns, top, scale = drawing.survivors(logits, addresses, self.dials, coin, mu)
                if not np.isfinite(top):
                    refuse(logits, row.ids, row.index)
                with np.errstate(over="ignore", under="ignore"):
                    weights = np.exp(np.subtract(kept, top, dtype=np.float64) * scale)
                    result[columns if len(columns) else slice(None)] += weights / (weights.sum() / share)
        return result

    def trace(self, row: "Prepared", mu: float) -> dict[str, Floats]:
        scratch = row._replace(logits=row.raw.astype(row.logits.dtype))
        trace = {"model": self.distribution(scratch, mu, 0)}
        for name in self._penalties.apply(scratch.logits, row.history, row.allowed, row.ids):
            trace[name] = self.distribution(scratch, mu, 0)
        for done, name in enumerate(self.settings.stages, start=1):
            trace[name] = self.distribution(row, mu, done)
        return trace


class Prepared(NamedTuple):
    raw: Floats
    logits: Floats  # after the penalties; `raw` itself if there are none
    history: Integers
    allowed: Any
    ids: Integers | None
    index: int | None  # type: ignore[assignment]  # the row's place in its batch


def _column_ids(ids: Any, columns: int) -> Integers:
    ready = type(ids) is np.ndarray and ids.dtype == np.int64 and ids.ndim == 1 and ids.flags.carray
    checked: Integers = ids if ready else as_ids(ids, "ids")
    if len(checked) != columns:
        raise InputError(f"ids needs one id per logit ({columns}); got {len(checked)}")
    if (column := first_repeated_or_negative(checked)) >= 0:
        raise InputError(f"ids must be distinct and not negative; got {checked[column]} at column {column}")
    return checked
