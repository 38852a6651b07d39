"""How commands write: results to standard output, everything else to standard error, and text as text."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cuaderno.language import say
from cuaderno.language.display import safe, strict_json

if TYPE_CHECKING:
    from rich.console import Console


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def show_table(table: Any) -> None:
    console().print(table) if sys.stdout.isatty() else print(table)


def show(text: str = "") -> None:
    print(safe(text))


def remark(text: str) -> None:
    sys.stdout.flush()
    print(safe(text), file=sys.stderr)


def show_json(value: Any) -> None:
    print(strict_json(value, indent=2))


@contextmanager
def progress(wanted: bool = True) -> Iterator[Callable[[str, int, int], None]]:
    """Yields `report(label, done, total)`, which draws a bar if standard error is a terminal."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda label, done, total: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None, visible=False)
        yield lambda label, done, total: bar.update(
            task, description=safe(label), completed=done, total=total, visible=True
        )


def describe_source(model: str | None, chat: bool, seed: int | None, lang: str | None) -> str:
    parts = [model, say("run.chat" if chat else "run.raw", lang)] if model else []
    return ", ".join(parts + ([] if seed is None else [say("run.seed", lang, seed=seed)]))


def save_plot(path: Path | None, panels: Sequence[Callable[[Any], Any]], size: tuple[float, float] = (8, 4.2)) -> None:
    if path:
        from cuaderno.plots import save

        save(path, panels, size)


def is_interrupt(error: BaseException | None) -> bool:
    """Ctrl-C that lands while Numba hands back an array comes out wrapped in SystemErrors."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or is_interrupt(error.__cause__))
