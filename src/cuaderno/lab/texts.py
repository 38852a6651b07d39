"""Strategies side by side over whole texts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cuaderno.generation import Generation, generate
from cuaderno.generation.loop import DEFAULT_MAX_TOKENS
from cuaderno.generation.results import mean, perplexity_of, surprise_of
from cuaderno.lab.strategies import Strategies, named, shown
from cuaderno.language import say
from cuaderno.language.tables import Table, Tabular
from cuaderno.models import Model
from cuaderno.sampling.rng import seeded
from cuaderno.sampling.sampler import Sampler

_MEASURES = ("mean_entropy", "perplexity", "repetition", "distinct_ngrams")


@dataclass
class Texts:
    name: str
    sampler: Sampler
    generations: list[Generation]

    @property
    def mean_entropy(self) -> float:
        return mean(step.entropy for text in self.generations for step in text.steps)

    @property
    def perplexity(self) -> float:
        return perplexity_of(surprise_of(step.model_probability) for text in self.generations for step in text.steps)

    @property
    def repetition(self) -> float:
        """The share of runs of four tokens that came earlier in the same text."""
        runs = self._runs(4)
        return sum(len(own) - len(set(own)) for own in runs) / (sum(map(len, runs)) or 1)

    @property
    def distinct_ngrams(self) -> float:
        """The share of pairs of tokens that are distinct, over all the texts."""
        pairs = [pair for own in self._runs(2) for pair in own]
        return len(set(pairs)) / len(pairs) if pairs else 1.0

    def _runs(self, length: int) -> list[list[tuple[int, ...]]]:
        texts = ([step.token for step in text.steps] for text in self.generations)
        return [[tuple(tokens[at : at + length]) for at in range(len(tokens) - length + 1)] for tokens in texts]


def compare_texts(
    model: Model,
    prompt: str = "",
    strategies: Strategies = None,
    *,
    n: int = 3,
    rng: Any = None,
    max_tokens: int = DEFAULT_MAX_TOKENS,
    chat: bool = False,
    progress: Callable[[str, int, int], None] | None = None,
) -> "TextComparison":
    """`n` texts with each strategy. Every strategy gets the same uniforms, so only the settings differ."""
    seed = rng if isinstance(rng, int) else int(seeded(rng).integers(2**32))
    samplers, results = named(strategies, whole_texts=True), []
    for done, (name, sampler) in enumerate(samplers.items()):
        if progress:
            progress(name, done, len(samplers))
        results.append(Texts(name, sampler, generate(model, prompt, sampler, n, seed, max_tokens, chat=chat)))
    return TextComparison(results)


@dataclass(repr=False)
class TextComparison(Tabular):
    strategies: list[Texts]

    def table(self, lang: str | None = None) -> Table:
        rows = [
            [
                shown(s.name, lang),
                f"{s.mean_entropy:.2f}",
                f"{s.perplexity:.1f}",
                f"{s.repetition:.0%}",
                f"{s.distinct_ngrams:.0%}",
            ]
            for s in self.strategies
        ]
        return Table([say(f"lab.{name}", lang) for name in ("strategy", *_MEASURES)], rows)

    def to_frame(self) -> Any:
        import pandas

        rows = {s.name: [*(getattr(s, name) for name in _MEASURES), s.generations[0].text] for s in self.strategies}
        return pandas.DataFrame.from_dict(rows, orient="index", columns=[*_MEASURES, "first_text"])

    def to_dict(self) -> dict[str, Any]:
        strategies = [
            {"name": s.name, "settings": s.sampler.to_dict(), "texts": [text.text for text in s.generations]}
            | {name: getattr(s, name) for name in _MEASURES}
            for s in self.strategies
        ]
        return {"strategies": strategies}

    def plot(self, ax: Any = None, lang: str | None = None, strategy: int = 0) -> Any:
        """The entropy along one strategy's first text."""
        chosen = self.strategies[strategy]
        ax = chosen.generations[0].plot(ax, lang)
        ax.set_title(shown(chosen.name, lang), loc="left", fontweight="bold", parse_math=False)
        return ax
