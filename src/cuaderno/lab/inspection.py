"""One distribution, stage by stage."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from cuaderno.errors import InputError, import_pandas, suggests_keywords
from cuaderno.lab.candidates import Candidates, Labels, last_of
from cuaderno.language import say
from cuaderno.language.display import visible
from cuaderno.language.tables import Table, Tabular
from cuaderno.sampling.formulas import entropy, softmax
from cuaderno.sampling.inputs import Floats, Integers
from cuaderno.sampling.sampler import Run, Sampler

PLOTS = ("bars", "cumulative", "entropy")
_MAX_LABELLED_TOKENS = 20  # in a plot
_CUMULATIVE_CURVE_POINTS = 200
_ENTROPY_CURVE_POINTS = 120
_COLDEST_PLOTTED = 0.01
_HOTTEST_PLOTTED = 4  # unless a marked temperature is higher


class Cumulative(NamedTuple):
    ranks: list[int]
    sums: list[float]  # the probability of the likeliest tokens, up to each rank
    labels: list[str]  # empty if the tokens are too many to name
    cuts: dict[str, int]  # how many tokens each stage that cut some has kept
    threshold: float | None  # top-p's, if that is the first cut


@suggests_keywords()
def inspect(
    logits: Any,
    sampler: Sampler | Run | None = None,
    labels: Labels = None,
    *,
    temperatures: Sequence[float] = (),
    top: int = 10,
    history: Any = None,
    allowed: Any = None,
    bitmask: Any = None,
    ids: Any = None,
) -> "Inspection":
    """The `top` tokens' probabilities after each stage; or the final ones at each of several `temperatures`."""
    candidates = Candidates(logits, labels, ids, bitmask)
    if sampler is None:
        sampler = Sampler()
    settings = sampler.sampler if isinstance(sampler, Run) else sampler

    stages = candidates.trace(sampler, history, allowed)
    variants = [settings.replace(temperature=temperature) for temperature in temperatures]
    by_temperature = {
        f"T = {variant.temperature:g}": candidates.distribution(variant, history, allowed) for variant in variants
    }
    columns = by_temperature or stages
    return Inspection(
        sampler=settings,
        stages=stages,
        columns=columns,
        temperatures=[variant.temperature for variant in variants],
        candidates=candidates,
        shown=candidates.likeliest(top, last_of(columns)),
    )


