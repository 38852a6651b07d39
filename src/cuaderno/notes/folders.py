"""Reading files and folders of notes, and telling the user what was left out."""

import os
import stat
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from cuaderno.errors import InputError, notify
from cuaderno.language.display import command_line
from cuaderno.language.messages import Message, message_of
from cuaderno.notes.exclusions import Exclude, Exclusions, patterns_in, portable_name
from cuaderno.notes.files import (
    UNSUPPORTED_MESSAGE,
    UNSUPPORTED_SUFFIXES,
    Reason,
    UnusableNoteError,
    load_file,
    parse_file,
    why_it_is_missing,
)
from cuaderno.notes.note import Note
from cuaderno.notes.structure import title_of
from cuaderno.text.words import language_of

SUFFIXES = (".md", ".markdown", ".txt", ".docx", ".pdf")
_MOST_NAMED = 3  # with more files than this to tell of, one notice counts them
_LANGUAGE_SAMPLE = 200  # sentences, spread over the folder
_BATCH_SIZE = 200_000  # characters
_COUNTED_AS = {
    "empty": "empty",
    "no prose": "with no prose",
    "unreadable": "unreadable",
    "unsupported": "in an unsupported format",
    "link": "linked from outside",
}


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file, or a folder, that gave no note."""

    path: Path
    reason: Reason
    message: str  # the cause in words, and its mend if it has one
    may_pass: bool = False  # the system could not read it, as when a network drive is away


class _Loaded(NamedTuple):
    path: Path
    content: str | bytes


def read_note(path: str | os.PathLike[str], *, exclude: Exclude = None) -> Note:
    """A file's sentences; or, for a folder, those of all its notes, each of which knows its `path`.

    `exclude` has the names, paths or patterns of files and folders to leave out.
    """
    patterns = patterns_in(exclude)
    source = Path(os.path.expanduser(path))
    if os.path.isdir(source):
        return note_of_parts(tuple(_read_folder(source, patterns)), Path(path), exclude=patterns)
    if excluded := _excluded_file(source, patterns):
        raise InputError(f"{source}: {excluded.message}")
    return _read_named_file(source)


def note_of_parts(notes: tuple[Note, ...], path: Path | None, *, exclude: Exclude = None) -> Note:
    """Several notes as one, as a folder's are. `exclude` is what they were read with."""
    sentences = tuple([sentence for note in notes for sentence in note.sentences])
    sample = sentences[:: len(sentences) // _LANGUAGE_SAMPLE + 1]
    language = language_of(" ".join(sentence.text for sentence in sample))
    return Note(
        sentences, path, language, title=title_of(path) if path else "", parts=notes, exclude=patterns_in(exclude)
    )


def read_notes(paths: Iterable[str | os.PathLike[str]], *, exclude: Exclude = None) -> Iterator[Note]:
    """Each file's note. A bad file that was named is an error; bad files in a folder get a notice."""
    patterns = patterns_in(exclude)
    for given in paths:
        path = Path(os.path.expanduser(given))
        if os.path.isdir(path):
            yield from _read_folder(path, patterns)
        elif excluded := _excluded_file(path, patterns):  # as when a shell's "*.md" names it
            notify(f"skipped {path}: {excluded.message}")
        else:
            yield _read_named_file(path)


def survey_notes(path: str | os.PathLike[str], *, exclude: Exclude = None) -> Iterator[Note | Skipped]:
    """What becomes of a file, or of each file in a folder. A bad file gives no error and no notice."""
    yield from survey_files(files_at(Path(os.path.expanduser(path)), exclude=exclude))


def files_at(path: Path, *, exclude: Exclude = None, quiet: bool = False) -> list[Path | Skipped]:
    """A file itself, or those of a folder that may be notes. Unless `quiet`, an unused pattern gets a notice."""
    patterns = patterns_in(exclude)
    if not os.path.lexists(path):
        raise InputError(f"{path}: {why_it_is_missing(path)}")
    if not os.path.isdir(path):
        return [_excluded_file(path, patterns) or path]
    exclusions = Exclusions(path, patterns)
    entries = _list_folder(path, exclusions)
    if not quiet:
        exclusions.notify_unused()
    return entries


def survey_files(entries: Iterable[Path | Skipped]) -> Iterator[Note | Skipped]:
    for batch in _loaded_batches(entries):
        for loaded in batch:
            yield loaded if isinstance(loaded, Skipped) else _parse_or_skip(loaded)


def find_notes(folder: Path, *, exclude: Exclude = None) -> list[Path]:
    """The files that may be notes, in an order that is the same on every system. Links are not followed."""
    entries = files_at(folder, exclude=exclude)
    _notify_skipped(folder, [entry for entry in entries if isinstance(entry, Skipped)])
    return [entry for entry in entries if isinstance(entry, Path)]


def notify_unread(folder: Path, skipped: list[Skipped], unread_pages: Mapping[Path | None, Sequence[int]]) -> None:
    """Tells of the files that gave no note, and of the PDFs that have pages with no text."""
    _notify_skipped(folder, skipped)
    if len(unread_pages) <= _MOST_NAMED:
        for path, pages in unread_pages.items():
            notify(_unread_pages_notice(path, pages))
    else:
        count = len(unread_pages)
        notify(f"{count:,} PDFs in {folder} have pages with no text, which were not read. {_how_to_list(folder)}")


def no_notes_error(folder: Path, skipped: Iterable[Skipped] = ()) -> InputError:
    if any(entry.reason == "excluded" for entry in skipped):
        return InputError(f"{folder}: this folder has no readable note that is not excluded")
    return InputError(Message("no_readable_note", folder, suffixes=", ".join(SUFFIXES)))


def page_ranges(pages: Iterable[int]) -> str:
    """Such as "2, 5–9"."""
    ranges = []
    for _, members in groupby(enumerate(pages), key=lambda pair: pair[1] - pair[0]):
        run = [page for _, page in members]
        ranges.append(str(run[0]) if len(run) == 1 else f"{run[0]}–{run[-1]}")
    return ", ".join(ranges)


def _read_named_file(path: Path) -> Note:
    try:
        note = parse_file(load_file(path), path)
    except InputError as error:
        raise InputError(message_of(error).about(path)) from error.__cause__
    if note.unread_pages:
        notify(_unread_pages_notice(path, note.unread_pages))
    return note


def _excluded_file(path: Path, patterns: tuple[str, ...]) -> Skipped | None:
    """For a file that was named: its vault's settings do not count, and the folders that it was named with do."""
    top = Path(path.anchor)
    cause = Exclusions(top, patterns).cause_for(portable_name(path.relative_to(top)))
    return Skipped(path, "excluded", cause) if cause else None


def _read_folder(folder: Path, patterns: tuple[str, ...]) -> Iterator[Note]:
    skipped = []
    partly_read = {}
    found_a_note = False
    for result in survey_notes(folder, exclude=patterns):
        if isinstance(result, Skipped):
            skipped.append(result)
            continue
        if result.unread_pages:
            partly_read[result.path] = result.unread_pages
        found_a_note = True
        yield result
    notify_unread(folder, skipped, partly_read)
    if not found_a_note:
        raise no_notes_error(folder, skipped)


def _loaded_batches(entries: Iterable[Path | Skipped]) -> Iterator[list[_Loaded | Skipped]]:
    """Small notes are read faster when many are loaded and then parsed: the processor's caches stay warm."""
    batch: list[_Loaded | Skipped] = []
    size = 0
    for entry in entries:
        loaded = entry if isinstance(entry, Skipped) else _load_or_skip(entry)
        batch.append(loaded)
        if isinstance(loaded, _Loaded):
            size += len(loaded.content)
        if size > _BATCH_SIZE:
            yield batch
            batch = []
            size = 0
    yield batch


def _load_or_skip(path: Path) -> _Loaded | Skipped:
    try:
        return _Loaded(path, load_file(path))
    except InputError as error:
        return _skipped(path, error)


def _parse_or_skip(loaded: _Loaded) -> Note | Skipped:
    try:
        return parse_file(loaded.content, loaded.path)
    except InputError as error:
        return _skipped(loaded.path, error)


def _skipped(path: Path, error: InputError) -> Skipped:
    reason = error.reason if isinstance(error, UnusableNoteError) else "unreadable"
    return Skipped(path, reason, str(error), may_pass=isinstance(error.__cause__, OSError))


def _list_folder(root: Path, exclusions: Exclusions) -> list[Path | Skipped]:
    found: list[tuple[str, Path | Skipped]] = []  # each with its path from the root
    pending = [(root, "")]
    while pending:
        folder, prefix = pending.pop()
        exclusions.enter(folder)
        try:
            with os.scandir(folder) as listing:
                entries = [entry for entry in listing if _may_hold_notes(entry)]
        except OSError as error:
            found.append((prefix, Skipped(folder, "unreadable", str(error.strerror))))
            continue
        for entry in entries:
            path, name = folder / entry.name, prefix + portable_name(entry.name)
            is_link = _is_link(entry)
            if entry.is_dir(follow_symlinks=False) and not is_link:
                pending.append((path, name + "/"))
            elif entry.name.lower().endswith(UNSUPPORTED_SUFFIXES):
                found.append((name, Skipped(path, "unsupported", UNSUPPORTED_MESSAGE)))
            elif entry.is_file(follow_symlinks=False):
                found.append((name, path))
            elif is_link and not Path(os.path.realpath(path)).is_relative_to(root.resolve()):
                found.append((name, Skipped(path, "link", "it is a link out of the folder; name it to have it read")))
    return [_unless_excluded(name, entry, exclusions) for name, entry in sorted(found, key=itemgetter(0))]


def _is_link(entry: os.DirEntry[str]) -> bool:
    """Windows has a second kind, the junction, which Python takes for a plain folder."""
    if sys.platform == "win32" and entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return True
    return entry.is_symlink()


def _unless_excluded(name: str, entry: Path | Skipped, exclusions: Exclusions) -> Path | Skipped:
    cause = exclusions.cause_for(name)
    if cause is None:
        return entry
    return Skipped(entry.path if isinstance(entry, Skipped) else entry, "excluded", cause)


def _may_hold_notes(entry: os.DirEntry[str]) -> bool:
    name = entry.name.lower()
    is_hidden = name.startswith((".", "~$"))  # "~$" marks Word's lock on an open file
    if is_hidden or name == "node_modules" or name.endswith(".excalidraw.md"):
        return False
    return name.endswith(SUFFIXES) or name.endswith(UNSUPPORTED_SUFFIXES) or os.path.isdir(entry)


def _notify_skipped(folder: Path, skipped: list[Skipped]) -> None:
    # Drawings and our own reports belong in a vault, and an exclusion was asked for. None of them is a problem.
    problems = [entry for entry in skipped if entry.reason not in ("not a note", "excluded")]
    if len(problems) <= _MOST_NAMED:
        for entry in sorted(problems, key=lambda entry: entry.reason):
            notify(f"skipped {entry.path}: {entry.message}")
        return
    counts = Counter(entry.reason for entry in problems).most_common()
    reasons = ", ".join(f"{count:,} {_COUNTED_AS[reason]}" for reason, count in counts)
    notify(f"skipped {len(problems):,} files in {folder} ({reasons}). {_how_to_list(folder)}")


def _unread_pages_notice(path: Path | None, unread_pages: Sequence[int]) -> str:
    pages = page_ranges(unread_pages)
    which = f"page {pages} has" if len(unread_pages) == 1 else f"pages {pages} have"
    return f"{path}: {which} no text to read; a scan needs OCR first"


def _how_to_list(folder: Path) -> str:
    command = command_line(["notes", str(folder), "--skipped"])
    return f"To list them: {command}, or cuaderno.notes.survey_notes in Python"
