"""One kind of table for every result, which the terminal and Jupyter both show."""

import io
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING

from cuaderno.language.display import safe

if TYPE_CHECKING:
    from rich.console import Group
    from rich.text import Text

_PLAIN_TEXT_WIDTH = 160
_NO_MATHS = "tex2jax_ignore mathjax_ignore"  # or Jupyter would typeset a "$" in a token


@dataclass
class Table:
    headings: list[str]
    rows: list[list[str]]
    totals: list[list[str]] = field(default_factory=list)  # rows set apart at the foot
    notes: list[str] = field(default_factory=list)  # lines under the table
    text_columns: int = 1  # the first columns hold text, and the rest hold numbers

    def __rich__(self) -> "Group":
        from rich import box
        from rich.console import Group
        from rich.table import Table as Grid

        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for index, heading in enumerate(self.headings):
            holds_text = index < self.text_columns
            grid.add_column(_literal(heading), justify="left" if holds_text else "right", overflow="fold")
        for row in self.rows:
            grid.add_row(*map(_literal, row))
        if self.totals:
            grid.add_row()
        for row in self.totals:
            grid.add_row(*map(_literal, row))
        if not self.notes:
            return Group(grid)
        return Group(grid, "", *map(_literal, self.notes))

    def __str__(self) -> str:
        from rich.console import Console

        buffer = io.StringIO()
        Console(file=buffer, width=_PLAIN_TEXT_WIDTH, force_jupyter=False, force_terminal=False).print(self)
        return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())

    def html(self) -> str:
        head = _html_row(self.headings, "th")
        body = "".join(_html_row(row, "td") for row in self.rows)
        foot = "".join(_html_row(row, "td") for row in self.totals)
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        sections = f"<thead>{head}</thead><tbody>{body}</tbody><tfoot>{foot}</tfoot>"
        return f'<table class="{_NO_MATHS}">{sections}</table>{notes}'


class Tabular(ABC):
    """A result that shows as its table, in a Python prompt and in Jupyter."""

    @abstractmethod
    def table(self, lang: str | None = None) -> Table: ...

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table().html()


def _literal(text: str) -> "Text":
    """Given a plain str, rich would obey markup such as [red]."""
    from rich.text import Text

    return Text(safe(text))


def _html_row(cells: list[str], tag: str) -> str:
    content = "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells)
    return f"<tr>{content}</tr>"
