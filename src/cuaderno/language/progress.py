"""How long work reports its progress, and the bar that shows it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from cuaderno.language.display import safe

if TYPE_CHECKING:
    from rich import progress

Progress = Callable[[str, int, int], None]  # takes a label, the steps done, and the steps in all
_SHOWING: ContextVar["progress.Progress | None"] = ContextVar("display", default=None)


def no_progress(label: str, done: int, total: int) -> None:
    pass


@contextmanager
def progress_bar(wanted: bool | Progress | None = True) -> Iterator[Progress]:
    """Yields a function to report to. Unless `wanted` is one, it draws a bar in a terminal or a notebook."""
    if callable(wanted):
        yield wanted
        return
    in_a_notebook = "ipykernel" in sys.modules
    if not (wanted and (sys.stderr.isatty() or in_a_notebook)):
        yield no_progress
        return
    with _display(in_a_notebook) as display:
        task = display.add_task("", total=None, visible=False)

        def report(label: str, done: int, total: int) -> None:
            display.update(task, description=safe(label), completed=done, total=total, visible=True)

        try:
            yield report
        finally:
            display.remove_task(task)


@contextmanager
def _display(in_a_notebook: bool) -> Iterator["progress.Progress"]:
    """Work within other work, such as a download for a search, gets a line in the display that is showing."""
    if showing := _SHOWING.get():
        yield showing
        return
    from rich import progress
    from rich.console import Console

    # A notebook shows a line that is written over, as a terminal does. rich's own way there needs a widget package.
    console = Console(stderr=True, force_jupyter=False, force_terminal=True if in_a_notebook else None)
    label_column = progress.TextColumn("{task.description}", markup=False)
    columns = label_column, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
    display = progress.Progress(*columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=2)
    _SHOWING.set(display)
    try:
        with display:
            yield display
    finally:
        _SHOWING.set(None)
