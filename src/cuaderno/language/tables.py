"""One kind of table for every result, which the terminal and Jupyter both show."""

import io
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING

from cuaderno.language.display import safe

if TYPE_CHECKING:
    import rich.console


@dataclass
class Table:
    headings: list[str]
    rows: list[list[str]]
    totals: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    text_columns: int = 1  # the rest hold numbers

    def __rich__(self) -> "rich.console.Group":
        from rich import box
        from rich.console import Group
        from rich.table import Table as Grid
        from rich.text import Text

        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for index, heading in enumerate(self.headings):
            grid.add_column(
                Text(safe(heading)), justify="left" if index < self.text_columns else "right", overflow="fold"
            )
        for row in [*self.rows, *([[]] if self.totals else []), *self.totals]:
            grid.add_row(*(Text(safe(cell)) for cell in row))
        return Group(grid, *(Text(safe(note)) for note in ["", *self.notes] if self.notes))

    def __str__(self) -> str:
        from rich.console import Console

        Console(file=(text := io.StringIO()), width=160, force_jupyter=False, force_terminal=False).print(self)
        return "\n".join(line.rstrip() for line in text.getvalue().splitlines())

    def html(self) -> str:
        def lines(rows: list[list[str]], tag: str = "td") -> str:
            return "".join(f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in row)}</tr>" for row in rows)

        sections = {"thead": lines([self.headings], "th"), "tbody": lines(self.rows), "tfoot": lines(self.totals)}
        parts = "".join(f"<{tag}>{content}</{tag}>" for tag, content in sections.items())
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        return f'<table class="tex2jax_ignore mathjax_ignore">{parts}</table>{notes}'


class Tabular(ABC):
    @abstractmethod
    def table(self, lang: str | None = None) -> Table: ...

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table().html()
