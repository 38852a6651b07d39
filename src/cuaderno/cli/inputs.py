"""From arguments to texts, notes and models. In place of a text or a note, "-" is standard input."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cuaderno.cli.options import DEFAULT_NGRAM_ORDER
from cuaderno.errors import InputError

if TYPE_CHECKING:
    from cuaderno.models import LanguageModel
    from cuaderno.notes import Note

STDIN = Path("-")


def read_stdin() -> str:
    """Standard input, without the line break that ends it."""
    from cuaderno.notes.files import MAX_BYTES, decode

    data = sys.stdin.buffer.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"standard input is over the limit of {MAX_BYTES // 10**6} MB")
    try:
        text = decode(data)
    except InputError as error:
        raise InputError(f"standard input: {error}") from None
    return text.replace("\r\n", "\n").removesuffix("\n")


def text_or_stdin(text: str) -> str:
    return read_stdin() if text == "-" else text


def note_or_stdin(path: Path) -> "Note":
    from cuaderno.notes import note_from_text, read_note

    if path == STDIN:
        return note_from_text(read_stdin())
    return read_note(path)


def open_model(name: str | None, notes: Sequence[Path], ngram: int | None) -> "LanguageModel":
    """The model that `--model`, `--notes` and `--ngram` describe."""
    from cuaderno.models import load_model

    if name is None:
        return _ngram_model(notes, ngram or DEFAULT_NGRAM_ORDER)
    if notes or ngram:
        raise InputError("--notes and --ngram build the n-gram model, so they do not go with --model; choose one")
    return load_model(name)


def _ngram_model(paths: Sequence[Path], order: int) -> "LanguageModel":
    from cuaderno.models import NGramModel

    if STDIN not in paths:
        return NGramModel.from_notes(*paths, order=order)
    from cuaderno.notes import read_notes

    files = [path for path in paths if path != STDIN]
    notes = [note_or_stdin(STDIN), *read_notes(files)]
    return NGramModel((sentence.text for note in notes for sentence in note), order)
