"""The log of runs: enough to compare settings and repeat a run, and no one's text unless they ask."""

import json
import math
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from cuaderno.errors import InputError, notify
from cuaderno.store.database import StoreError, preference, set_preference, transaction


@dataclass
class LoggedRun:
    command: str
    model: str | None
    settings: dict[str, Any]
    seed: int | None
    mean_entropy: float | None
    seconds: float
    arguments: list[str]  # those of the command that repeats it
    text_left_out: bool  # they lack a prompt or the like
    time: str = field(default_factory=lambda: datetime.now().astimezone().isoformat(timespec="seconds"))
    id: int | None = None


def record(run: LoggedRun) -> None:
    """Logs the run, unless the log is off. A log that cannot be written is only a notice."""
    row = asdict(run) | {
        "settings": json.dumps(run.settings),
        "arguments": json.dumps(run.arguments),
        "seed": None if run.seed is None else str(run.seed),  # a seed can outgrow SQLite's integers
        "model": run.model and run.model.encode(errors="replace").decode(),
        "mean_entropy": None if run.mean_entropy is None or math.isnan(run.mean_entropy) else run.mean_entropy,
    }
    try:
        if is_on():
            with transaction(write=True) as connection:
                connection.execute(f"INSERT INTO runs ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
    except StoreError as error:
        notify(f"this run was not logged: {error}")


def latest(limit: int) -> list[LoggedRun]:
    return _select("ORDER BY id DESC LIMIT ?", limit)


def find(run_id: int) -> LoggedRun:
    if not (runs := _select("WHERE id = ?", run_id)):
        raise InputError(f"the log has no run {run_id}; `cuaderno log` lists the runs")
    return runs[0]


def clear() -> int:
    with transaction(write=True) as connection:
        return connection.execute("DELETE FROM runs").rowcount


def is_on() -> bool:
    with transaction(write=False) as connection:
        return preference(connection, "log", "on") == "on"


def turn(on: bool) -> None:
    set_preference("log", "on" if on else "off")


def _select(clause: str, number: int) -> list[LoggedRun]:
    with transaction(write=False) as connection:
        rows = connection.execute(f"SELECT * FROM runs {clause}", (min(number, 2**63 - 1),)).fetchall()
    readers: dict[str, Any] = {"settings": json.loads, "arguments": json.loads, "seed": int, "text_left_out": bool}
    return [
        LoggedRun(**dict(row) | {name: read(row[name]) for name, read in readers.items() if row[name] is not None})
        for row in rows
    ]
