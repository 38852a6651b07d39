"""The log of runs: enough to compare settings and repeat a run, and no one's text unless they ask."""

import json
import sqlite3
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

import msgspec

from cuaderno.errors import InputError, notify
from cuaderno.language.display import encodable
from cuaderno.store.database import StoreError, preference, set_preference, transaction

_LARGEST_SQLITE_INTEGER = 2**63 - 1
_INSERT = """
    INSERT INTO runs (time, command, model, settings, seed, mean_entropy, seconds, arguments, text_left_out)
    VALUES (:time, :command, :model, :settings, :seed, :mean_entropy, :seconds, :arguments, :text_left_out)
"""


@dataclass
class LoggedRun:
    command: str
    model: str | None
    settings: dict[str, Any]
    seed: int | None
    mean_entropy: float | None
    seconds: float
    arguments: list[str]  # those of the command that repeats the run
    text_left_out: bool  # the arguments lack the prompt, or other text of the user's
    time: str = field(default_factory=lambda: datetime.now().astimezone().isoformat(timespec="seconds"))
    id: int | None = None


def record(run: LoggedRun) -> None:
    """Logs the run, unless the log is off. A log that cannot be written is only a notice."""
    try:
        if is_on():
            with transaction(write=True) as connection:
                connection.execute(_INSERT, _to_row(run))
    except StoreError as error:
        notify(f"this run was not logged: {error}")


def latest(limit: int) -> list[LoggedRun]:
    """The last `limit` runs, newest first. A damaged one is left out, with a notice."""
    found = []
    for row in _select("ORDER BY id DESC LIMIT ?", limit):
        try:
            found.append(_from_row(row))
        except StoreError as error:
            notify(str(error))
    return found


def find(run_id: int) -> LoggedRun:
    rows = _select("WHERE id = ?", run_id)
    if not rows:
        raise InputError(f"the log has no run {run_id}; `cuaderno log` lists the runs")
    return _from_row(rows[0])


def clear() -> int:
    with transaction(write=True) as connection:
        return connection.execute("DELETE FROM runs").rowcount


def is_on() -> bool:
    """A damaged preference counts as off, since it may have been."""
    with transaction(write=False) as connection:
        return preference(connection, "log", default="on") == "on"


def turn(on: bool) -> None:
    set_preference("log", "on" if on else "off")


def _select(clause: str, number: int) -> list[sqlite3.Row]:
    with transaction(write=False) as connection:
        return connection.execute(f"SELECT * FROM runs {clause}", (min(number, _LARGEST_SQLITE_INTEGER),)).fetchall()


def _to_row(run: LoggedRun) -> dict[str, Any]:
    row = asdict(run)
    row["settings"] = json.dumps(run.settings)
    row["arguments"] = json.dumps(run.arguments)
    if run.seed is not None:
        row["seed"] = str(run.seed)  # a seed can outgrow SQLite's integers
    if run.model is not None:
        row["model"] = encodable(run.model)  # a path may not be valid Unicode
    return row


def _from_row(row: sqlite3.Row) -> LoggedRun:
    fields = dict(row)
    try:
        fields["settings"] = json.loads(row["settings"])
        fields["arguments"] = json.loads(row["arguments"])
        if row["seed"] is not None:
            fields["seed"] = int(row["seed"])
        return msgspec.convert(fields, LoggedRun, strict=False)  # not strict, since SQLite stores a bool as 0 or 1
    except (ValueError, TypeError, RecursionError, msgspec.ValidationError):
        raise StoreError(f"run {row['id']} of the log is damaged; `cuaderno log --clear` empties the log") from None