@dataclass(repr=False, eq=False)
class Inspection(Tabular):
    sampler: Sampler
    stages: dict[str, Floats]  # the sampler's trace
    columns: dict[str, Floats]  # what is shown: the stages, or one distribution for each temperature
    temperatures: list[float]
    candidates: Candidates
    shown: Integers  # the positions, in the row of logits, of the tokens that are listed

    @property
    def distribution(self) -> Floats:
        return last_of(self.columns)

    @cached_property
    def entropies(self) -> dict[str, float]:
        return {name: entropy(p[p > 0]) for name, p in self.columns.items()}

    @property
    def entropy(self) -> float:
        return list(self.entropies.values())[-1]

    @property
    def perplexity(self) -> float:
        return 2**self.entropy

    @property
    def labels(self) -> list[str]:
        return [self.candidates.label(column) for column in self.shown]

    def notes(self, lang: str | None = None) -> list[str]:
        """Where a setting can change nothing, or did not."""
        if np.count_nonzero(np.isfinite(self.candidates.logits)) == 1:
            return [say("lab.one_token", lang)]

        model = self.stages["model"]
        possible = model[model > 0]
        all_equal = len(possible) > 1 and possible.min() == possible.max()
        # A bias, a penalty or a mask can still tell equal tokens apart.
        edits_logits = any(name != "model" and name not in self.sampler.stages for name in self.stages)
        if all_equal and not edits_logits:
            return [say("lab.all_equal", lang, count=len(possible))]

        return [
            say("lab.no_effect", lang, stage=name)
            for name, before, after in self._transitions()
            if np.array_equal(before, after)
        ]

    def cumulative(self) -> Cumulative:
        """The curve of the distribution that the first cut meets, with how many tokens each cut keeps."""
        cuts: dict[str, int] = {}
        uncut = self.stages["model"]
        for name, before, after in self._transitions():
            kept = int(np.count_nonzero(after))
            if name in self.sampler.stages and kept < np.count_nonzero(before):
                cuts[name] = kept
            if not cuts:
                uncut = after

        sums = np.sort(uncut[uncut > 0])[::-1].cumsum()
        if len(sums) <= _MAX_LABELLED_TOKENS:
            ranks = np.arange(1, len(sums) + 1)
            labels = [self.candidates.label(column) for column in np.argsort(-uncut, kind="stable")[: len(sums)]]
        else:  # the plot's axis is logarithmic, so the points are spaced that way
            ranks = np.unique(np.geomspace(1, len(sums), _CUMULATIVE_CURVE_POINTS).round().astype(int))
            labels = []
        first_cut = next(iter(cuts), None)
        threshold = self.sampler.top_p if first_cut == "top_p" else None
        return Cumulative(ranks.tolist(), sums[ranks - 1].tolist(), labels, cuts, threshold)

    def table(self, lang: str | None = None) -> Table:
        def cell(probability: float) -> str:
            return f"{probability:.3f}" if probability else say("lab.cut", lang)

        distributions = self.columns.values()
        rows = [
            [visible(label), str(self.candidates.id(column)), *(cell(p[column]) for p in distributions)]
            for label, column in zip(self.labels, self.shown, strict=True)
        ]
        hidden = len(self.distribution) - len(self.shown)
        if hidden:
            hidden_mass = [cell(np.delete(p, self.shown).sum()) for p in distributions]
            rows.append([say("lab.others", lang, count=hidden), "", *hidden_mass])
        totals = [
            [say("lab.entropy", lang), "", *(f"{bits:.3f}" for bits in self.entropies.values())],
            [say("lab.perplexity", lang), "", *(f"{2**bits:.2f}" for bits in self.entropies.values())],
            [say("lab.kept", lang), "", *(str(np.count_nonzero(p)) for p in distributions)],
        ]
        return Table([say("lab.token", lang), "id", *self._headings(lang)], rows, totals, self.notes(lang))

    def to_frame(self) -> Any:
        pandas = import_pandas()
        return pandas.DataFrame({name: p[self.shown] for name, p in self.columns.items()}, index=self.labels)

    def to_dict(self, lang: str | None = None) -> dict[str, Any]:
        tokens = [
            {
                "token": self.candidates.id(column),
                "text": label,
                "logit": float(self.candidates.logits[column]),
                "probability": float(self.distribution[column]),
                "model_probability": float(self.stages["model"][column]),
                "stages": {name: float(p[column]) for name, p in self.columns.items()},
            }
            for label, column in zip(self.labels, self.shown, strict=True)
        ]
        stages = [
            {"name": name, "entropy": bits, "perplexity": 2**bits, "kept": int(np.count_nonzero(self.columns[name]))}
            for name, bits in self.entropies.items()
        ]
        return {
            "settings": self.sampler.described(),
            "tokens": tokens,
            "stages": stages,
            "notes": self.notes(lang),
            "entropy": self.entropy,
            "perplexity": self.perplexity,
            "vocabulary": len(self.distribution),
        }

    def plot(self, ax: Any = None, kind: str = "bars", lang: str | None = None) -> Any:
        """`kind` is "bars", "cumulative" (with the cuts) or "entropy" (against temperature)."""
        if kind == "bars":
            return self._plot_bars(ax, lang)
        if kind == "cumulative":
            return self._plot_cumulative(ax, lang)
        if kind == "entropy":
            return self._plot_entropy(ax, lang)
        raise InputError(f"kind must be one of {', '.join(PLOTS)}; got {kind!r}")

    def _plot_bars(self, ax: Any, lang: str | None) -> Any:
        from cuaderno import plots

        plotted = self.shown[:_MAX_LABELLED_TOKENS]
        series = {name: p[plotted] for name, p in zip(self._headings(lang), self.columns.values(), strict=True)}
        return plots.bars(self.labels[:_MAX_LABELLED_TOKENS], series, ax=ax, lang=lang)

    def _plot_cumulative(self, ax: Any, lang: str | None) -> Any:
        from cuaderno import plots

        curve = self.cumulative()
        return plots.cumulative(curve.ranks, curve.sums, curve.labels, curve.cuts, curve.threshold, ax=ax, lang=lang)

    def _plot_entropy(self, ax: Any, lang: str | None) -> Any:
        from cuaderno import plots

        logits = self.candidates.logits
        marked = self.temperatures or [self.sampler.temperature]
        temperatures = np.linspace(_COLDEST_PLOTTED, max(_HOTTEST_PLOTTED, *marked), _ENTROPY_CURVE_POINTS)
        curve = [entropy(softmax(logits, temperature)) for temperature in temperatures]
        marks = {temperature: entropy(softmax(logits, temperature)) for temperature in marked}
        possible_tokens = int(np.isfinite(logits).sum())
        return plots.entropy_curve(temperatures, curve, possible_tokens, marks, ax=ax, lang=lang)

    def _transitions(self) -> Iterator[tuple[str, Floats, Floats]]:
        """Each stage's name, with the distributions before and after it."""
        for (_, before), (name, after) in pairwise(self.stages.items()):
            yield name, before, after

    def _headings(self, lang: str | None) -> list[str]:
        """Of `columns`. A stage is named after its setting, which is not translated."""
        return [say("lab.model", lang) if name == "model" else name for name in self.columns]
