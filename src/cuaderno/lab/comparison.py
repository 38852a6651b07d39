"""Strategies side by side: what each should draw, and what it did."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cuaderno.errors import check_count
from cuaderno.lab.candidates import Candidates, Labels
from cuaderno.lab.strategies import Strategies, named, shown
from cuaderno.language import say
from cuaderno.language.display import visible
from cuaderno.language.tables import Table, Tabular
from cuaderno.sampling.formulas import entropy
from cuaderno.sampling.inputs import Floats, Integers
from cuaderno.sampling.rng import seeded
from cuaderno.sampling.sampler import Sampler

MAX_DRAWS = 10_000_000


@dataclass(eq=False)
class Outcome:
    """One strategy's draws. `counts` and `distribution` have an entry for every logit."""

    name: str
    sampler: Sampler
    distribution: Floats
    counts: Integers

    @property
    def expected(self) -> Floats:
        return self.distribution * int(self.counts.sum())

    @property
    def entropy(self) -> float:
        return float(entropy(self.distribution))

    @property
    def empirical_entropy(self) -> float:
        return float(entropy(self.counts / self.counts.sum()))

    @property
    def distinct(self) -> int:
        return int(np.count_nonzero(self.counts))


def compare(
    logits: Any,
    strategies: Strategies = None,
    labels: Labels = None,
    *,
    samples: int = 1000,
    rng: Any = None,
    top: int = 10,
    history: Any = None,
    allowed: Any = None,
    ids: Any = None,
) -> "Comparison":
    """Draws `samples` tokens with each strategy in turn, all from one generator or seed."""
    check_count("samples", samples, MAX_DRAWS)
    tokens, generator, outcomes = Candidates(logits, labels, ids), seeded(rng), []
    for name, sampler in named(strategies).items():
        *_, distribution = tokens.trace(sampler, history, allowed).values()
        outcomes.append(Outcome(name, sampler, distribution, count_draws(distribution, samples, generator)))
    return Comparison(outcomes, samples, tokens, tokens.likeliest(top))


def count_draws(distribution: Floats, samples: int, generator: np.random.Generator) -> Integers:
    with np.errstate(divide="ignore"):
        draws = Sampler().sample(np.log(distribution), generator, size=samples)
    return np.bincount(draws, minlength=len(distribution))


@dataclass(repr=False, eq=False)
class Comparison(Tabular):
    strategies: list[Outcome]
    samples: int
    candidates: Candidates
    shown: Integers

    @property
    def labels(self) -> list[str]:
        return [self.candidates.label(column) for column in self.shown]

    def table(self, lang: str | None = None) -> Table:
        series = [(s.counts, s.expected) for s in self.strategies]

        def row(label: str, columns: Any) -> list[str]:
            return [label, *(f"{counts[columns].sum()} ({expected[columns].sum():.0f})" for counts, expected in series)]

        rows = [row(visible(label), column) for label, column in zip(self.labels, self.shown, strict=True)]
        if len(rest := np.delete(np.arange(len(self.candidates.logits)), self.shown)):
            rows.append(row(say("lab.others", lang, count=len(rest)), rest))
        totals = [
            [say("lab.theoretical", lang), *(f"{s.entropy:.3f}" for s in self.strategies)],
            [say("lab.empirical", lang), *(f"{s.empirical_entropy:.3f}" for s in self.strategies)],
            [say("lab.distinct", lang), *(str(s.distinct) for s in self.strategies)],
        ]
        headings = [say("lab.token", lang), *(shown(s.name, lang) for s in self.strategies)]
        return Table(headings, rows, totals, [say("lab.counts_caption", lang, samples=self.samples)])

    def to_frame(self) -> Any:
        import pandas

        columns = self._listed()
        index = [self.candidates.label(column) for column in columns]
        return pandas.DataFrame({s.name: s.counts[columns] for s in self.strategies}, index=index)

    def to_dict(self) -> dict[str, Any]:
        """`counts` and `expected` follow `tokens`."""
        columns = self._listed()
        strategies = [
            {"name": s.name, "settings": s.sampler.to_dict()}
            | {"counts": s.counts[columns].tolist(), "expected": s.expected[columns].tolist()}
            | {"entropy": s.entropy, "empirical_entropy": s.empirical_entropy, "distinct": s.distinct}
            for s in self.strategies
        ]
        tokens = [{"token": self.candidates.id(column), "text": self.candidates.label(column)} for column in columns]
        return {"samples": self.samples, "tokens": tokens, "strategies": strategies}

    def plot(self, ax: Any = None, lang: str | None = None) -> Any:
        from cuaderno import plots

        counts = {shown(s.name, lang): s.counts[self.shown] for s in self.strategies}
        expected = {shown(s.name, lang): s.expected[self.shown] for s in self.strategies}
        return plots.bars(self.labels, counts, expected, ax=ax, lang=lang)

    def _listed(self) -> Integers:
        """The likeliest tokens and every one that was drawn, in the logits' order."""
        return np.union1d(self.shown, np.flatnonzero(sum(s.counts for s in self.strategies)))
