"""Figures that run along a text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from numpy.typing import NDArray

from cuaderno.language import say
from cuaderno.plots.style import (
    ACCENT,
    DARK_ACCENT,
    INK,
    MOST_TOKEN_LABELS,
    PALE,
    add_legend,
    label_tokens,
    prepare_axes,
)

_WHITE_TO_DARK = LinearSegmentedColormap.from_list("weights", ["#ffffff", "#7cc3c8", ACCENT, DARK_ACCENT])
_MOST_BARS = 180  # more would be too thin to see, so they are drawn as one filled area
_MOST_MAP_LABELS = 48
_LARGEST_MAP_WITH_NUMBERS = 12
_DARK_CELL = 0.55  # of the largest weight: above it, a number needs white ink


def entropy_timeline(steps: Sequence[Any], ax: Axes | None = None, lang: str | None = None) -> Axes:
    """For each Step, the model's entropy, and in front of it the entropy that the token was drawn with."""
    ax = prepare_axes(ax, say("lab.timeline_title", lang), y_label=say("lab.entropy", lang))
    model_entropies = [step.model_entropy for step in steps]
    drawn_entropies = [step.entropy for step in steps]
    _draw_heights(ax, model_entropies, width=0.85, colour=PALE, label=say("lab.model_entropy", lang))
    _draw_heights(ax, drawn_entropies, width=0.5, colour=ACCENT, label=say("lab.drawn_entropy", lang))
    _finish_timeline(ax, [step.text or "" for step in steps], lang)
    return ax


def surprise_timeline(
    tokens: Sequence[str], bits: Sequence[float], ax: Axes | None = None, lang: str | None = None
) -> Axes:
    """An impossible token's surprise is infinite, so it gets a cross at the top instead of a bar."""
    ax = prepare_axes(ax, say("lab.surprise_title", lang), y_label=say("lab.surprise", lang))
    is_possible = np.isfinite(bits)
    heights = np.where(is_possible, bits, 0)
    _draw_heights(ax, heights, width=0.7, colour=ACCENT, label=say("lab.surprise", lang))
    impossible = np.flatnonzero(~is_possible)
    if len(impossible):
        top = heights.max() or 1
        ax.plot(impossible, np.full(len(impossible), top), "x", color=INK, label=say("lab.impossible", lang))
    _finish_timeline(ax, tokens, lang)
    return ax


def _draw_heights(ax: Axes, heights: Any, width: float, colour: str, label: str) -> None:
    positions = range(len(heights))
    if len(heights) <= _MOST_BARS:
        ax.bar(positions, heights, width, color=colour, label=label)
    else:
        ax.fill_between(positions, heights, step="mid", color=colour, linewidth=0, label=label)


def _finish_timeline(ax: Axes, tokens: Sequence[str], lang: str | None) -> None:
    if len(tokens) <= MOST_TOKEN_LABELS:
        label_tokens(ax.xaxis, [token.lstrip(" ") or token for token in tokens])
    else:
        ax.set_xlabel(say("lab.position", lang))
    ax.margins(x=0.01, y=0.15)  # room above the bars for the legend
    ax.set_ylim(bottom=0)
    add_legend(ax, "upper right", columns=2)


def attention_map(
    weights: Any, tokens: Sequence[str] | None = None, title: str = "", ax: Axes | None = None, lang: str | None = None
) -> Axes:
    """A heat map of (queries, keys) weights. The queries are the last of the tokens."""
    weights = np.asarray(weights)
    ax = prepare_axes(ax, title or say("lab.attention_title", lang), say("lab.key", lang), say("lab.query", lang))
    ax.grid(False)
    image = ax.imshow(weights, cmap=_WHITE_TO_DARK, vmin=0)
    ax.figure.colorbar(image, ax=ax, label=say("lab.weight", lang), shrink=0.8)
    if tokens is not None:
        queries = tokens[-len(weights) :]
        label_tokens(ax.xaxis, tokens, most=_MOST_MAP_LABELS)
        label_tokens(ax.yaxis, queries, most=_MOST_MAP_LABELS)
    if max(weights.shape) <= _LARGEST_MAP_WITH_NUMBERS:
        _write_weights(ax, weights)
    return ax


def _write_weights(ax: Axes, weights: NDArray[Any]) -> None:
    for (row, column), weight in np.ndenumerate(weights):
        if weight:
            colour = "white" if weight > _DARK_CELL * weights.max() else INK
            ax.text(column, row, f"{weight:.2f}", ha="center", va="center", color=colour, fontsize=9)
