"""The look that every figure shares.

Text that may come from a note or a model is drawn with `parse_math=False`, or matplotlib would read "$" as a formula.
"""

import math
from collections.abc import Sequence
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis

from cuaderno.language.display import visible

ACCENT = "#0f6f78"
DARK_ACCENT = "#072f35"
CONTRAST = "#d1620a"
INK = "#1d2327"
GREY = "#667077"
PALE = "#c5cdd1"

_Location = Literal["best", "upper right", "center right", "lower right", "lower left"]

MOST_TOKEN_LABELS = 60
_LONGEST_TOKEN_LABEL = 16
_MANY_LABELS = 20  # more than these are set smaller, and upright
_CHARACTERS_ACROSS = 48  # what fits along the x axis without turning the labels


def prepare_axes(ax: Axes | None, title: str, x_label: str = "", y_label: str = "") -> Axes:
    """`ax`, or the axes of a new figure, with its title and labels."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(7.5, 4.5), layout="constrained")
    ax.set_title(title, loc="left", fontweight="bold", parse_math=False)
    ax.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color=PALE, linewidth=0.5)
    return ax


def label_tokens(axis: Axis, tokens: Sequence[str], start: int = 0, most: int = MOST_TOKEN_LABELS) -> None:
    """Names every token, or evenly spaced ones if there are over `most`. The first is at position `start`."""
    stride = max(1, math.ceil(len(tokens) / most))
    positions = range(start, start + len(tokens), stride)
    labels = [visible(token, _LONGEST_TOKEN_LABEL) for token in tokens[::stride]]
    rotation = _rotation_to_fit(labels) if isinstance(axis, XAxis) else {}
    font_size = 8 if len(labels) > _MANY_LABELS else 10
    axis.set_ticks(positions, labels, parse_math=False, fontsize=font_size, **rotation)


def add_legend(ax: Axes, location: _Location, columns: int = 1) -> None:
    legend = ax.legend(loc=location, ncols=columns, framealpha=0.9, edgecolor="none", fontsize=9)
    for text in legend.get_texts():
        text.set_parse_math(False)


def _rotation_to_fit(labels: Sequence[str]) -> dict[str, Any]:
    longest = max(map(len, labels), default=0)
    if len(labels) * longest <= _CHARACTERS_ACROSS:
        return {}
    if len(labels) > _MANY_LABELS:
        return {"rotation": 90}
    return {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
