"""How long work reports its progress, and the bar that shows it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cuaderno.language.display import safe

Progress = Callable[[str, int, int], None]  # takes a label, the steps done, and the steps in all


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
    from rich import progress
    from rich.console import Console

    # A notebook shows a line that is written over, as a terminal does. rich's own way there needs a widget package.
    console = Console(stderr=True, force_jupyter=False, force_terminal=True if in_a_notebook else None)
    label_column = progress.TextColumn("{task.description}", markup=False)
    columns = label_column, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
    with progress.Progress(
        *columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=2
    ) as bar:
        task = bar.add_task("", total=None, visible=False)

        def report(label: str, done: int, total: int) -> None:
            bar.update(task, description=safe(label), completed=done, total=total, visible=True)

        yield report
