"""Naming the samplers to compare."""

from collections.abc import Iterable, Mapping

from cuaderno.errors import InputError
from cuaderno.language import say
from cuaderno.sampling.sampler import Sampler

Strategies = Mapping[str, Sampler] | Iterable[Sampler] | None


def named(strategies: Strategies, whole_texts: bool = False) -> dict[str, Sampler]:
    """With none given, the lesson's four: greedy, top-k, top-p and pure sampling."""
    if strategies is None:
        strategies = [Sampler(temperature=0), Sampler(top_k=40 if whole_texts else 2), Sampler(top_p=0.9), Sampler()]
    samplers = list(strategies.values() if isinstance(strategies, Mapping) else strategies)
    if not samplers or not all(isinstance(sampler, Sampler) for sampler in samplers):
        raise InputError(f"strategies must be one or more Samplers, in a list or by name; got {strategies!r}")
    if isinstance(strategies, Mapping):
        return dict(strategies)
    names = [name_of(sampler) for sampler in samplers]
    return {name + "′" * names[:i].count(name): samplers[i] for i, name in enumerate(names)}


def name_of(sampler: Sampler) -> str:
    settings = sampler.to_dict()
    if settings == {"temperature": 0}:
        return "greedy"
    return ", ".join(f"{name}={value}" for name, value in settings.items()) or "pure"


def shown(name: str, lang: str | None) -> str:
    return say(f"lab.{name}", lang) if name in ("greedy", "pure") else name
