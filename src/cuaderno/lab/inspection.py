"""One distribution, stage by stage."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cuaderno.errors import InputError
from cuaderno.lab.candidates import Candidates, Labels
from cuaderno.language import say
from cuaderno.language.display import visible
from cuaderno.language.tables import Table, Tabular
from cuaderno.sampling.formulas import entropy, softmax
from cuaderno.sampling.inputs import Floats, Integers
from cuaderno.sampling.sampler import Run, Sampler

PLOTS = ("bars", "cumulative", "entropy")
_NAMED_TOKENS = 20


class Cumulative(NamedTuple):
    ranks: list[int]
    sums: list[float]  # the probability of the likeliest tokens, up to each rank
    labels: list[str]  # empty if the tokens are too many to name
    cuts: dict[str, int]
    threshold: float | None  # top-p's, if that is the first cut


def inspect(
    logits: Any,
    sampler: Sampler | Run | None = None,
    labels: Labels = None,
    *,
    temperatures: Sequence[float] = (),
    top: int = 10,
    history: Any = None,
    allowed: Any = None,
    ids: Any = None,
) -> "Inspection":
    """The `top` tokens' probabilities after each stage; or the final ones at each of several `temperatures`."""
    tokens = Candidates(logits, labels, ids)
    chooser = sampler or Sampler()
    settings = chooser.sampler if isinstance(chooser, Run) else chooser

    stages = tokens.trace(chooser, history, allowed)
    temperatures = [settings.replace(temperature=t).temperature for t in temperatures]
    finals = {
        f"T = {t:g}": list(tokens.trace(settings.replace(temperature=t), history, allowed).values())[-1]
        for t in temperatures
    }
    columns = finals or stages
    return Inspection(
        settings, stages, columns, temperatures, tokens, tokens.likeliest(top, list(columns.values())[-1])
    )


@dataclass(repr=False, eq=False)
class Inspection(Tabular):
    sampler: Sampler
    stages: dict[str, Floats]  # the sampler's trace
    columns: dict[str, Floats]  # what is shown: the stages, or one distribution for each temperature
    temperatures: list[float]
    candidates: Candidates
    shown: Integers

    @property
    def distribution(self) -> Floats:
        return list(self.columns.values())[-1]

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
        model = self.stages["model"]
        possible = model[model > 0]
        if np.count_nonzero(np.isfinite(self.candidates.logits)) == 1:
            return [say("lab.one_token", lang)]
        edited = set(self.stages) - {"model", *self.sampler.stages}
        if len(possible) > 1 and possible.min() == possible.max() and not edited:
            return [say("lab.all_equal", lang, count=len(possible))]
        steps = zip(list(self.stages)[1:], self.stages.values(), list(self.stages.values())[1:], strict=False)
        return [
            say("lab.no_effect", lang, stage=name) for name, before, after in steps if np.array_equal(before, after)
        ]

    def cumulative(self) -> Cumulative:
        """The curve of the distribution that the first cut meets, with how many tokens each cut keeps."""
        cuts: dict[str, int] = {}
        uncut = before = self.stages["model"]
        for name, after in self.stages.items():
            if name in self.sampler.stages and (kept := np.count_nonzero(after)) < np.count_nonzero(before):
                cuts[name] = int(kept)
            uncut, before = uncut if cuts else after, after
        sums = np.sort(uncut[uncut > 0])[::-1].cumsum()
        few = len(sums) <= _NAMED_TOKENS
        ranks = np.arange(1, len(sums) + 1) if few else np.unique(np.geomspace(1, len(sums), 200).round().astype(int))
        labels = (
            [self.candidates.label(column) for column in np.argsort(-uncut, kind="stable")[: len(sums)]] if few else []
        )
        threshold = self.sampler.top_p if next(iter(cuts), None) == "top_p" else None
        return Cumulative(ranks.tolist(), sums[ranks - 1].tolist(), labels, cuts, threshold)

    def table(self, lang: str | None = None) -> Table:
        def cell(p: float) -> str:
            return f"{p:.3f}" if p else say("lab.cut", lang)

        rows = [
            [visible(label), str(self.candidates.id(column)), *(cell(p[column]) for p in self.columns.values())]
            for label, column in zip(self.labels, self.shown, strict=True)
        ]
        if hidden := len(self.distribution) - len(self.shown):
            rests = (cell(np.delete(p, self.shown).sum()) for p in self.columns.values())
            rows.append([say("lab.others", lang, count=hidden), "", *rests])
        totals = [
            [say("lab.entropy", lang), "", *(f"{bits:.3f}" for bits in self.entropies.values())],
            [say("lab.perplexity", lang), "", *(f"{2**bits:.2f}" for bits in self.entropies.values())],
            [say("lab.kept", lang), "", *(str(np.count_nonzero(p)) for p in self.columns.values())],
        ]
        return Table([say("lab.token", lang), "id", *self._names(lang)], rows, totals, self.notes(lang))

    def to_frame(self) -> Any:
        import pandas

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
        totals = {"entropy": self.entropy, "perplexity": self.perplexity, "vocabulary": len(self.distribution)}
        return {
            "settings": self.sampler.to_dict(),
            "tokens": tokens,
            "stages": stages,
            "notes": self.notes(lang),
        } | totals

    def plot(self, ax: Any = None, kind: str = "bars", lang: str | None = None) -> Any:
        """`kind` is "bars", "cumulative" (with the cuts) or "entropy" (against temperature)."""
        from cuaderno import plots

        if kind == "bars":
            series = zip(self._names(lang), self.columns.values(), strict=True)
            return plots.bars(
                self.labels[:_NAMED_TOKENS],
                {name: p[self.shown[:_NAMED_TOKENS]] for name, p in series},
                ax=ax,
                lang=lang,
            )
        if kind == "cumulative":
            return plots.cumulative(*self.cumulative(), ax=ax, lang=lang)
        if kind != "entropy":
            raise InputError(f"kind must be one of {', '.join(PLOTS)}; got {kind!r}")
        logits, marked = self.candidates.logits, self.temperatures or [self.sampler.temperature]
        grid = np.linspace(0.01, max(4, *marked), 120)
        marks = {t: entropy(softmax(logits, t)) for t in marked}
        curve = [entropy(softmax(logits, t)) for t in grid]
        return plots.entropy_curve(grid, curve, int(np.isfinite(logits).sum()), marks, ax=ax, lang=lang)

    def _names(self, lang: str | None) -> list[str]:
        return [say("lab.model", lang) if name == "model" else name for name in self.columns]
