"""How commands write: results to standard output, everything else to standard error, and text as text."""

import json
import math
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

# Control characters other than tab and newline, and the marks that reorder a line.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def safe(text: str) -> str:
    """`text` with anything that a terminal would obey spelled out."""
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text)


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    terminal = (sys.stderr if stderr else sys.stdout).isatty()
    width = None if terminal else 120
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def table(*headings: str, text_columns: int = 1) -> "Table":
    """A plain table. Columns after the first `text_columns` hold numbers. Pass cells through `safe`."""
    from rich import box
    from rich.table import Table

    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        result.add_column(safe(heading), justify="left" if index < text_columns else "right", overflow="fold")
    return result


def show(text: str = "") -> None:
    print(safe(text))


def remark(text: str) -> None:
    print(safe(text), file=sys.stderr)


def show_json(value: Any) -> None:
    """Strict JSON, in which an infinity is null. It is ASCII, so that any console and pipe can carry it."""
    print(json.dumps(_finite(value), indent=2, allow_nan=False))


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """Yields `report(label, done, total)`, which draws a bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda label, done, total: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None, visible=False)
        yield lambda label, done, total: bar.update(
            task, description=safe(label), completed=done, total=total, visible=True
        )
