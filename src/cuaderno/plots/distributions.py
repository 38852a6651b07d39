"""Figures of one distribution over tokens."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import StrMethodFormatter

from cuaderno.language import say
from cuaderno.language.display import visible
from cuaderno.plots.canvas import ACCENT, GREY, INK, PALE, axes, label_tokens, legend

_SHADES = LinearSegmentedColormap.from_list("", [PALE, "#5db3b9", ACCENT, "#072f35"])
_DASHES = ("--", ":", "-.")


def bars(
    tokens: Sequence[str],
    series: Mapping[str, Any],
    expected: Mapping[str, Any] | None = None,
    ax: Any = None,
    lang: str | None = None,
) -> Any:
    """A group of bars for each token: probabilities; or counts, with ticks at the `expected` ones."""
    title, measure = ("counts_title", "count") if expected else ("bars_title", "probability")
    ax = axes(ax, say(f"lab.{title}", lang), y=say(f"lab.{measure}", lang))
    width = 0.8 / len(series)
    for index, (name, heights) in enumerate(series.items()):
        places = np.arange(len(tokens)) - 0.4 + width * (index + 0.5)
        colour = _SHADES(index / max(len(series) - 1, 1.5)) if len(series) > 1 else ACCENT
        ax.bar(places, heights, width * 0.92, color=colour, label=visible(name, 40))
        if expected:
            label = say("lab.expected", lang) if index == len(series) - 1 else None
            ax.hlines(expected[name], places - width / 2, places + width / 2, "#d1620a", linewidth=1.5, label=label)
    label_tokens(ax.xaxis, tokens)
    legend(ax, loc="best")
    return ax


def entropy_curve(
    temperatures: Any,
    entropies: Any,
    choices: int,
    marks: Mapping[float, float],
    ax: Any = None,
    lang: str | None = None,
) -> Any:
    """`marks` gives the entropy at the temperatures to point out."""
    ax = axes(ax, say("lab.curve_title", lang), say("lab.temperature", lang), say("lab.entropy", lang))
    ceiling = math.log2(choices)
    ax.plot(temperatures, entropies, color=ACCENT, linewidth=2)
    ax.axhline(ceiling, color=GREY, linestyle="--", label=say("lab.ceiling", lang, count=f"{choices} = {ceiling:.2f}"))
    for temperature, bits in marks.items():
        ax.plot(temperature, bits, "o", color=INK, clip_on=False)
        ax.annotate(
            f"{bits:.2f}", (temperature, bits), (8, 2 if bits < ceiling / 10 else -10), textcoords="offset points"
        )
    ax.set(xlim=(0, temperatures[-1]), ylim=(0, ceiling * 1.08 or 1))
    legend(ax, loc="lower right")
    return ax


def cumulative(
    ranks: Sequence[int],
    sums: Sequence[float],
    tokens: Sequence[str],
    cuts: Mapping[str, int],
    threshold: float | None = None,
    ax: Any = None,
    lang: str | None = None,
) -> Any:
    """`sums` is the probability up to each rank; `cuts`, how many tokens each stage keeps. `tokens` may be empty."""
    ax = axes(ax, say("lab.cumulative_title", lang), say("lab.rank", lang), say("lab.cumulative", lang))
    few = bool(tokens)
    ax.plot(ranks, sums, color=ACCENT, linewidth=2, marker="o" if few else None)
    if few:
        ax.bar(ranks, np.diff(sums, prepend=0), 0.6, color=PALE, label=say("lab.probability", lang))
        label_tokens(ax.xaxis, tokens, start=1)
    else:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:.0f}"))
    for index, (stage, count) in enumerate(cuts.items()):
        label = say("lab.keeps", lang, stage=stage, count=count)
        ax.axvline(count + 0.5 * few, color=INK, linestyle=_DASHES[index % len(_DASHES)], linewidth=1.2, label=label)
    if threshold is not None:
        ax.axhline(threshold, color=GREY, linewidth=1, label=f"p = {threshold:g}")
    ax.set_ylim(0, 1.04)
    if few or cuts:
        legend(ax, loc="center right" if few else "lower right")
    return ax
