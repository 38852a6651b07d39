"""Samplers side by side over many prompts: how varied each one's texts are, against how likely."""

import math
from collections import abc, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Any

import numpy as np

from cuaderno.errors import InputError, check_count, import_pandas, suggests_keywords
from cuaderno.generation import Constraint, Generation, Results, generate_many
from cuaderno.generation.many import PromptError, as_prompt_list
from cuaderno.generation.requests import KEYWORD_HINTS
from cuaderno.generation.results import mean
from cuaderno.lab.strategies import Strategies, name_of, named, shared_seed, shown
from cuaderno.lab.texts import Texts
from cuaderno.language import say
from cuaderno.language.progress import Progress
from cuaderno.language.tables import Table, Tabular
from cuaderno.models import Model, Prompt
from cuaderno.sampling.rng import rng_or_seed
from cuaderno.sampling.sampler import Sampler

TEMPERATURES = (0.3, 0.6, 0.9, 1.2, 1.5)
_MOST_COMPARED = 100  # of a prompt's texts, since every pair of them is


@suggests_keywords(KEYWORD_HINTS | {"strategies": "it is samplers here"})
def sweep(
    model: Model,
    prompts: Iterable[Prompt] | str,
    samplers: Strategies = None,
    n: int = 4,
    rng: Any = None,
    *,
    seed: Any = None,
    max_tokens: int = 64,
    stop: abc.Sequence[str] | str = (),
    chat: bool | None = None,
    system: str | None = None,
    special_tokens: bool = False,
    constraint: Constraint | None = None,
    ban: abc.Sequence[str] | str = (),
    min_tokens: int = 0,
    thinking: bool = False,
    progress: bool | Progress = True,
) -> "Sweep":
    """`n` texts for each prompt and sampler, all in one batch. With no samplers, pure sampling at five temperatures.

    Every sampler gets the same uniforms, so only the settings differ.
    """
    prompts = as_prompt_list([prompts] if isinstance(prompts, str) else prompts)
    check_count("max_tokens", max_tokens)
    if not prompts:
        raise InputError("a sweep needs one prompt at least")
    by_name = named([Sampler(temperature=value) for value in TEMPERATURES] if samplers is None else samplers)
    seeds = np.random.SeedSequence(shared_seed(rng_or_seed(rng, seed))).spawn(len(prompts))
    # Each prompt's runs are side by side, so that it is read once for all of them.
    runs = [
        (prompt, sampler, its_seed)
        for prompt, its_seed in zip(prompts, seeds, strict=True)
        for sampler in by_name.values()
    ]
    run_prompts, run_samplers, run_seeds = zip(*runs, strict=True)
    try:
        results = generate_many(
            model,
            run_prompts,
            run_samplers,
            n,
            run_seeds,
            max_tokens,
            stop,
            chat,
            system=system,
            special_tokens=special_tokens,
            alternatives=0,
            constraint=constraint,
            ban=ban,
            min_tokens=min_tokens,
            thinking=thinking,
            progress=progress,
        )
    except PromptError as error:
        raise PromptError(error.index // len(by_name), error.cause) from None
    return Sweep(
        [
            SweepPoint(name, sampler, Results(results[offset :: len(by_name)], prompts))
            for offset, (name, sampler) in enumerate(by_name.items())
        ]
    )


@dataclass
class SweepPoint:
    """One sampler's texts."""

    name: str
    sampler: Sampler
    results: Results

    def measures(self) -> dict[str, float]:
        generations = [text for texts in self.results for text in texts]
        together = Texts(self.name, self.sampler, generations)
        measures = {
            "variety": mean(map(_variety, self.results)),
            "likelihood": -math.log(together.perplexity),  # the model's log-probability, for each token
            "perplexity": together.perplexity,
            "mean_entropy": together.mean_entropy,
            "repetition": together.repetition,
            "mean_tokens": mean(len(text.steps) for text in generations),
            "finished": mean(text.finish_reason in ("end", "stop") for text in generations),
        }
        if any(text.constraint for text in generations):
            measures["agreement"] = mean(map(_agreement, self.results))
            measures["constraint_bits"] = mean(text.constraint_bits for text in generations)
        return measures


def _agreement(texts: list[Generation]) -> float:
    """For two texts of one prompt, the share of their fields that have one value. An unfinished text has none."""
    records = [_fields(text) for text in islice(texts, _MOST_COMPARED)]
    pairs = combinations(records, 2)
    return mean(len(one.items() & other.items()) / max(1, len(one.keys() | other.keys())) for one, other in pairs)


def _fields(text: Generation) -> dict[str, str]:
    """Under any constraint but JSON, the whole text is its one field."""
    return (text.field_texts or {"": text.text}) if text.finish_reason == "end" else {}


def _variety(texts: list[Generation]) -> float:
    """For two texts of one prompt, the share of their 2-grams that only one has; as a mean over the pairs."""
    bigrams = []
    for text in islice(texts, _MOST_COMPARED):
        tokens = [step.token for step in text.steps]
        bigrams.append(set(zip([None, *tokens], tokens, strict=False)))
    return mean(len(one ^ other) / max(1, len(one | other)) for one, other in combinations(bigrams, 2))


@dataclass(repr=False)
class Sweep(Tabular):
    points: list[SweepPoint]

    def table(self, lang: str | None = None) -> Table:
        formats = {
            "variety": ".0%",
            "likelihood": ".2f",
            "perplexity": ",.1f",
            "mean_entropy": ".2f",
            "repetition": ".0%",
            "mean_tokens": ".0f",
            "finished": ".0%",
            "agreement": ".0%",
            "constraint_bits": ".1f",
        }
        measured = [point.measures() for point in self.points]
        is_constrained = "agreement" in measured[0]
        # Two measures of free prose make room for a constraint's.
        names = [name for name in measured[0] if not (is_constrained and name in ("perplexity", "repetition"))]

        def cell(measures: dict[str, float], name: str) -> str:
            return "–" if math.isnan(measures[name]) else format(measures[name], formats[name])

        rows = [
            [shown(point.name, lang), *(cell(measures, name) for name in names)]
            for point, measures in zip(self.points, measured, strict=True)
        ]
        headings = [say(f"lab.{heading}", lang) for heading in ["strategy", *names]]
        notes = ["sweep_caption", "agreement_caption"] if is_constrained else ["sweep_caption"]
        return Table(headings, rows, notes=[say(f"lab.{note}", lang) for note in notes])

    def to_frame(self, texts: bool = False) -> Any:
        """A row for each sampler, or with `texts`, for each text."""
        pandas = import_pandas()
        if texts:
            frames = {point.name: point.results.to_frame() for point in self.points}
            return pandas.concat(frames, names=["sampler"]).reset_index(level=0).reset_index(drop=True)
        return pandas.DataFrame([{"sampler": point.name} | point.measures() for point in self.points])

    def to_dict(self) -> dict[str, Any]:
        samplers = [
            {"name": point.name, "settings": point.sampler.described()}
            | point.measures()
            | {"texts": [[text.text for text in texts] for texts in point.results]}
            for point in self.points
        ]
        return {"samplers": samplers}

    def plot(self, ax: Any = None, lang: str | None = None) -> Any:
        """Variety against likelihood. Samplers that differ only in temperature are joined by a line."""
        from cuaderno.plots import trade_off

        families: dict[Sampler, list[SweepPoint]] = defaultdict(list)
        for point in sorted(self.points, key=lambda point: point.sampler.temperature):
            families[point.sampler.replace(temperature=1)].append(point)
        curves = {}
        for family, points in families.items():
            is_curve = len(points) > 1
            curve = []
            for point in points:
                measures = point.measures()
                if math.isnan(measures["variety"]):
                    raise InputError("variety compares the texts of one prompt, so the plot needs n of 2 or more")
                label = f"T {point.sampler.temperature:g}" if is_curve else ""
                curve.append((measures["variety"], measures["likelihood"], label))
            curves[shown(name_of(family) if is_curve else points[0].name, lang)] = curve
        return trade_off(curves, ax=ax, lang=lang)
