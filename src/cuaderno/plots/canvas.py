"""The look that every figure shares, and saving."""

import io
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from cuaderno.errors import CuadernoError
from cuaderno.language.display import visible

Panel = Callable[[Any], Any]
ACCENT, INK, GREY, PALE = "#0f6f78", "#1d2327", "#667077", "#c5cdd1"


def axes(ax: Any, title: str, x: str = "", y: str = "") -> Any:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(7.5, 4.5), layout="constrained")[1]
    ax.set_title(title, loc="left", fontweight="bold", parse_math=False)
    ax.set(xlabel=x, ylabel=y, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color=PALE, linewidth=0.5)
    return ax


def label_tokens(axis: Any, tokens: Sequence[str], start: int = 0, most: int = 60) -> None:
    """Names every token, or evenly spaced ones if there are over `most`."""
    every = -(-len(tokens) // most) or 1
    labels = [visible(token, 16) for token in tokens[::every]]
    crowded = axis.axis_name == "x" and len(labels) * max(map(len, labels), default=0) > 48
    turned = {"rotation": 90} if len(labels) > 20 else {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    ticks = range(start, start + len(tokens), every)
    size = 8 if len(labels) > 20 else 10
    axis.set_ticks(ticks, labels, parse_math=False, fontsize=size, **(turned if crowded else {}))


def legend(ax: Any, **placement: Any) -> None:
    for text in ax.legend(framealpha=0.9, edgecolor="none", fontsize=9, **placement).get_texts():
        text.set_parse_math(False)


def save(path: Path, panels: Sequence[Callable[[Any], Any]], size: tuple[float, float] = (8, 4.2)) -> None:
    """Writes the panels, one under another, in the format that the file's ending names."""
    figure = Figure(figsize=(size[0], size[1] * len(panels)), layout="constrained")
    for draw, ax in zip(panels, figure.subplots(len(panels), squeeze=False).flat, strict=True):
        draw(ax)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(image := io.BytesIO(), format=path.suffix[1:].lower(), dpi=130)
    try:
        path.write_bytes(image.getvalue())
    except OSError as error:
        raise CuadernoError(f"{path} cannot be written: {error.strerror}") from error
