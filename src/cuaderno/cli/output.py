"""How commands write: results to standard output, everything else to standard error, and text as text."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from cuaderno.language import say
from cuaderno.language.display import safe, strict_json

if TYPE_CHECKING:
    from rich.console import Console

    from cuaderno.language.tables import Table

ReportProgress = Callable[[str, int, int], None]  # takes a label, how much is done, and the total


def show(text: str = "") -> None:
    print(safe(text))


def show_table(table: "Table") -> None:
    if sys.stdout.isatty():
        _console().print(table)  # fitted to the terminal's width
    else:
        print(table)


def show_json(value: Any) -> None:
    print(strict_json(value, indent=2))


def remark(text: str) -> None:
    """Writes a line to standard error, after all that is waiting to go to standard output."""
    sys.stdout.flush()
    print(safe(text), file=sys.stderr)


def show_error(message: str) -> None:
    one_line = " ".join(message.split())
    remark(f"Error: {one_line}")


def announce_run(model: str | None, chat: bool, seed: int | None, lang: str | None) -> None:
    """Names the model, how it reads the prompt, and the seed: those of them that the run has."""
    parts = []
    if model:
        parts.append(model)
        parts.append(say("run.chat" if chat else "run.raw", lang))
    if seed is not None:
        parts.append(say("run.seed", lang, seed=seed))
    if parts:
        remark(", ".join(parts))


@contextmanager
def progress(wanted: bool = True) -> Iterator[ReportProgress]:
    """Yields a function to report progress to. It draws a bar if standard error is a terminal."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda label, done, total: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(*columns, console=_console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None, visible=False)

        def report(label: str, done: int, total: int) -> None:
            bar.update(task, description=safe(label), completed=done, total=total, visible=True)

        yield report


def _console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
