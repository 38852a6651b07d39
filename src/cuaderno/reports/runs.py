"""The log of runs as a table."""

from collections.abc import Sequence
from pathlib import Path

from cuaderno.language import say
from cuaderno.language.tables import Table
from cuaderno.store.runs import LoggedRun

_TEXT_COLUMNS = ("run.id", "run.when", "run.command", "lab.model", "run.settings")
_NUMBER_COLUMNS = ("run.seed_column", "lab.mean_entropy", "run.seconds")


def runs_table(runs: Sequence[LoggedRun], lang: str | None) -> Table:
    headings = [say(key, lang) for key in _TEXT_COLUMNS + _NUMBER_COLUMNS]
    return Table(headings, [_row(run) for run in runs], text_columns=len(_TEXT_COLUMNS))


def _row(run: LoggedRun) -> list[str]:
    to_the_minute = run.time[: len("2027-01-01T09:30")]
    return [
        str(run.id),
        to_the_minute.replace("T", " "),
        run.command,
        Path(run.model or "").name,
        " ".join(f"{name}={value}" for name, value in run.settings.items()),
        "" if run.seed is None else str(run.seed),
        "" if run.mean_entropy is None else f"{run.mean_entropy:.2f}",
        f"{run.seconds:.1f}",
    ]
