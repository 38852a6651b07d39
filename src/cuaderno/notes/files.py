"""Opening one note, and saying clearly why it cannot be used."""

import errno
import io
import os
import re
import stat
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import Literal

from cuaderno.errors import InputError
from cuaderno.language.messages import Message
from cuaderno.notes.formats.plain import read_plain
from cuaderno.notes.note import Note
from cuaderno.notes.passages import MISSING_WORDS, Document, Passage
from cuaderno.notes.report_mark import is_unedited_report, without_boilerplate
from cuaderno.notes.sentences import empty_sections, to_sentences, under_headings
from cuaderno.notes.structure import title_of
from cuaderno.outputs.plot_seal import is_unedited_plot
from cuaderno.text.words import language_of

MAX_BYTES = 50_000_000
_MAX_MEGABYTES = MAX_BYTES // 10**6
_ENCODINGS: tuple[str, ...] = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_CONTROLS = [chr(code) for code in range(32) if chr(code) not in "\t\n\v\f\r\x1b"]
_INVISIBLE = [*_CONTROLS, "\N{SOFT HYPHEN}", "\N{ZERO WIDTH SPACE}", "\N{BYTE ORDER MARK}", MISSING_WORDS]
_DRAWING = re.compile(r"---\r?\n(?:.*\n){0,40}?excalidraw-plugin:")
_NAMES_ALIKE = 0.85
_SAMPLED_PASSAGES = 20  # spread over the note, to tell its language
_SAMPLED_LINES = 2  # of each passage
_SAMPLED_CHARACTERS = 150  # of each line

# Documents and slides: people keep notes in these, so they are not passed over in silence as attachments are.
UNSUPPORTED_SUFFIXES = tuple(
    ".doc .docm .dot .dotx .odt .fodt .ott .rtf .pages .wpd .wps .one .epub .ppt .pptx .pptm .pps .ppsx .odp".split()
)
UNSUPPORTED_MESSAGE = "its format is not supported; save it as .docx or PDF"

Reason = Literal["empty", "no prose", "unreadable", "unsupported", "link", "not a note", "excluded"]


class UnusableNoteError(InputError):
    """A file or a text that gives no sentence. `reason` is what a folder's files are counted by."""

    def __init__(self, message: str, reason: Reason = "unreadable") -> None:
        super().__init__(message)
        self.reason = reason


def load_file(path: Path) -> str | bytes:
    """`read_content`, for a file that is to be a note. The errors say "it": the caller names the file."""
    content = read_content(path)
    if isinstance(content, bytes):
        if is_unedited_plot(content):
            raise UnusableNoteError(Message("plot"), "not a note")
    elif is_unedited_report(content):
        raise UnusableNoteError(Message("report"), "not a note")
    elif "excalidraw-plugin:" in content and _DRAWING.match(content):
        raise UnusableNoteError(Message("drawing"), "not a note")
    return content


def read_content(path: Path) -> str | bytes:
    """The text of a text file, or the bytes of a .docx or a PDF."""
    suffix = path.suffix.lower()
    if suffix in UNSUPPORTED_SUFFIXES and os.path.lexists(path):
        raise UnusableNoteError(UNSUPPORTED_MESSAGE, "unsupported")
    data = read_bytes(path)
    if not data or data.isspace():
        raise UnusableNoteError(Message("empty_note"), "empty")
    return data if suffix in (".docx", ".pdf") else decode(data)


def parse_file(content: str | bytes, path: Path) -> Note:
    """From what `load_file` gave."""
    return _to_note(document_from_content(content, path), path)


def note_from_text(text: str, path: Path | None = None, *, plain: bool = False) -> Note:
    """From Markdown, or from `plain` text."""
    return _to_note(document_from_text(text, path, plain=plain), path)


def document_from_content(content: str | bytes, path: Path) -> Document:
    """Each format's libraries are imported only when a file needs them."""
    suffix = path.suffix.lower()
    if isinstance(content, str):
        return document_from_text(content, path, plain=suffix == ".txt")
    if suffix == ".docx":
        from cuaderno.notes.formats.word import read_docx

        return read_docx(content, MAX_BYTES)
    from cuaderno.notes.formats.pdf import read_pdf

    return read_pdf(content, MAX_BYTES)


