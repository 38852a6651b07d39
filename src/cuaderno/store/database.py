"""Opening the file, bringing its schema up to date, and transactions."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from cuaderno.errors import CuadernoError

# Append only: entry i takes a file from version i to i + 1, and released entries never change.
MIGRATIONS = [
    [
        "CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE runs (
            id INTEGER PRIMARY KEY, time TEXT NOT NULL, command TEXT NOT NULL, model TEXT, settings TEXT NOT NULL,
            seed TEXT, mean_entropy REAL, seconds REAL NOT NULL, arguments TEXT NOT NULL, text_left_out INTEGER NOT NULL
        )""",
        "CREATE TABLE results (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE spending (
            id INTEGER PRIMARY KEY, time TEXT NOT NULL, month TEXT NOT NULL, task TEXT NOT NULL, model TEXT NOT NULL,
            effort TEXT, nano_usd INTEGER NOT NULL, settled INTEGER NOT NULL, input_tokens INTEGER,
            output_tokens INTEGER, outcome TEXT
        )""",
        "CREATE INDEX spending_by_month ON spending (month, nano_usd)",
    ],
]
_WAIT_SECONDS = 30  # for another process's transaction


class StoreError(CuadernoError):
    """The user's data cannot be read or written."""


def database_path() -> Path:
    from platformdirs import user_data_path

    home = os.environ.get("CUADERNO_HOME")
    return (
        Path(os.path.expanduser(home)) if home else user_data_path("cuaderno-vivo", appauthor=False)
    ) / "cuaderno.sqlite3"


@contextmanager
def transaction(*, write: bool) -> Iterator[sqlite3.Connection]:
    """All or nothing. A writer holds the lock from the start, so what it reads stays true until it commits.

    Reading creates nothing: with no file yet, it sees an empty database.
    """
    path = database_path()
    try:
        if write:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with suppress(FileExistsError):  # closing a file that is in use would drop this process's locks on it
                path.touch(mode=0o600, exist_ok=False)
        target = path if write or path.exists() else ":memory:"
        with closing(sqlite3.connect(target, timeout=_WAIT_SECONDS, isolation_level=None)) as connection:
            connection.row_factory = sqlite3.Row
            connection.execute("PRAGMA secure_delete = ON")
            outdated = _version(connection, path) < len(MIGRATIONS)
            connection.execute("BEGIN IMMEDIATE" if write or outdated else "BEGIN")
            for version in range(_version(connection, path), len(MIGRATIONS)):
                for statement in MIGRATIONS[version]:
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {version + 1}")
            yield connection
            connection.execute("COMMIT")
    except (sqlite3.Error, OSError) as error:
        damaged = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT"))
        mend = "move it aside to start a new one" if damaged else "CUADERNO_HOME can name another folder"
        raise StoreError(f"{path} cannot be used ({getattr(error, 'strerror', None) or error}); {mend}") from error


def _version(connection: sqlite3.Connection, path: Path) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise StoreError(f"{path} was written by a newer Cuaderno Vivo (format {version}); upgrade to use it")
    return version


def preference(connection: sqlite3.Connection, name: str, default: str) -> str:
    row = connection.execute("SELECT value FROM preferences WHERE name = ?", (name,)).fetchone()
    return str(row[0]) if row else default


def set_preference(name: str, value: str) -> None:
    with transaction(write=True) as connection:
        connection.execute("INSERT OR REPLACE INTO preferences VALUES (?, ?)", (name, value))
