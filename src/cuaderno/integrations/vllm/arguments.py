"""A sampler and its seed as a request's extra arguments.

vLLM's server takes only flat values there, so each setting has a key of its own: `cuaderno_top_p`, `cuaderno_seed`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from cuaderno.errors import InputError
from cuaderno.sampling.notation import parse_setting, written
from cuaderno.sampling.sampler import Sampler
from cuaderno.sampling.settings import CONTROLS

PREFIX = "cuaderno_"
_SEED, _SPAWN_KEY, _PRESET = "seed", "spawn_key", "preset"
_MOST_NUMBERS = 16  # in a seed or a spawn key
_WORD = 2**32


@dataclass(frozen=True)
class Arguments:
    sampler: Sampler
    seed: tuple[int, ...] | None = None  # as 32-bit words, since vLLM carries no number over 64 bits
    spawn_key: tuple[int, ...] = ()  # which of the seed's descendants, as in NumPy's SeedSequence

    @classmethod
    def of(cls, sampler: Sampler, seed: Any) -> "Arguments":
        if not isinstance(sampler, Sampler):
            raise InputError(f"sampler must be a Sampler; got {sampler!r}")
        if sampler.filters:
            raise InputError("a filter of your own is code, which a request to vLLM cannot carry")
        if isinstance(seed, np.random.SeedSequence):
            return cls(sampler, _words(_SEED, seed.entropy), _words(_SPAWN_KEY, seed.spawn_key))
        return cls(sampler, None if seed is None else _words(_SEED, seed))

    @staticmethod
    def are_in(extra_args: Mapping[str, Any] | None) -> bool:
        return any(key.startswith(PREFIX) for key in extra_args or ())

    @classmethod
    def read(cls, extra_args: Mapping[str, Any] | None) -> "Arguments | None":
        """None for a request that has no argument of ours."""
        given = {key.removeprefix(PREFIX): value for key, value in (extra_args or {}).items() if key.startswith(PREFIX)}
        if not given:
            return None
        seed, spawn_key, preset = given.pop(_SEED, None), given.pop(_SPAWN_KEY, ()), given.pop(_PRESET, None)
        settings = {name: _setting(name, value) for name, value in given.items()}
        sampler = Sampler(**settings) if preset is None else Sampler.preset(str(preset), **settings)
        return cls(sampler, None if seed is None else _words(_SEED, seed), _words(_SPAWN_KEY, spawn_key))

    def written(self) -> dict[str, Any]:
        given: dict[str, Any] = {"temperature": self.sampler.temperature}  # so that pure sampling has a key too
        for name, value in self.sampler.described().items():
            if CONTROLS[name].is_numeric:
                given[name] = value
            elif value:
                given[name] = written(value)
        if self.seed is not None:
            given[_SEED] = self.seed[0] if len(self.seed) == 1 else list(self.seed)
        if self.spawn_key:
            given[_SPAWN_KEY] = list(self.spawn_key)
        return {PREFIX + name: value for name, value in given.items()}


def _setting(name: str, value: Any) -> Any:
    """A text is read as the command reads its flag."""
    if name not in CONTROLS:
        raise InputError(f"{PREFIX}{name} is not one of the sampler's settings")
    return parse_setting(name, value, PREFIX + name) if isinstance(value, str) else value


def _words(name: str, given: Any) -> tuple[int, ...]:
    """A number or a list of them, cut up as NumPy does it. So the words make the same seed."""
    numbers = given if isinstance(given, list | tuple) else [given]
    if len(numbers) > _MOST_NUMBERS or not all(map(_is_whole, numbers)):
        raise InputError(
            f"for vLLM, {name} must be a whole number, 0 or more, or a short list of them; got {given!r:.80}"
        )
    words = []
    for number in map(int, numbers):
        words.append(number % _WORD)
        while number := number // _WORD:
            words.append(number % _WORD)
    return tuple(words)


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 0
