"""`Sampler`, which is its settings and nothing else, and `Run`, which follows one sequence."""

import dataclasses
import math
from collections.abc import Mapping
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cuaderno.errors import InputError
from cuaderno.sampling.batches import Batch, is_batch
from cuaderno.sampling.history import History
from cuaderno.sampling.inputs import Floats, refuse_id
from cuaderno.sampling.masks import allows_one_token
from cuaderno.sampling.rng import as_generator, rng_or_seed, seeded
from cuaderno.sampling.settings import DEFAULTS, Settings
from cuaderno.sampling.steps import Step

if TYPE_CHECKING:
    from cuaderno.sampling.chain import Chain


class Sampler(Settings):
    """Chooses a token from logits. With no settings it is pure sampling; a filter is off unless given.

    Logits are one row, (V,), a batch, (B, V), or a model's `Prediction`. Every method also takes `history`, the
    token ids so far; `allowed`, the ids that may be drawn or a bool mask; `bitmask`, the same packed into int32s;
    and `ids`, each column's token id.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if type(self) is not Sampler:
            self._refuse_ignored_overrides()

    def sample(
        self,
        logits: Any,
        rng: Any = None,
        size: int | None = None,
        *,
        history: Any = None,
        allowed: Any = None,
        bitmask: Any = None,
        ids: Any = None,
    ) -> Any:
        """An id for a row, an array of `size` ids if asked, or an array with an id for each row of a batch."""
        chain = self._stateless_chain
        if history is None and allowed is None and ids is None and size is None:
            drawn = chain.draw_if_ready(logits, bitmask, rng)
            if drawn is not None:
                return drawn

        if is_batch(logits):
            if size is not None:
                raise InputError("size is for one row of logits; a batch gives one id per row")
            return Batch(chain, logits, history, allowed, bitmask, ids).sample(rng)

        row = chain.prepare(logits, history, allowed, bitmask, ids)
        if size is None:
            apply_xtc, uniform = chain.randomness.for_token(as_generator(rng))
            token, _ = chain.draw(row, apply_xtc, uniform)
            return token
        if not isinstance(size, Integral) or size < 0:
            raise InputError(f"size must be a whole number, 0 or more; got {size!r}")
        return chain.draw_many(row, *chain.randomness.for_tokens(as_generator(rng), size))

    def step(
        self,
        logits: Any,
        rng: Any = None,
        *,
        history: Any = None,
        allowed: Any = None,
        bitmask: Any = None,
        ids: Any = None,
        alternatives: int = 5,
    ) -> Any:
        """The same draw as `sample`, as a `Step`; for a batch, a list of them."""
        chain = self._stateless_chain
        if is_batch(logits):
            return Batch(chain, logits, history, allowed, bitmask, ids).steps(rng, alternatives)
        row = chain.prepare(logits, history, allowed, bitmask, ids)
        apply_xtc, uniform = chain.randomness.for_token(as_generator(rng))
        return chain.step(row, apply_xtc, uniform, alternatives)

    def distribution(
        self, logits: Any, *, history: Any = None, allowed: Any = None, bitmask: Any = None, ids: Any = None
    ) -> Floats:
        """What `sample` draws from: float64, shaped like the logits."""
        chain = self._stateless_chain
        if is_batch(logits):
            return Batch(chain, logits, history, allowed, bitmask, ids).distributions()
        return chain.distribution(chain.prepare(logits, history, allowed, bitmask, ids))

    def trace(
        self, logits: Any, *, history: Any = None, allowed: Any = None, bitmask: Any = None, ids: Any = None
    ) -> dict[str, Floats]:
        """The model's distribution, under "model", and then the one after each stage that is on."""
        chain = self._stateless_chain
        if is_batch(logits):
            return Batch(chain, logits, history, allowed, bitmask, ids).traces(_mask_name(bitmask))
        return chain.trace(chain.prepare(logits, history, allowed, bitmask, ids), _mask_name(bitmask))

    def start(self, rng: Any = None, *, seed: Any = None, history: Any = ()) -> "Run":
        """Begins one sequence, from a seed or a generator."""
        return Run(self, seeded(rng_or_seed(rng, seed)), history)

    def _refuse_ignored_overrides(self) -> None:
        """A draw is one compiled call, which would pass over a subclass's methods and class attributes."""
        subclass = type(self)
        for method in ("sample", "step", "distribution", "trace"):
            if getattr(subclass, method) is not getattr(Sampler, method):
                raise InputError(
                    f"{subclass.__name__} overrides {method}, which generation and the other methods never call; "
                    "write f(logits, history) -> logits, and pass Sampler(filters=[f])"
                )
        for field in dataclasses.fields(self):
            if field.name in DEFAULTS and getattr(subclass, field.name, field.default) != field.default:
                raise InputError(
                    f"{subclass.__name__} sets {field.name} as a class attribute, which has no effect; "
                    f"pass Sampler({field.name}=...)"
                )

    @cached_property
    def _chain(self) -> "Chain":
        from cuaderno.sampling.chain import Chain  # Numba loads here, at the first draw

        return Chain(self)

    @cached_property
    def _stateless_chain(self) -> "Chain":
        if self.mirostat_tau is not None:
            raise InputError("mirostat_tau adapts along a sequence: use run = sampler.start(seed), then run.step")
        return self._chain

    def __getstate__(self) -> dict[str, Any]:
        """Only the settings are pickled: a chain holds addresses that are valid in this process alone."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}


def _mask_name(bitmask: Any) -> str:
    return "allowed" if bitmask is None else "constraint"


class Checkpoint(NamedTuple):
    """Where a `Run` stood."""

    rng_state: Mapping[str, Any]
    mu: float
    history_length: int


class Run:
    """One sequence. It owns its generator, its history and Mirostat's `mu`; each draw joins the history.

    A token that a mask forced was no choice, so Mirostat learns nothing from it.
    """

    def __init__(self, sampler: Sampler, rng: np.random.Generator, history: Any) -> None:
        self.sampler = sampler
        self.rng = rng
        self.mu = 2 * (sampler.mirostat_tau or 0.0)
        self._history = History(() if history is None else history)

    @property
    def history(self) -> list[int]:
        tokens: list[int] = self._history.tokens.tolist()
        return tokens

    def sample(self, logits: Any, *, allowed: Any = None, bitmask: Any = None, ids: Any = None) -> int:
        chain = self.sampler._chain
        row = chain.prepare(logits, self._history, allowed, bitmask, ids)
        apply_xtc, uniform = chain.randomness.for_token(self.rng)
        token, probability = chain.draw(row, apply_xtc, uniform, self.mu)
        is_forced = self.sampler.mirostat_tau is not None and allows_one_token(row.bitmask, len(row.raw))
        self.accept(token, None if is_forced else probability)
        return token

    def step(
        self, logits: Any, *, allowed: Any = None, bitmask: Any = None, ids: Any = None, alternatives: int = 5
    ) -> Step:
        chain = self.sampler._chain
        row = chain.prepare(logits, self._history, allowed, bitmask, ids)
        apply_xtc, uniform = chain.randomness.for_token(self.rng)
        step = chain.step(row, apply_xtc, uniform, alternatives, self.mu)
        self.accept(step.token, None if step.forced else step.probability)
        return step

    def distribution(self, logits: Any, *, allowed: Any = None, bitmask: Any = None, ids: Any = None) -> Floats:
        """What the next draw would come from. It moves nothing on."""
        chain = self.sampler._chain
        return chain.distribution(chain.prepare(logits, self._history, allowed, bitmask, ids), self.mu)

    def trace(self, logits: Any, *, allowed: Any = None, bitmask: Any = None, ids: Any = None) -> dict[str, Floats]:
        chain = self.sampler._chain
        return chain.trace(chain.prepare(logits, self._history, allowed, bitmask, ids), _mask_name(bitmask), self.mu)

    def accept(self, token: int, probability: float | None = None) -> None:
        """Adds a token that was chosen elsewhere. Mirostat learns from it only if it has a `probability`."""
        if not hasattr(token, "__index__"):
            raise InputError(f"a token id is a whole number; got {token!r}")
        token = int(token)
        if token < 0:
            refuse_id("history", token, None)
        self._history.append(token)
        target_surprise = self.sampler.mirostat_tau
        if probability and target_surprise is not None:
            surprise = -math.log2(probability)
            self.mu -= self.sampler.value("mirostat_eta") * (surprise - target_surprise)

    def replay(self, token: int, probability: float | None = None) -> None:
        """Like `accept`, but it also uses up the token's random numbers, as if it had been drawn here."""
        self.sampler._chain.randomness.for_token(self.rng)
        self.accept(token, probability)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.rng.bit_generator.state, self.mu, len(self._history))

    def rewind(self, checkpoint: Checkpoint) -> None:
        """Undoes every token since `checkpoint`."""
        self.rng.bit_generator.state = checkpoint.rng_state
        self.mu = checkpoint.mu
        self._history.truncate(checkpoint.history_length)
