"""Naming the samplers to compare."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from cuaderno.errors import InputError
from cuaderno.language import say
from cuaderno.sampling.rng import seeded
from cuaderno.sampling.sampler import Sampler
from cuaderno.sampling.settings import NAMED_STRATEGIES

Strategies = Mapping[str, Sampler] | Iterable[Sampler | str] | Sampler | None
_SEEDS = 2**32  # how many there are to draw from


def named(strategies: Strategies, whole_texts: bool = False) -> dict[str, Sampler]:
    """The samplers by name. With none given, the lesson's four."""
    if strategies is None:
        strategies = _default_strategies(whole_texts)
    if not isinstance(strategies, Iterable):
        strategies = [strategies]
    if not isinstance(strategies, Mapping):
        strategies = list(strategies)
        if all(isinstance(name, str) and name in NAMED_STRATEGIES for name in strategies):
            strategies = {str(name): Sampler(**NAMED_STRATEGIES[str(name)]) for name in strategies}
    samplers: list[Any] = list(strategies.values() if isinstance(strategies, Mapping) else strategies)
    if not samplers or not all(isinstance(sampler, Sampler) for sampler in samplers):
        raise InputError(f"strategies must be one or more Samplers, in a list or by name; got {strategies!r}")
    if isinstance(strategies, Mapping):
        return dict(strategies)

    by_name: dict[str, Sampler] = {}
    for sampler in samplers:
        name = name_of(sampler)
        while name in by_name:  # the same sampler twice shows how two sets of draws differ
            name += "′"
        by_name[name] = sampler
    return by_name


def _default_strategies(whole_texts: bool) -> list[Sampler]:
    """Greedy, top-k, top-p and pure sampling."""
    top_k = 40 if whole_texts else 2  # the usual k for a whole vocabulary, or the lesson's for its five words
    return [Sampler(temperature=0), Sampler(top_k=top_k), Sampler(top_p=0.9), Sampler()]


def shared_seed(rng: Any) -> int:
    """A seed that every strategy can start from, so that all get the same uniforms."""
    generator = seeded(rng)
    return int(rng) if isinstance(rng, Integral) else int(generator.integers(_SEEDS))


def name_of(sampler: Sampler) -> str:
    """Its settings, such as top_k=2, unless it is greedy or pure sampling."""
    settings = sampler.described()
    if settings == {"temperature": 0}:
        return "greedy"
    if not settings:
        return "pure"
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def shown(name: str, lang: str | None) -> str:
    """A strategy's name in the reader's language."""
    return say(f"lab.{name}", lang) if name in ("greedy", "pure") else name
