"""Where the random numbers come from, and how many each token takes."""

import copy
import os
import secrets
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuaderno.errors import InputError
from cuaderno.sampling.inputs import Floats

Bools = NDArray[np.bool_]

_unseeded = np.random.default_rng()


def _reseed() -> None:
    global _unseeded
    _unseeded = np.random.default_rng()


# A forked worker would otherwise draw the same numbers as its parent.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reseed)


class Randomness:
    """What a token takes from the rng: XTC's coin if XTC is on, then one uniform. Only this class knows that.

    The count never depends on the logits, so a seed's i-th token always gets the same numbers.
    """

    def __init__(self, xtc_probability: float | None) -> None:
        self._xtc_probability = xtc_probability

    def for_token(self, rng: np.random.Generator) -> tuple[bool, float]:
        """Whether XTC applies to this token, and the uniform that draws it."""
        if self._xtc_probability is None:
            return False, rng.random()
        apply_xtc = rng.random() < self._xtc_probability
        return apply_xtc, rng.random()

    def for_tokens(self, rng: Any, count: int) -> tuple[Bools, Floats]:
        """`for_token`, `count` times: from one generator in turn, or from a list with one for each."""
        if isinstance(rng, list | tuple | np.ndarray):
            if len(rng) != count:
                raise InputError(f"rng needs one generator per row ({count}); got {len(rng)}")
            generators = [as_generator(one) for one in rng]
            apply_xtc, uniforms = zip(*map(self.for_token, generators), strict=True)
            return np.array(apply_xtc), np.array(uniforms)
        if self._xtc_probability is None:
            return np.zeros(count, bool), as_generator(rng).random(count)
        pairs = as_generator(rng).random((count, 2))
        return pairs[:, 0] < self._xtc_probability, pairs[:, 1].copy()

    def xtc_outcomes(self) -> list[tuple[bool, float]]:
        """Each way that the coin can fall, with its probability."""
        probability = self._xtc_probability or 0.0
        outcomes = [(True, probability), (False, 1 - probability)]
        return [(apply_xtc, share) for apply_xtc, share in outcomes if share > 0]


def as_generator(rng: Any) -> np.random.Generator:
    """The generator for a single draw, which a seed cannot be."""
    if isinstance(rng, np.random.Generator):
        return rng
    if rng is None:
        return _unseeded
    raise InputError(
        f"rng must be None or a numpy Generator; got {rng!r}. A seed here would reuse one uniform for every "
        "token: give it to start(seed), or make one np.random.default_rng(seed) and pass that each time"
    )


def seeded(rng: Any) -> np.random.Generator:
    """A generator for a whole sequence, from a seed, a generator or None."""
    if isinstance(rng, np.random.SeedSequence):
        rng = copy.deepcopy(rng)  # spawning changes it, and the same seed must give the same texts again
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(f"a seed must be a whole number, 0 or more, or a numpy Generator; got {rng!r}") from None


def rng_or_seed(rng: Any, seed: Any) -> Any:
    """Wherever a seed is meant, `seed=` is another name for `rng=`."""
    if rng is not None and seed is not None:
        raise InputError("rng and seed are two names for one argument; give one of them")
    return rng if seed is None else seed


def chosen_seed(seed: int | None) -> int:
    """The seed given, or a new one that is short enough to type again."""
    return secrets.randbelow(10**6) if seed is None else seed


def one_generator_each(first: np.random.Generator, count: int) -> Iterator[np.random.Generator]:
    """`first` and then its children, so that the i-th is the same whatever `count` is."""
    return chain([first], child_generators(first, count - 1))


def descendant_seed(seed: int | Sequence[int] | np.random.SeedSequence, *path: int) -> np.random.SeedSequence:
    """The seed of child `path[0]`'s child `path[1]`, and so on, without spawning those before it."""
    if isinstance(seed, np.random.SeedSequence):
        return np.random.SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, *path))
    return np.random.SeedSequence(seed, spawn_key=path)


def seed_of_sample(seed: np.random.SeedSequence, sample: int) -> np.random.SeedSequence:
    """The seed of that one of `one_generator_each`."""
    return descendant_seed(seed, sample - 1) if sample else seed


def child_generators(parent: np.random.Generator, count: int) -> Iterator[np.random.Generator]:
    """Independent of one another, and made as they are asked for."""
    if count > 0 and parent.bit_generator.seed_seq is None:
        raise InputError("a legacy RandomState cannot seed several texts; give a seed, or np.random.default_rng(seed)")
    return (parent.spawn(1)[0] for _ in range(count))
