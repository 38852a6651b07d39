"""Strategies side by side: what each should draw, and what it did."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cuaderno.errors import check_count, import_pandas, suggests_keywords
from cuaderno.lab.candidates import Candidates, Labels
from cuaderno.lab.strategies import Strategies, named, shown
from cuaderno.language import say
from cuaderno.language.display import visible
from cuaderno.language.tables import Table, Tabular
from cuaderno.sampling.formulas import entropy
from cuaderno.sampling.inputs import Floats, Integers
from cuaderno.sampling.rng import rng_or_seed, seeded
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


@suggests_keywords()
def compare(
    logits: Any,
    strategies: Strategies = None,
    labels: Labels = None,
    *,
    samples: int = 1000,
    rng: Any = None,
    seed: Any = None,
    top: int = 10,
    history: Any = None,
    allowed: Any = None,
    bitmask: Any = None,
    ids: Any = None,
) -> "Comparison":
    """Draws `samples` tokens with each strategy in turn, all from one generator or seed."""
    check_count("samples", samples, MAX_DRAWS)
    candidates = Candidates(logits, labels, ids, bitmask)
    generator = seeded(rng_or_seed(rng, seed))
    outcomes = []
    for name, sampler in named(strategies).items():
        distribution = candidates.distribution(sampler, history, allowed)
        outcomes.append(Outcome(name, sampler, distribution, count_draws(distribution, samples, generator)))
    return Comparison(outcomes, samples, candidates, candidates.likeliest(top))


def count_draws(distribution: Floats, samples: int, generator: np.random.Generator) -> Integers:
    """How often each token comes out in `samples` draws."""
    with np.errstate(divide="ignore"):  # a probability of 0 is a logit of -inf
        draws = Sampler().sample(np.log(distribution), generator, size=samples)
    return np.bincount(draws, minlength=len(distribution))


@dataclass(repr=False, eq=False)
class Comparison(Tabular):
    strategies: list[Outcome]
    samples: int
    candidates: Candidates
    shown: Integers  # the columns of the tokens that get a row

    @property
    def labels(self) -> list[str]:
        return [self.candidates.label(column) for column in self.shown]

    def table(self, lang: str | None = None) -> Table:
        outcomes = self.strategies
        rows = [
            [visible(label), *self._count_cells(column)] for label, column in zip(self.labels, self.shown, strict=True)
        ]
        hidden = np.delete(np.arange(len(self.candidates.logits)), self.shown)
        if len(hidden):
            rows.append([say("lab.others", lang, count=len(hidden)), *self._count_cells(hidden)])
        totals = [
            [say("lab.theoretical", lang), *(f"{outcome.entropy:.3f}" for outcome in outcomes)],
            [say("lab.empirical", lang), *(f"{outcome.empirical_entropy:.3f}" for outcome in outcomes)],
            [say("lab.distinct", lang), *(str(outcome.distinct) for outcome in outcomes)],
        ]
        headings = [say("lab.token", lang), *(shown(outcome.name, lang) for outcome in outcomes)]
        return Table(headings, rows, totals, [say("lab.counts_caption", lang, samples=self.samples)])

    def to_frame(self) -> Any:
        pandas = import_pandas()
        columns = self._shown_or_drawn()
        index = [self.candidates.label(column) for column in columns]
        return pandas.DataFrame({outcome.name: outcome.counts[columns] for outcome in self.strategies}, index=index)

    def to_dict(self) -> dict[str, Any]:
        """`counts` and `expected` follow `tokens`."""
        columns = self._shown_or_drawn()
        tokens = [{"token": self.candidates.id(column), "text": self.candidates.label(column)} for column in columns]
        strategies = [
            {
                "name": outcome.name,
                "settings": outcome.sampler.described(),
                "counts": outcome.counts[columns].tolist(),
                "expected": outcome.expected[columns].tolist(),
                "entropy": outcome.entropy,
                "empirical_entropy": outcome.empirical_entropy,
                "distinct": outcome.distinct,
            }
            for outcome in self.strategies
        ]
        return {"samples": self.samples, "tokens": tokens, "strategies": strategies}

    def plot(self, ax: Any = None, lang: str | None = None) -> Any:
        from cuaderno import plots

        counts = {shown(outcome.name, lang): outcome.counts[self.shown] for outcome in self.strategies}
        expected = {shown(outcome.name, lang): outcome.expected[self.shown] for outcome in self.strategies}
        return plots.bars(self.labels, counts, expected, ax=ax, lang=lang)

    def _count_cells(self, columns: int | Integers) -> list[str]:
        """For each strategy, how often it drew those columns, and in brackets how often it was expected to."""
        cells = []
        for outcome in self.strategies:
            expected = outcome.distribution[columns] * self.samples
            cells.append(f"{outcome.counts[columns].sum()} ({expected.sum():.0f})")
        return cells

    def _shown_or_drawn(self) -> Integers:
        """The columns of the likeliest tokens and of every one that was drawn, in the row's order."""
        total_counts = sum(outcome.counts for outcome in self.strategies)
        return np.union1d(self.shown, np.flatnonzero(total_counts))
