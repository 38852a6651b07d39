"""Bringing the index up to date with the disk, so that nothing is quoted stale."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from cuaderno.errors import InputError
from cuaderno.language.progress import Progress, no_progress
from cuaderno.notebook.retrieval import tables
from cuaderno.notes import Note, Skipped
from cuaderno.notes.folders import no_notes_error, notify_unread, survey_files
from cuaderno.notes.stamps import stamp_of

_NOTES_AT_ONCE = 100  # in one transaction; Ctrl-C loses no more
# Some file systems keep times to two seconds, so a file that changed so lately could change again unseen.
_CLOCK_TICK_NS = 2 * 10**9
_READ_AGAIN = ""  # a stamp that no file has


def refresh(connection: sqlite3.Connection, source: Path, entries: list[Path | Skipped], progress: Progress) -> None:
    """`entries` are the `files_at` a file or a folder. It tells of what was not read, and raises if that is all."""
    files = _by_key([entry for entry in entries if isinstance(entry, Path)], source)
    _update(connection, _stamps_in(connection), files, progress)
    passed_over = [entry for entry in entries if isinstance(entry, Skipped)]
    _tell_of_unread(connection, source, passed_over)


def refresh_overlap(connection: sqlite3.Connection, its_source: Path, searched: Path) -> None:
    """For another index that has some of the searched notes, such as a subfolder's. It gains no new ones."""
    its_folder = its_source if os.path.isdir(its_source) else its_source.parent
    shared = _stamps_in(connection)
    if its_folder in searched.parents:
        start = os.fsencode(searched.relative_to(its_folder).as_posix() + "/")
        shared = {key: stamp for key, stamp in shared.items() if (key + b"/").startswith(start)}
    paths = {key: its_folder / os.fsdecode(key) for key in shared}
    _update(connection, shared, {key: path for key, path in paths.items() if os.path.isfile(path)}, no_progress)


def require_left_out(connection: sqlite3.Connection, source: Path, entries: list[Path | Skipped]) -> None:
    """A command that excludes less may have put these files back into the index since it was refreshed."""
    excluded = [entry.path for entry in entries if isinstance(entry, Skipped) and entry.reason == "excluded"]
    for key in _by_key(excluded, source):
        if connection.execute("SELECT 1 FROM notes WHERE path = ?", (key,)).fetchone():
            raise tables.IndexInUseError("another command is searching the notes that this one excludes")


def _stamps_in(connection: sqlite3.Connection) -> dict[bytes, str]:
    return dict(connection.execute("SELECT path, stamp FROM notes"))


def _update(
    connection: sqlite3.Connection, indexed: dict[bytes, str], files: dict[bytes, Path], progress: Progress
) -> None:
    """Makes the notes that have these stamps in the index be these files."""
    # Stamped before they are read, so that a change in between shows next time.
    now = time.time_ns()
    stamps = {key: _stamp(path, now) for key, path in files.items()}

    gone = indexed.keys() - files.keys()
    changed = [key for key, stamp in stamps.items() if stamp == _READ_AGAIN or stamp != indexed.get(key)]
    if gone:
        with tables.transaction(connection, write=True):
            for key in gone:
                tables.remove_note(connection, key)
    for start in range(0, len(changed), _NOTES_AT_ONCE):
        progress("index", start, len(changed))
        keys = changed[start : start + _NOTES_AT_ONCE]
        outcomes = list(survey_files([files[key] for key in keys]))  # slow, so done before the lock is taken
        with tables.transaction(connection, write=True):
            for key, outcome in zip(keys, outcomes, strict=True):
                _replace(connection, key, stamps[key], outcome)
    tables.forget_what_was_removed(connection)  # last, so that a note that was only moved keeps its vectors


def _replace(connection: sqlite3.Connection, key: bytes, stamp: str, outcome: Note | Skipped) -> None:
    tables.remove_note(connection, key)
    if isinstance(outcome, Note):
        tables.add_note(connection, key, stamp, outcome)
    else:
        tables.add_skipped(connection, key, _READ_AGAIN if outcome.may_pass else stamp, outcome)


def _by_key(paths: Iterable[Path], source: Path) -> dict[bytes, Path]:
    """A key is the path from the source's folder, so that one index serves however the folder is named."""
    folder = source if os.path.isdir(source) else source.parent
    start = len(str(folder / "x")) - 1  # cutting the text is many times quicker than `relative_to`
    return {os.fsencode(str(path)[start:].replace(os.sep, "/")): path for path in paths}


def _stamp(path: Path, now: int) -> str:
    """Changes whenever the note may: with its file, or with the code that reads it."""
    try:
        stamp = stamp_of(path)
    except OSError:
        return _READ_AGAIN
    if abs(now - max(stamp.modified_ns, stamp.changed_ns)) < _CLOCK_TICK_NS:
        return _READ_AGAIN
    return f"{stamp} {_reader_version()}"


@cache
def _reader_version() -> str:
    """Changes with the code that reads and cuts notes, so that an upgrade reads them again. Their vectors stay."""
    package = Path(__file__).parents[2]
    digest = hashlib.blake2b(digest_size=6)
    for folder in ("notes", "notebook/retrieval", "text"):
        for file in sorted((package / folder).rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()


def _tell_of_unread(connection: sqlite3.Connection, source: Path, passed_over: list[Skipped]) -> None:
    is_folder = os.path.isdir(source)
    folder = source if is_folder else source.parent
    skipped = passed_over + [
        Skipped(folder / os.fsdecode(path), reason, os.fsdecode(message))
        for path, reason, message in connection.execute(
            "SELECT path, skipped_for, skipped_message FROM notes WHERE skipped_for IS NOT NULL"
        )
    ]
    if skipped and not is_folder:
        raise InputError(f"{source}: {skipped[0].message}")
    if not connection.execute("SELECT 1 FROM windows LIMIT 1").fetchone():
        raise no_notes_error(source, passed_over)

    unread_pages: dict[Path | None, list[int]] = {
        folder / os.fsdecode(path): [int(page) for page in pages.split()]
        for path, pages in connection.execute("SELECT path, unread_pages FROM notes WHERE unread_pages != ''")
    }
    # An empty file hides no answer, so it is not told of with every question.
    may_hold_an_answer = [entry for entry in skipped if entry.reason not in ("empty", "no prose")]
    notify_unread(folder, may_hold_an_answer, unread_pages)
