"""Finding notes, opening them, and saying clearly why one cannot be used."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from cuaderno.errors import InputError, notify
from cuaderno.notes.formats.plain import read_plain
from cuaderno.notes.report_mark import is_report
from cuaderno.notes.sentences import to_sentences
from cuaderno.notes.structure import Note, Passage
from cuaderno.text.words import language_of

MAX_BYTES = 50_000_000
SUFFIXES = (".md", ".markdown", ".txt", ".docx", ".pdf")
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_INVISIBLE = re.compile(r"[\ufeff\u200b\xad\x1a\x00]|\x1b\[[\d;]*m")
_DRAWING = re.compile(r"\A---\n(?:.*\n){0,40}?excalidraw-plugin:")


class NotANoteError(InputError):
    """A drawing, or a report of ours. In a folder these are passed over without a word."""


def read_note(path: str | os.PathLike[str]) -> Note:
    """A file's sentences; or, for a folder, those of all its notes, each of which knows its `path`."""
    notes = list(read_notes([path]))
    if not os.path.isdir(os.path.expanduser(path)):
        return notes[0]
    sentences = tuple(sentence for note in notes for sentence in note)
    sample = " ".join(sentence.text for sentence in sentences[:: len(sentences) // 200 + 1])
    return Note(sentences, Path(path), language_of(sample))


def read_notes(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Note]:
    """Each file's note. A bad file that was named is an error; a bad file in a folder gets a notice."""
    for path in (Path(os.path.expanduser(path)) for path in paths):
        if not os.path.isdir(path):
            yield _read_file(path)
            continue
        found = False
        for file in find_notes(path):
            try:
                yield _read_file(file)
                found = True
            except NotANoteError:
                pass
            except InputError as error:
                notify(f"skipped {error}")
        if not found:
            raise InputError(f"{path}: this folder has no readable note ({', '.join(SUFFIXES)})")


def find_notes(folder: Path) -> list[Path]:
    """The files that may be notes, in an order that is the same on every system. Links are not followed."""
    files = []
    for parent, folders, names in os.walk(folder, onerror=lambda e: notify(f"skipped {e.filename}: {e.strerror}")):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        notes = [n for n in names if n.lower().endswith(SUFFIXES) and not n.startswith((".", "~$"))]
        for path in (Path(parent, name) for name in folders + notes):
            if not path.is_symlink():
                files += [path] if path.is_file() and not path.name.lower().endswith(".excalidraw.md") else []
            elif not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
                notify(f"skipped {path}: it is a link out of the folder; name it to have it read")
    return sorted(files, key=lambda path: unicodedata.normalize("NFC", path.as_posix()))


def note_from_text(text: str, path: Path | None = None, *, plain: bool = False) -> Note:
    """From Markdown, or from `plain` text."""
    if not text.strip():
        raise InputError("it is empty" if path else "the text is empty")
    if len(text) > MAX_BYTES:
        raise InputError(f"the text is over the limit of {MAX_BYTES // 10**6} MB")
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\xa0", " ")  # after "#" or "-", a no-break space would hide the heading or the list
    if plain:
        return _note(read_plain(enumerate(text.split("\n"), start=1)), path, "line")
    from cuaderno.notes.formats.markdown import read_markdown

    return _note(read_markdown(text), path, "line")


def decode(data: bytes) -> str:
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    try:
        return data.decode(encoding or "undefined")
    except UnicodeError:
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252; a note can also be .docx or PDF") from None


def _read_file(path: Path) -> Note:
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > MAX_BYTES
            data = b"" if too_large else file.read(MAX_BYTES + 1)  # a pipe has no size to ask for
        if too_large or len(data) > MAX_BYTES:
            raise InputError(f"it is over the limit of {MAX_BYTES // 10**6} MB; split it into smaller notes")
        if not data.strip():
            raise InputError("it is empty")
        return _parse(data, path)
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file or folder") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except InputError as error:
        raise type(error)(f"{path}: {error}") from error.__cause__


def _parse(data: bytes, path: Path) -> Note:
    if path.suffix.lower() == ".docx":
        from cuaderno.notes.formats.word import read_docx

        return _note(read_docx(data, MAX_BYTES), path, "paragraph")
    if path.suffix.lower() == ".pdf":
        from cuaderno.notes.formats.pdf import read_pdf

        return _note(read_pdf(data, MAX_BYTES), path, "page")
    text = decode(data)
    if is_report(text):
        raise NotANoteError("it is a report that Cuaderno Vivo wrote, not a note")
    if _DRAWING.match(text[:4000].replace("\r", "")):
        raise NotANoteError("it is a drawing, not a note")
    return note_from_text(text, path, plain=path.suffix.lower() == ".txt")


def _note(passages: list[Passage], path: Path | None, unit: Literal["line", "paragraph", "page"]) -> Note:
    language = language_of(" ".join(passage.text for passage in passages[:: len(passages) // 300 + 1]))
    sentences = tuple(to_sentences(passages, language, path))
    if not sentences:
        raise InputError(f"{'it' if path else 'the note'} has no prose, only headings, code, pictures or metadata")
    return Note(sentences, path, language, unit)