def document_from_text(text: str, path: Path | None = None, *, plain: bool = False) -> Document:
    if not text or text.isspace():
        raise UnusableNoteError(Message("empty_note" if path else "empty_text"), "empty")
    if len(text) > MAX_BYTES:
        raise InputError(f"the text is over the limit of {_MAX_MEGABYTES} MB")
    text = without_boilerplate(_normalize(text))
    if plain:
        return Document(read_plain(enumerate(text.split("\n"), start=1)))
    from cuaderno.notes.formats.markdown import read_markdown

    return read_markdown(text)


def decode(data: bytes, or_else: str | None = None) -> str:
    """`or_else` is one more encoding that it may be in."""
    import chardet

    encodings = _ENCODINGS
    if or_else and chardet.registry.lookup_encoding(or_else):  # it refuses a name that it does not know
        encodings += (or_else,)
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=encodings)["encoding"]
    try:
        return data.decode(encoding or "undefined")  # that codec always raises
    except UnicodeError:
        raise InputError(Message("encoding")) from None


def why_it_is_missing(path: Path) -> str:
    """With the name beside it that is most like it, if one is."""
    from difflib import get_close_matches

    with suppress(OSError, ValueError):
        names = {neighbour.name.casefold(): neighbour for neighbour in path.parent.iterdir()}
        for nearest in get_close_matches(path.name.casefold(), names, n=1, cutoff=_NAMES_ALIKE):
            if names[nearest] != path:  # a link that leads nowhere
                return f"there is no such file or folder; did you mean {names[nearest]}?"
    return "there is no such file or folder"


def read_bytes(path: Path) -> bytes:
    try:
        with io.FileIO(path) as file:
            status = os.fstat(file.fileno())
            _check_size(status.st_size)
            if stat.S_ISREG(status.st_mode):
                return file.readall()
            data = io.BufferedReader(file).read(MAX_BYTES + 1)  # a pipe has no size to ask for
    except FileNotFoundError:
        raise InputError(why_it_is_missing(path)) from None
    except OSError as error:
        if error.errno == errno.EINVAL and not os.path.lexists(path):  # on Windows, a name with "?" or "*"
            raise InputError(why_it_is_missing(path)) from None
        # Windows would say of a folder that permission is denied.
        raise InputError(os.strerror(errno.EISDIR) if os.path.isdir(path) else error.strerror) from error
    _check_size(len(data))
    return data


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(Message("large_note", megabytes=_MAX_MEGABYTES))


def _normalize(text: str) -> str:
    """One spelling for what editors save in several ways."""
    if "\x1b" in text:
        text = _TERMINAL_COLOUR.sub("", text)
    for character in _INVISIBLE:  # quicker than one pattern for them all
        if character in text:
            text = text.replace(character, "")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\xa0", " ")  # after "#" or "-", a no-break space would hide the heading or the list
    return unicodedata.normalize("NFC", text)


def _language(passages: list[Passage]) -> str | None:
    sample = passages[:: len(passages) // _SAMPLED_PASSAGES + 1]
    lines = [line[:_SAMPLED_CHARACTERS] for passage in sample for _, line in passage.lines[:_SAMPLED_LINES]]
    # A sample of headings and formulas may show nothing, and then all the text is asked.
    return language_of(" ".join(lines)) or language_of(" ".join([passage.text for passage in passages]))


def _to_note(document: Document, path: Path | None) -> Note:
    language = _language(document.passages)
    sentences = tuple(to_sentences(document.passages, language, path))
    if not sentences:
        raise UnusableNoteError(Message("note_without_prose" if path else "text_without_prose"), "no prose")
    title = document.title
    if path and not title:
        title = title_of(path)
    code = tuple(under_headings(document.code, document.passages)) if document.code else ()
    return Note(
        sentences,
        path,
        language,
        document.unit,
        document.unread_pages,
        title,
        document.aliases,
        document.links,
        code=code,
        empty_sections=tuple(empty_sections(document.passages, code, path)),
        properties=document.properties,
    )
