"""Figures of one distribution over tokens."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import StrMethodFormatter
from matplotlib.typing import ColorType

from cuaderno.language import say
from cuaderno.language.display import visible
from cuaderno.plots.style import ACCENT, CONTRAST, DARK_ACCENT, GREY, INK, PALE, add_legend, label_tokens, prepare_axes

_PALE_TO_DARK = LinearSegmentedColormap.from_list("series", [PALE, "#5db3b9", ACCENT, DARK_ACCENT])
_GROUP_WIDTH = 0.8  # of the distance from one token to the next
_BAR_FILL = 0.92  # of a bar's slot in its group, which leaves a thin gap
_LONGEST_SERIES_NAME = 40
_CUT_STYLES = ("--", ":", "-.")


def bars(
    tokens: Sequence[str],
    series: Mapping[str, Any],
    expected: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
    lang: str | None = None,
) -> Axes:
    """A group of bars for each token: probabilities; or counts, with ticks at the `expected` ones."""
    if expected:
        ax = prepare_axes(ax, say("lab.counts_title", lang), y_label=say("lab.count", lang))
    else:
        ax = prepare_axes(ax, say("lab.bars_title", lang), y_label=say("lab.probability", lang))

    slot = _GROUP_WIDTH / len(series)
    group_starts = np.arange(len(tokens)) - _GROUP_WIDTH / 2
    colours = _series_colours(len(series))
    for index, (name, heights) in enumerate(series.items()):
        centres = group_starts + slot * (index + 0.5)
        ax.bar(centres, heights, slot * _BAR_FILL, color=colours[index], label=visible(name, _LONGEST_SERIES_NAME))
        if expected:
            ticks = ax.hlines(expected[name], centres - slot / 2, centres + slot / 2, CONTRAST, linewidth=1.5)
            if index == len(series) - 1:  # the legend names the ticks once
                ticks.set_label(say("lab.expected", lang))
    label_tokens(ax.xaxis, tokens)
    add_legend(ax, "best")
    return ax


def _series_colours(count: int) -> list[ColorType]:
    if count == 1:
        return [ACCENT]
    if count == 2:
        return [PALE, ACCENT]
    return [_PALE_TO_DARK(index / (count - 1)) for index in range(count)]


def entropy_curve(
    temperatures: Any,
    entropies: Any,
    choices: int,
    marks: Mapping[float, float],
    ax: Axes | None = None,
    lang: str | None = None,
) -> Axes:
    """`choices` is how many tokens are possible. `marks` gives the entropy at the temperatures to point out."""
    ax = prepare_axes(ax, say("lab.curve_title", lang), say("lab.temperature", lang), say("lab.entropy", lang))
    ceiling = math.log2(choices)
    ax.plot(temperatures, entropies, color=ACCENT, linewidth=2)
    ax.axhline(ceiling, color=GREY, linestyle="--", label=say("lab.ceiling", lang, count=f"{choices} = {ceiling:.2f}"))
    for temperature, bits in marks.items():
        ax.plot(temperature, bits, "o", color=INK, clip_on=False)
        has_room_below = bits >= ceiling / 10
        offset = (8, -10) if has_room_below else (8, 2)
        ax.annotate(f"{bits:.2f}", (temperature, bits), offset, textcoords="offset points")
    ax.set_xlim(0, temperatures[-1])
    ax.set_ylim(0, ceiling * 1.08 if choices > 1 else 1)
    add_legend(ax, "lower right")
    return ax


def cumulative(
    ranks: Sequence[int],
    sums: Sequence[float],
    tokens: Sequence[str],
    cuts: Mapping[str, int],
    threshold: float | None = None,
    ax: Axes | None = None,
    lang: str | None = None,
) -> Axes:
    """`sums` is the probability up to each rank; `cuts`, how many tokens each stage keeps.

    With `tokens`, each rank has a name and a bar. Leave it empty for a large vocabulary: ranks go on a log scale.
    """
    ax = prepare_axes(ax, say("lab.cumulative_title", lang), say("lab.rank", lang), say("lab.cumulative", lang))
    if tokens:
        ax.plot(ranks, sums, color=ACCENT, linewidth=2, marker="o")
        ax.bar(ranks, np.diff(sums, prepend=0), width=0.6, color=PALE, label=say("lab.probability", lang))
        label_tokens(ax.xaxis, tokens, start=1)
    else:
        ax.plot(ranks, sums, color=ACCENT, linewidth=2)
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:.0f}"))

    for (stage, kept), style in zip(cuts.items(), cycle(_CUT_STYLES)):
        position = kept + 0.5 if tokens else kept  # between the last bar kept and the next
        label = say("lab.keeps", lang, stage=stage, count=kept)
        ax.axvline(position, color=INK, linestyle=style, linewidth=1.2, label=label)
    if threshold is not None:
        ax.axhline(threshold, color=GREY, linewidth=1, label=f"p = {threshold:g}")

    ax.set_ylim(0, 1.04)
    if tokens:
        add_legend(ax, "center right")
    elif cuts:
        add_legend(ax, "lower right")
    return ax
