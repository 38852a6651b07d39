"""Cutting a note into what a person would quote: a paragraph, a list with its lead-in, a formula with its sentence.

A list can be far longer than an encoder reads well. So a passage is quoted whole, but found by its windows.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import merge
from itertools import groupby

from cuaderno.notes import Code, Note, Sentence
from cuaderno.text.formulas import formula_spans

Piece = Sentence | Code

# In characters.
_WINDOW_SIZE = 520
_TOO_SHORT_ALONE = 200
LONGEST_PASSAGE = 4000  # past this, even a list is quoted in parts
_LONGEST_LEAD_IN = 300


@dataclass(frozen=True, slots=True)
class Passage:
    """Never reaches past a heading."""

    pieces: tuple[Piece, ...]
    gaps: tuple[int, ...] = ()  # the positions in `pieces` before which something is left out of a list or a sentence

    @property
    def headings(self) -> tuple[str, ...]:
        return self.pieces[0].headings

    @property
    def length(self) -> int:
        """In characters. A part counts as the longest, since it must not be joined to another."""
        return LONGEST_PASSAGE if self.gaps else _length(self.pieces)

    @property
    def has_list(self) -> bool:
        return any(isinstance(piece, Sentence) and (piece.depth or piece.kind == "row") for piece in self.pieces)

    @property
    def states_something(self) -> bool:
        """Not if it has only tasks, questions, links, or words that lead into a picture."""
        return any(
            isinstance(piece, Code) or not (piece.is_task or piece.kind == "fragment" or piece.text.endswith("?"))
            for piece in self.pieces
        )

    @property
    def windows(self) -> list[str]:
        """Its text, in as many runs as it takes. A lead-in is repeated in each."""
        if _length(self.pieces) <= _WINDOW_SIZE:
            return [_text(self.pieces)]
        lead_in = _lead_in(self.pieces)
        runs = _even_runs([[piece] for piece in self.pieces[len(lead_in) :]])
        return [_text([*lead_in, *run]) for run in runs]


def passages_of(note: Note) -> Iterator[Passage]:
    for _, section in groupby(_unbreakable_runs(note), key=lambda run: run[0].headings):
        for paragraph in _paragraphs(list(section)):
            for pieces in _even_runs(paragraph):
                if _length(pieces) <= LONGEST_PASSAGE:
                    yield Passage(tuple(pieces))
                else:
                    yield from _in_parts(pieces)


def _unbreakable_runs(note: Note) -> list[list[Piece]]:
    """A sentence, or all those of a list, a table or a formula. Code goes with what comes before it."""
    joined_to_previous = {position for group in note.groups for position in range(group.start + 1, group.stop)}
    runs: list[list[Piece]] = []
    position = 0
    pieces: Iterator[Piece] = merge(note.sentences, note.code, key=lambda piece: piece.line)
    for piece in pieces:
        if isinstance(piece, Code):
            goes_on = bool(runs) and runs[-1][0].headings == piece.headings and isinstance(runs[-1][-1], Sentence)
        else:
            goes_on = position in joined_to_previous
            position += 1
        if goes_on:
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return runs


def _paragraphs(runs: list[list[Piece]]) -> list[list[list[Piece]]]:
    """One that says little alone, or that asks or announces something, takes the next with it."""
    paragraphs: list[list[list[Piece]]] = []
    length = 0
    last_text = ""
    for run in runs:
        opens_one = isinstance(run[0], Code) or run[0].opens_paragraph
        is_complete = length >= _TOO_SHORT_ALONE and not last_text.endswith((":", "?"))
        if not paragraphs or (opens_one and is_complete):
            paragraphs.append([])
            length = 0
        paragraphs[-1].append(run)
        length += _length(run)
        last_text = run[-1].text
    return paragraphs


def _even_runs(runs: list[list[Piece]]) -> list[list[Piece]]:
    """The runs joined into the fewest of about a window each. Each goes to the one that holds its middle."""
    lengths = [_length(run) for run in runs]
    even_size = sum(lengths) / math.ceil(sum(lengths) / _WINDOW_SIZE)
    joined: dict[int, list[Piece]] = {}
    start = 0
    for run, length in zip(runs, lengths, strict=True):
        joined.setdefault(int((start + length / 2) // even_size), []).extend(run)
        start += length
    return list(joined.values())


def _in_parts(pieces: list[Piece]) -> Iterator[Passage]:
    """For a list, a table, code or a sentence that would fill screens. Each part keeps the lead-in."""
    lead_in = _lead_in(pieces)
    parts = _even_runs(list(_items(pieces[len(lead_in) :])))
    for number, part in enumerate(parts):
        gaps = []
        if number > 0:
            gaps.append(len(lead_in))
        if number < len(parts) - 1:
            gaps.append(len(lead_in) + len(part))
        yield Passage((*lead_in, *part), tuple(gaps))


def _items(pieces: list[Piece]) -> Iterator[list[Piece]]:
    """Each outermost item with all that is inside it, unless that is too long too."""
    outermost = min((piece.depth for piece in pieces if isinstance(piece, Sentence)), default=0)
    items: list[list[Piece]] = []
    for piece in pieces:
        if not items or (isinstance(piece, Sentence) and piece.depth == outermost and piece.opens_paragraph):
            items.append([])
        items[-1].append(piece)
    for item in items:
        if _length(item) <= LONGEST_PASSAGE:
            yield item
        else:
            yield from ([part] for piece in item for part in _broken_up(piece))


def _broken_up(piece: Piece) -> Iterator[Piece]:
    if len(piece.text) <= LONGEST_PASSAGE:
        yield piece
    elif isinstance(piece, Sentence):
        for number, text in enumerate(_stretches(piece.text, " ")):
            yield replace(piece, text=text, kind="fragment", opens_paragraph=not number, marker="")
    else:
        line = piece.line
        for text in _stretches(piece.text, "\n"):
            end_line = line + text.count("\n") + 1
            yield replace(piece, text=text, line=line, end_line=min(end_line, piece.end_line))
            line = min(end_line, piece.end_line)


def _stretches(text: str, separator: str) -> Iterator[str]:
    """Of about a window each, parted at a separator where there is one, and never inside a formula."""
    formulas = iter(formula_spans(text))
    formula = next(formulas, None)
    start = 0
    while start < len(text):
        end = start + _WINDOW_SIZE
        if end < len(text):
            end = text.rfind(separator, start + 1, end) + 1 or end
        while formula and formula[1] <= end:
            formula = next(formulas, None)
        if formula and formula[0] < end:
            end = formula[1]
        if stretch := text[start:end].strip(separator):
            yield stretch
        start = end


def _lead_in(pieces: Sequence[Piece]) -> Sequence[Piece]:
    """The short sentence that opens a passage in order to introduce a list, a table or code. Else nothing."""
    first = pieces[0]
    if len(pieces) < 2 or isinstance(first, Code) or len(first.text) > _LONGEST_LEAD_IN or first.kind == "row":
        return ()
    second = pieces[1]
    introduces = isinstance(second, Code) or second.depth > first.depth or second.kind == "row"
    return (first,) if introduces else ()


def _length(pieces: Sequence[Piece]) -> int:
    return sum([len(piece.text) + 1 for piece in pieces])


def _text(pieces: Sequence[Piece]) -> str:
    return " ".join([piece.text for piece in pieces])
