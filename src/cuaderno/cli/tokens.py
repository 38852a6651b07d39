"""Generated tokens in a terminal: shaded as they stream, then with their entropy in figures."""

import os
import shutil
import sys
from bisect import bisect_right
from collections.abc import Sequence
from typing import TYPE_CHECKING

from cuaderno.language import say
from cuaderno.language.display import safe, visible
from cuaderno.language.tables import Table

if TYPE_CHECKING:
    from cuaderno.sampling.steps import Step

_EDGES = (0.5, 2, 4)  # bits
_STYLES = ("", "\x1b[36m", "\x1b[33m", "\x1b[1;4;35m")


def in_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def shaded(text: str, bits: float) -> str:
    style = _STYLES[bisect_right(_EDGES, bits)] if in_colour() else ""
    return f"{style}{safe(text)}\x1b[0m" if style and text else safe(text)


def key_to_shades() -> str:
    names = f"< {_EDGES[0]}", f"{_EDGES[0]}–{_EDGES[1]}", f"{_EDGES[1]}–{_EDGES[2]}", f"≥ {_EDGES[2]} bits"
    return "  ".join(shaded(name, bits) for name, bits in zip(names, (0, *_EDGES), strict=True))


def with_bits_below(steps: Sequence["Step"], labels: Sequence[str]) -> str:
    width, lines = shutil.get_terminal_size().columns - 1, [["", ""]]
    for step, label in zip(steps, labels, strict=True):
        cells = visible(label.lstrip(" ") or label), f"{step.entropy:.1f}"
        size = max(map(len, cells)) + 1
        if len(lines[-1][1]) + size > width:
            lines.append(["", ""])
        lines[-1] = [line + cell.ljust(size) for line, cell in zip(lines[-1], cells, strict=True)]
    return "\n".join(line.rstrip() for pair in lines for line in pair)


def steps_table(steps: Sequence["Step"], labels: Sequence[str], lang: str | None) -> Table:
    headings = "token", "probability", "model_probability", "entropy", "model_entropy", "kept"
    rows = [
        [
            visible(label),
            f"{s.probability:.3f}",
            f"{s.model_probability:.3f}",
            f"{s.entropy:.2f}",
            f"{s.model_entropy:.2f}",
            str(s.kept),
        ]
        for s, label in zip(steps, labels, strict=True)
    ]
    return Table([say(f"lab.{name}", lang) for name in headings], rows)
