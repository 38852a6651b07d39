"""`Sampler`, which is its settings and nothing else, and `Run`, which follows one sequence."""

import math
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from cuaderno.errors import InputError
from cuaderno.sampling.batches import Batch, is_batch
from cuaderno.sampling.history import History
from cuaderno.sampling.inputs import Floats, refuse_id
from cuaderno.sampling.rng import coins_and_uniforms, generator, seeded
from cuaderno.sampling.settings import Settings
from cuaderno.sampling.steps import Step

if TYPE_CHECKING:
    from cuaderno.sampling.engine import Engine, Prepared


class Sampler(Settings):
    """Chooses a token from logits. With no settings it is pure sampling; a filter is off unless given.

    Logits are one row, (V,), or a batch, (B, V). Every method also takes `history`, the token ids so far;
    `allowed`, the ids that may be drawn or a bool mask; and `ids`, each column's token id.
    """

    def sample(
        self,
        logits: Any,
        rng: Any = None,
        size: int | None = None,
        *,
        history: Any = None,
        allowed: Any = None,
        ids: Any = None,
    ) -> Any:
        """An id for a row, an array of `size` ids if asked, or an array with an id for each row of a batch."""
        engine, xtc = self._stateless_engine, self.xtc_probability is not None
        if history is allowed is ids is size is None and engine.is_plain(logits, 1):
            rng = generator(rng)
            return engine.draw_plain(logits, rng.random() if xtc else 1.0, rng.random())
        if is_batch(logits):
            if size is not None:
                raise InputError("size is for one row of logits; a batch gives one id per row")
            batch = Batch(engine, logits, history, allowed, ids)
            return batch.draw(*coins_and_uniforms(rng, len(batch), xtc))
        row, rng = engine.prepare(logits, history, allowed, ids), generator(rng)
        if size is None:
            return engine.draw(row, rng.random() if xtc else 1.0, 0.0, rng.random())[0]
        if not isinstance(size, Integral) or size < 0:
            raise InputError(f"size must be a whole number, 0 or more; got {size!r}")
        return engine.draw_many(row, *coins_and_uniforms(rng, size, xtc))

    def step(
        self,
        logits: Any,
        rng: Any = None,
        *,
        history: Any = None,
        allowed: Any = None,
        ids: Any = None,
        alternatives: int = 5,
    ) -> Any:
        """The same draw as `sample`, as a `Step`; for a batch, a list of them."""
        engine, xtc = self._stateless_engine, self.xtc_probability is not None
        if is_batch(logits):
            batch = Batch(engine, logits, history, allowed, ids)
            coins, uniforms = coins_and_uniforms(rng, len(batch), xtc)
            return batch.map(lambda row, i: engine.step(row, coins[i], 0.0, uniforms[i], alternatives))
        row, rng = engine.prepare(logits, history, allowed, ids), generator(rng)
        return engine.step(row, rng.random() if xtc else 1.0, 0.0, rng.random(), alternatives)

    def distribution(self, logits: Any, *, history: Any = None, allowed: Any = None, ids: Any = None) -> Floats:
        """What `sample` draws from: float64, shaped like the logits."""
        engine = self._stateless_engine
        if is_batch(logits):
            return np.stack(
                Batch(engine, logits, history, allowed, ids).map(lambda row, _: engine.distribution(row, 0.0))
            )
        return engine.distribution(engine.prepare(logits, history, allowed, ids), 0.0)

    def trace(self, logits: Any, *, history: Any = None, allowed: Any = None, ids: Any = None) -> dict[str, Floats]:
        """The model's distribution, under "model", and then the one after each stage that is on."""
        engine = self._stateless_engine
        if is_batch(logits):
            traces = Batch(engine, logits, history, allowed, ids).map(lambda row, _: engine.trace(row, 0.0))
            names = [name for name in traces[0] if all(name in trace for trace in traces)]
            return {name: np.stack([trace[name] for trace in traces]) for name in names}
        return engine.trace(engine.prepare(logits, history, allowed, ids), 0.0)

    def start(self, rng: Any = None, *, history: Any = ()) -> "Run":
        """Begins one sequence, from a seed or a generator."""
        return Run(self, seeded(rng), history)

    @cached_property
    def _engine(self) -> "Engine":
        from cuaderno.sampling.engine import Engine  # Numba loads here, at the first draw

        return Engine(self)

    @cached_property
    def _stateless_engine(self) -> "Engine":
        if self.mirostat_tau is not None:
            raise InputError("mirostat_tau adapts along a sequence: use run = sampler.start(seed), then run.step")
        return self._engine

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}


class Run:
    """One sequence. It owns its generator, its history and Mirostat's `mu`; each draw joins the history."""

    def __init__(self, sampler: Sampler, rng: np.random.Generator, history: Any) -> None:
        self.sampler = sampler
        self.rng = rng
        self.mu = 2 * (sampler.mirostat_tau or 0.0)
        self._history = History(() if history is None else history)

    @property
    def history(self) -> list[int]:
        return self._history.tokens.tolist()  # type: ignore[no-any-return]

    def sample(self, logits: Any, *, allowed: Any = None, ids: Any = None) -> int:
        row = self._prepare(logits, allowed, ids)
        token, probability = self.sampler._engine.draw(row, self._coin(), self.mu, self.rng.random())
        self.accept(token, probability)
        return token

    def step(self, logits: Any, *, allowed: Any = None, ids: Any = None, alternatives: int = 5) -> Step:
        row = self._prepare(logits, allowed, ids)
        step = self.sampler._engine.step(row, self._coin(), self.mu, self.rng.random(), alternatives)
        self.accept(step.token, step.probability)
        return step

    def distribution(self, logits: Any, *, allowed: Any = None, ids: Any = None) -> Floats:
        """What the next draw would come from. It moves nothing on."""
        return self.sampler._engine.distribution(self._prepare(logits, allowed, ids), self.mu)

    def trace(self, logits: Any, *, allowed: Any = None, ids: Any = None) -> dict[str, Floats]:
        return self.sampler._engine.trace(self._prepare(logits, allowed, ids), self.mu)

    def accept(self, token: int, probability: float | None = None) -> None:
        """Adds a token that was chosen elsewhere. Mirostat learns from it only if it has a `probability`."""
        if token < 0:
            refuse_id("history", token, None)
        self._history.append(token)
        if probability and (tau := self.sampler.mirostat_tau) is not None:
            self.mu -= self.sampler.value("mirostat_eta") * (-math.log2(probability) - tau)

    def _prepare(self, logits: Any, allowed: Any, ids: Any) -> "Prepared":
        return self.sampler._engine.prepare(logits, self._history, allowed, ids)

    def _coin(self) -> float:
        return 1.0 if self.sampler.xtc_probability is None else self.rng.random()
