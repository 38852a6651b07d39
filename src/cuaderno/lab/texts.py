"""Strategies side by side over whole texts."""

from dataclasses import dataclass
from typing import Any

from cuaderno.errors import import_pandas, suggests_keywords
from cuaderno.generation import DEFAULT_MAX_TOKENS, Generation, generate
from cuaderno.generation.results import mean_entropy_of, perplexity_of, surprise_of
from cuaderno.lab.strategies import Strategies, named, shared_seed, shown
from cuaderno.language import say
from cuaderno.language.progress import Progress
from cuaderno.language.tables import Table, Tabular
from cuaderno.models import Model
from cuaderno.sampling.rng import rng_or_seed
from cuaderno.sampling.sampler import Sampler


@dataclass
class Texts:
    """One strategy's texts, and measures over all of them together."""

    name: str
    sampler: Sampler
    generations: list[Generation]

    @property
    def mean_entropy(self) -> float:
        return mean_entropy_of(self.generations)

    @property
    def perplexity(self) -> float:
        return perplexity_of(surprise_of(step.model_probability) for text in self.generations for step in text.steps)

    @property
    def repetition(self) -> float:
        """The share of 4-grams that came earlier in the same text."""
        by_text = [_ngrams(text, 4) for text in self.generations]
        total = sum(len(ngrams) for ngrams in by_text)
        distinct = sum(len(set(ngrams)) for ngrams in by_text)
        return (total - distinct) / total if total else 0.0

    @property
    def distinct_ngrams(self) -> float:
        """The share of 2-grams that are distinct, over all the texts."""
        bigrams = [bigram for text in self.generations for bigram in _ngrams(text, 2)]
        return len(set(bigrams)) / len(bigrams) if bigrams else 1.0

    def measures(self) -> dict[str, float]:
        return {
            "mean_entropy": self.mean_entropy,
            "perplexity": self.perplexity,
            "repetition": self.repetition,
            "distinct_ngrams": self.distinct_ngrams,
        }


def _ngrams(text: Generation, n: int) -> list[tuple[int, ...]]:
    tokens = [step.token for step in text.steps]
    return [tuple(tokens[start : start + n]) for start in range(len(tokens) - n + 1)]


@suggests_keywords()
def compare_texts(
    model: Model,
    prompt: str = "",
    strategies: Strategies = None,
    *,
    n: int = 3,
    rng: Any = None,
    seed: Any = None,
    max_tokens: int = DEFAULT_MAX_TOKENS,
    chat: bool = False,
    progress: Progress | None = None,
) -> "TextComparison":
    """`n` texts with each strategy. Every strategy gets the same uniforms, so only the settings differ."""
    seed = shared_seed(rng_or_seed(rng, seed))
    samplers = named(strategies, whole_texts=True)
    results = []
    for done, (name, sampler) in enumerate(samplers.items()):
        if progress:
            progress(name, done, len(samplers))
        generations = generate(model, prompt, sampler, n=n, rng=seed, max_tokens=max_tokens, chat=chat)
        results.append(Texts(name, sampler, generations))
    return TextComparison(results)


@dataclass(repr=False)
class TextComparison(Tabular):
    strategies: list[Texts]

    def table(self, lang: str | None = None) -> Table:
        headings = ["strategy", "mean_entropy", "perplexity", "repetition", "distinct_ngrams"]
        rows = [
            [
                shown(texts.name, lang),
                f"{texts.mean_entropy:.2f}",
                f"{texts.perplexity:.1f}",
                f"{texts.repetition:.0%}",
                f"{texts.distinct_ngrams:.0%}",
            ]
            for texts in self.strategies
        ]
        return Table([say(f"lab.{heading}", lang) for heading in headings], rows)

    def to_frame(self) -> Any:
        pandas = import_pandas()
        frame = pandas.DataFrame.from_dict({texts.name: texts.measures() for texts in self.strategies}, orient="index")
        frame["first_text"] = [texts.generations[0].text for texts in self.strategies]
        return frame

    def to_dict(self) -> dict[str, Any]:
        strategies = []
        for texts in self.strategies:
            entry: dict[str, Any] = {
                "name": texts.name,
                "settings": texts.sampler.described(),
                "texts": [generation.text for generation in texts.generations],
            }
            entry.update(texts.measures())
            strategies.append(entry)
        return {"strategies": strategies}

    def plot(self, ax: Any = None, lang: str | None = None, strategy: int = 0) -> Any:
        """The entropy along one strategy's first text."""
        chosen = self.strategies[strategy]
        ax = chosen.generations[0].plot(ax, lang)
        ax.set_title(shown(chosen.name, lang), loc="left", fontweight="bold", parse_math=False)
        return ax
