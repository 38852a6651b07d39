"""Cutting a note that is too long for one prompt into parts, and how much a model writes of them."""

import math
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from cuaderno.notes import Note, Sentence

_SHORT_SUMMARY = 3  # sentences
_LONGEST_DEFAULT_SUMMARY = 8
_SHORT_NOTE_UNDER = 16


def split_into_parts(note: Note, part_size: int) -> list[list[Sentence]]:
    """Every sentence, in runs of about equal length and of about `part_size` characters at most."""
    pieces = list(_pieces_of(note, max_length=part_size // 2))
    total_length = sum(len(piece.text) + 1 for piece in pieces)  # each is followed by a space
    even_size = total_length / math.ceil(total_length / part_size)

    parts: dict[int, list[Sentence]] = {}
    end = 0
    for piece in pieces:
        end += len(piece.text) + 1
        middle = end - len(piece.text) / 2  # a piece goes to the part that holds most of it
        parts.setdefault(int(middle // even_size), []).append(piece)
    return list(parts.values())


def _pieces_of(note: Note, max_length: int) -> Iterator[Sentence]:
    """The note's sentences, with any that is too long cut into fragments."""
    for sentence in note:
        if len(sentence.text) <= max_length:
            yield sentence
        else:
            for text in textwrap.wrap(sentence.text, max_length):
                yield replace(sentence, text=text, kind="fragment")


def default_length(note_sentences: int) -> int:
    """Of a model's summary: half of a short note, up to three sentences; then one more a doubling, up to eight."""
    if note_sentences < _SHORT_NOTE_UNDER:
        return min(_SHORT_SUMMARY, math.ceil(note_sentences / 2))
    doublings = int(math.log2(note_sentences / _SHORT_NOTE_UNDER))
    return min(_LONGEST_DEFAULT_SUMMARY, _SHORT_SUMMARY + doublings)
