"""Figures that run along a text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap

from cuaderno.language import say
from cuaderno.plots.canvas import ACCENT, INK, PALE, axes, label_tokens, legend

_WEIGHTS = LinearSegmentedColormap.from_list("", ["#ffffff", "#7cc3c8", ACCENT, "#072f35"])
_NAMED_TOKENS = 60
_NUMBERED_TOKENS = 12


def entropy_timeline(steps: Sequence[Any], ax: Any = None, lang: str | None = None) -> Any:
    ax = axes(ax, say("lab.timeline_title", lang), y=say("lab.entropy", lang))
    _columns(ax, [step.model_entropy for step in steps], 0.85, PALE, say("lab.model_entropy", lang))
    _columns(ax, [step.entropy for step in steps], 0.5, ACCENT, say("lab.drawn_entropy", lang))
    return _along_text(ax, [step.text or "" for step in steps], lang)


def surprise_timeline(tokens: Sequence[str], bits: Sequence[float], ax: Any = None, lang: str | None = None) -> Any:
    ax = axes(ax, say("lab.surprise_title", lang), y=say("lab.surprise", lang))
    possible = np.isfinite(bits)
    _columns(ax, heights := np.where(possible, bits, 0), 0.7, ACCENT, say("lab.surprise", lang))
    if len(places := np.flatnonzero(~possible)):
        ax.plot(places, [heights.max() or 1] * len(places), "x", color=INK, label=say("lab.impossible", lang))
    return _along_text(ax, tokens, lang)


def _columns(ax: Any, heights: Any, width: float, colour: str, label: str) -> None:
    if len(heights) <= 3 * _NAMED_TOKENS:
        ax.bar(range(len(heights)), heights, width, color=colour, label=label)
    else:
        ax.fill_between(range(len(heights)), heights, step="mid", color=colour, linewidth=0, label=label)


def _along_text(ax: Any, tokens: Sequence[str], lang: str | None) -> Any:
    if len(tokens) <= _NAMED_TOKENS:
        label_tokens(ax.xaxis, [token.lstrip(" ") or token for token in tokens])
    else:
        ax.set_xlabel(say("lab.position", lang))
    ax.margins(x=0.01, y=0.15)
    ax.set_ylim(bottom=0)
    legend(ax, loc="upper right", ncols=2)
    return ax


def attention_map(
    weights: Any, tokens: Sequence[str] | None = None, title: str = "", ax: Any = None, lang: str | None = None
) -> Any:
    """A heat map of (queries, keys) weights. The queries are the last of the tokens."""
    weights = np.asarray(weights)
    ax = axes(ax, title or say("lab.attention_title", lang), say("lab.key", lang), say("lab.query", lang))
    ax.grid(False)
    ax.figure.colorbar(ax.imshow(weights, cmap=_WEIGHTS, vmin=0), ax=ax, label=say("lab.weight", lang), shrink=0.8)
    if tokens is not None:
        label_tokens(ax.xaxis, tokens, most=48)
        label_tokens(ax.yaxis, tokens[-len(weights) :], most=48)
    if max(weights.shape) <= _NUMBERED_TOKENS:
        for (row, column), weight in np.ndenumerate(weights):
            colour = "white" if weight > 0.55 * weights.max() else INK
            ax.text(column, row, f"{weight:.2f}" if weight else "", ha="center", va="center", color=colour, fontsize=9)
    return ax
