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

# Seconds to wait for a lock that another process holds. One of our own transactions holds it for milliseconds.
_PATIENT_WAIT = 20.0  # when money is at stake
_USUAL_WAIT = 2.0
_REPEATED_WAIT = 0.05  # once the file was found locked, so that one command does not wait again and again
_found_locked: set[Path] = set()


class StoreError(CuadernoError):
    """The user's data cannot be read or written."""


def database_path() -> Path:
    from platformdirs import user_data_path

    return (_chosen_home() or user_data_path("cuaderno-vivo", appauthor=False)) / "cuaderno.sqlite3"


def cache_folder() -> Path:
    """For what can be made again."""
    from platformdirs import user_cache_path

    return _chosen_home() or user_cache_path("cuaderno-vivo", appauthor=False)


def _chosen_home() -> Path | None:
    home = os.environ.get("CUADERNO_HOME")
    return Path(os.path.expanduser(home)) if home else None


@contextmanager
def transaction(*, write: bool, patient: bool = False) -> Iterator[sqlite3.Connection]:
    """All or nothing. A writer holds the lock from the start, so what it reads stays true until it commits.

    Reading creates nothing: with no file yet, it sees an empty database. `patient` waits longer for a lock.
    """
    path = database_path()
    try:
        if write:
            create_private_file(path)
        with closing(_connect(path, _lock_wait(path, patient))) as connection:
            outdated = _version(connection, path) < len(MIGRATIONS)
            connection.execute("BEGIN IMMEDIATE" if write or outdated else "BEGIN")
            _migrate(connection, path)
            yield connection
            connection.execute("COMMIT")
    except (sqlite3.Error, OSError) as error:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith("SQLITE_BUSY"):
            _found_locked.add(path)
            mend = "close the program that has it open"
        elif code.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            mend = "move it aside to start a new one"
        else:
            mend = "CUADERNO_HOME can name another folder"
        cause = getattr(error, "strerror", None) or error
        raise StoreError(f"{path} cannot be used ({cause}); {mend}") from error
    if write:
        _found_locked.discard(path)


def create_private_file(path: Path) -> None:
    """Makes the file, readable by its owner alone."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    # An existing file is not opened: closing it again would drop this process's SQLite locks on it.
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)


def _lock_wait(path: Path, patient: bool) -> float:
    if patient:
        return _PATIENT_WAIT
    return _REPEATED_WAIT if path in _found_locked else _USUAL_WAIT


def _connect(path: Path, lock_wait: float) -> sqlite3.Connection:
    target = path if path.exists() else ":memory:"
    connection = sqlite3.connect(target, timeout=lock_wait, isolation_level=None)
    connection.row_factory = sqlite3.Row
    connection.text_factory = _text_or_bytes
    connection.execute("PRAGMA secure_delete = ON")
    return connection


def _text_or_bytes(value: bytes) -> str | bytes:
    """Damaged text stays bytes, so that it fails the check of its own row and not the whole query."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value


def _version(connection: sqlite3.Connection, path: Path) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise StoreError(f"{path} was written by a newer Cuaderno Vivo (format {version}); upgrade to use it")
    return version


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    # The version is read again under the lock, since another process may have migrated the file meanwhile.
    for version in range(_version(connection, path), len(MIGRATIONS)):
        for statement in MIGRATIONS[version]:
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {version + 1}")


def preference(connection: sqlite3.Connection, name: str, default: str) -> str:
    row = connection.execute("SELECT value FROM preferences WHERE name = ?", (name,)).fetchone()
    return str(row["value"]) if row else default


def set_preference(name: str, value: str) -> None:
    with transaction(write=True) as connection:
        connection.execute("INSERT OR REPLACE INTO preferences VALUES (?, ?)", (name, value))
