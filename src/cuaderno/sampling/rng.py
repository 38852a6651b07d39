"""Where the uniforms come from: one per draw, after XTC's coin if that is on."""

import os
import secrets
from typing import Any

import numpy as np

from cuaderno.errors import InputError
from cuaderno.sampling.inputs import Floats

_unseeded = np.random.default_rng()


def _reseed() -> None:
    global _unseeded
    _unseeded = np.random.default_rng()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reseed)


def generator(rng: Any) -> np.random.Generator:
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
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(f"a seed must be a whole number, 0 or more, or a numpy Generator; got {rng!r}") from None


def chosen_seed(seed: int | None) -> int:
    """The seed given, or a new one that is short enough to type again."""
    return secrets.randbelow(10**6) if seed is None else seed


def one_generator_each(rng: Any, count: int) -> list[np.random.Generator]:
    """The first is `rng`'s own and the rest are its children, so the i-th is the same whatever `count` is."""
    first = seeded(rng)
    return [first, *first.spawn(count - 1)] if count > 1 else [first]


def coins_and_uniforms(rng: Any, draws: int, xtc: bool) -> tuple[Floats, Floats]:
    """From one generator in turn, or from one generator per draw."""
    width = 2 if xtc else 1
    if isinstance(rng, list | tuple | np.ndarray):
        if len(rng) != draws:
            raise InputError(f"rng needs one generator per row ({draws}); got {len(rng)}")
        table = np.array([[one.random() for _ in range(width)] for one in [generator(one) for one in rng]])
    else:
        table = generator(rng).random((draws, width))
    return table[:, 0].copy(), table[:, -1].copy()
