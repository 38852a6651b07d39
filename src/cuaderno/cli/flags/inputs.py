"""From arguments to texts and notes. In place of a text or a note, "-" is standard input."""

import codecs
import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from cuaderno.errors import InputError

if TYPE_CHECKING:
    from cuaderno.notes import Note

STDIN = Path("-")


def stdin_bytes() -> bytes:
    from cuaderno.notes.files import MAX_BYTES

    data = sys.stdin.buffer.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"standard input is over the limit of {MAX_BYTES // 10**6} MB")
    return data


def read_stdin() -> str:
    """Standard input, without the line break that ends it."""
    return _decoded(stdin_bytes()).replace("\r\n", "\n").removesuffix("\n")


def stdin_lines() -> Iterator[str]:
    """Each as soon as it comes, since the program that writes them may wait for a reply."""
    for line in sys.stdin.buffer:
        if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # its line break is not one byte
            yield from io.StringIO(_decoded(line + stdin_bytes()))
        else:
            yield _decoded(line)


def _decoded(data: bytes) -> str:
    """In any of a note's encodings, or in the console's, which is what `echo` writes on Windows."""
    from cuaderno.notes.files import decode

    try:
        return decode(data, or_else=_console_encoding())
    except InputError as error:
        raise InputError(f"standard input: {error}") from None


def _console_encoding() -> str | None:
    return os.device_encoding(2) or os.device_encoding(1) if os.name == "nt" else None


def read_text(path: Path) -> str:
    """A file that is not a note, in any of a note's encodings."""
    from cuaderno.notes.files import decode, read_bytes

    if path == STDIN:
        return read_stdin()
    try:
        return io.StringIO(decode(read_bytes(path)), newline=None).read()  # any line ends become "\n"
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def text_or_stdin(text: str) -> str:
    return read_stdin() if text == "-" else text


def note_or_stdin(path: Path, exclude: tuple[str, ...] = ()) -> "Note":
    from cuaderno.notes import note_from_text, read_note

    if path == STDIN:
        return note_from_text(read_stdin())
    return read_note(path, exclude=exclude)


def given_once(as_argument: Path | None, as_option: Path | None) -> Path | None:
    if as_argument and as_option:
        raise InputError("give the notes once, as NOTE or with --notes")
    return as_argument or as_option
