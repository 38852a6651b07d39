"""Where an index is kept, and what happens when that file cannot be used."""

import hashlib
import os
import sqlite3
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from cuaderno.errors import notify
from cuaderno.notebook.retrieval import tables
from cuaderno.store.database import cache_folder, create_private_file

Result = TypeVar("Result")

_LOCK_WAIT = 3.0  # seconds; one of our own transactions holds the lock for a fraction of one
# Not the file's fault, so a new one would do no better.
_UNUSABLE = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_FULL", "SQLITE_IOERR")


def index_path(source: Path) -> Path:
    """One file for each folder or note that is searched."""
    name = hashlib.sha256(os.fsencode(source.resolve())).hexdigest()[:20]
    return cache_folder() / "indexes" / f"{name}.sqlite3"


def in_memory() -> sqlite3.Connection:
    tables.require_full_text_search()
    connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    tables.create_tables(connection)
    return connection


def with_index_file(source: Path, work: Callable[[sqlite3.Connection], Result]) -> Result:
    """A damaged or outdated file is built again. A locked or read-only one is bypassed, in memory."""
    tables.require_full_text_search()  # or a sound file would be taken for a damaged one
    path = index_path(source)
    try:
        try:
            return _with_file(path, source, work)
        except sqlite3.DatabaseError as error:
            if not _is_damage(error):
                raise
            _remove_damaged(path, error)
            return _with_file(path, source, work)
    except (sqlite3.DatabaseError, _NoFileError) as error:
        notify(f"the index {path} cannot be used ({error}), so this search keeps one in memory")
    with closing(in_memory()) as connection:
        borrow_vectors(source, connection)
        return work(connection)


def with_overlapping_indexes(source: Path, work: Callable[[sqlite3.Connection, Path], None]) -> None:
    """Gives `work` each index of something that is inside `source` or holds it, and what it is the index of.

    One that is in use is left for the next time. One that is damaged, outdated or of something that is gone is removed.
    """
    tables.require_full_text_search()
    own_path = index_path(source)
    source = source.resolve()
    for path in _index_files(own_path.parent):
        other = None if path == own_path else _source_of(path)
        if other is None or not (other.is_relative_to(source) or source.is_relative_to(other)):
            continue
        with suppress(_NoFileError):
            if not os.path.lexists(other):
                _remove(path)
                continue
            try:
                with closing(_connect(path, lock_wait=0)) as connection:
                    _require_this_version(connection)
                    work(connection, other)
            except sqlite3.DatabaseError as error:
                if _is_damage(error):
                    _remove_damaged(path, error)


class _NoFileError(Exception):
    """The file cannot be made or removed."""


def _with_file(path: Path, source: Path, work: Callable[[sqlite3.Connection], Result]) -> Result:
    try:
        create_private_file(path)
    except OSError as error:
        raise _NoFileError(error.strerror) from error
    with closing(_connect(path, _LOCK_WAIT)) as connection:
        connection.execute("PRAGMA synchronous = NORMAL")
        if tables.schema_version(connection) == 0:
            tables.create_tables(connection)
        _require_this_version(connection)
        if tables.fact(connection, "source") is None:  # it is new, or the command that made it was stopped just then
            tables.set_fact(connection, "source", os.fsencode(source.resolve()))
            _remove_orphans(path)
        return work(connection)


def _connect(path: Path, lock_wait: float) -> sqlite3.Connection:
    """It never makes the file, which would not be private. Opening it undoes what a killed command left half done."""
    connection = sqlite3.connect(
        f"{path.absolute().as_uri()}?mode=rw", uri=True, timeout=lock_wait, isolation_level=None
    )
    connection.execute("PRAGMA secure_delete = ON")
    return connection


def _require_this_version(connection: sqlite3.Connection) -> None:
    if tables.schema_version(connection) != tables.SCHEMA_VERSION:
        raise tables.DamagedIndexError("it is of another version")


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    return not getattr(error, "sqlite_errorname", "").startswith(_UNUSABLE)


def borrow_vectors(source: Path, connection: sqlite3.Connection) -> None:
    """They take far longer to make than all the rest, and a file that cannot be written can often be read."""
    with suppress(sqlite3.DatabaseError), closing(_connect(index_path(source), lock_wait=0)) as file:
        if tables.schema_version(file) == tables.SCHEMA_VERSION:
            with tables.transaction(connection, write=True):
                connection.executemany("INSERT INTO facts VALUES (?, ?)", file.execute("SELECT * FROM facts"))
                connection.executemany("INSERT INTO vectors VALUES (?, ?)", file.execute("SELECT * FROM vectors"))


def _remove_orphans(new_index: Path) -> None:
    """The index of a folder that was moved or deleted would keep its notes' text for ever."""
    for path in _index_files(new_index.parent):
        source = _source_of(path)
        if source is not None and not os.path.lexists(source):
            with suppress(_NoFileError):
                _remove(path)


def _index_files(folder: Path) -> list[Path]:
    try:
        return list(folder.glob("*.sqlite3"))
    except OSError:
        return []


def _source_of(path: Path) -> Path | None:
    """What it is the index of, if that can be read now."""
    with suppress(sqlite3.DatabaseError), closing(_connect(path, lock_wait=0)) as connection:
        if isinstance(source := tables.fact(connection, "source"), bytes):
            return Path(os.fsdecode(source))
    return None


def _remove_damaged(path: Path, error: sqlite3.DatabaseError) -> None:
    # The error still holds the query that failed, which keeps the file open, and Windows removes no open file.
    traceback.clear_frames(error.__traceback__)
    _remove(path)


def _remove(path: Path) -> None:
    try:
        for file in (path, path.with_name(f"{path.name}-journal")):
            file.unlink(missing_ok=True)
    except OSError as error:
        raise _NoFileError(error.strerror) from error
