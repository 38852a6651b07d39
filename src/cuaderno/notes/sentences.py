"""From passages to sentences."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path

from cuaderno.notes.structure import HOLE, Kind, Passage, Sentence
from cuaderno.text.formulas import FORMULA
from cuaderno.text.sentences import sentence_spans

_ONLY_FORMULAS = re.compile(rf"(?:(?>{FORMULA})[\s.,;]*)+")
_ENDED = re.compile(r"""[.?!…]['"”’»)\]]*$""")
# Decoration goes. Signs that say something, such as ticks, crosses, arrows and musical notes, stay.
_PICTOGRAMS = re.compile(
    "(?![♀♂✓✔✗✘✕✖❌✅➡➔➜➝➞➕➖➗])[\U0001f000-\U0001faff\u2600-\u2668\u2670-\u27bf\u2b50\ufe0f\u200d]"
)


def to_sentences(passages: Iterable[Passage], language: str | None, path: Path | None) -> Iterator[Sentence]:
    outline: list[tuple[int, str]] = []
    headings: tuple[str, ...] = ()
    for passage in _join_formulas(passages):
        if passage.heading_level:
            outline = [entry for entry in outline if entry[0] < passage.heading_level]
            outline.append((passage.heading_level, _tidy(passage.text).replace(HOLE, "").strip()))
            headings = tuple(title for _, title in outline if title)
            continue
        lines = [(number, clean) for number, raw in passage.lines if (clean := _tidy(raw))]
        text = " ".join(clean for _, clean in lines)
        line_ends = list(accumulate(len(clean) + 1 for _, clean in lines))
        spans = [(0, len(text))] if passage.kind in ("row", "formula") else sentence_spans(text, language)
        for start, end in spans:
            sentence = text[start:end].strip(HOLE + " ")
            if any(map(str.isalnum, sentence)):
                first, last = (lines[bisect_right(line_ends, offset)][0] for offset in (start, end - 1))
                kind = _kind(sentence, passage, end == len(text) and (passage.leads_in or text[-1] == HOLE))
                yield Sentence(sentence.replace(HOLE, "[…]"), first, last, headings, kind, start == 0, path)


def _tidy(text: str) -> str:
    return " ".join((text if text.isascii() else _PICTOGRAMS.sub("", text)).split())


def _kind(sentence: str, passage: Passage, something_follows: bool) -> Kind:
    if passage.kind in ("row", "formula"):
        return passage.kind
    unfinished = something_follows and not _ENDED.search(sentence[-8:])
    return "fragment" if unfinished or sentence.endswith(":") or HOLE in sentence else passage.kind


def _join_formulas(passages: Iterable[Passage]) -> Iterator[Passage]:
    """A displayed formula belongs to the sentence that runs into it, and to the one that runs on from it."""
    held: Passage | None = None
    held_is_open = after_formula = False
    for passage in passages:
        first = passage.lines[0][1].lstrip()
        formula = first[:1] == "$" and not passage.heading_level and bool(_ONLY_FORMULAS.fullmatch(passage.text))
        runs_on = after_formula and first[:1].islower() and passage.kind == "prose"
        if held and held_is_open and (formula or runs_on):
            held.lines += passage.lines
            held.leads_in = passage.leads_in
        else:
            if held:
                yield held
            held = passage
            held.kind = "formula" if formula else held.kind
        can_run_on = held.kind in ("prose", "item") and not held.heading_level
        held_is_open = can_run_on and not passage.lines[-1][1].rstrip("$ ").endswith((".", "?", "!"))
        after_formula = formula
    if held:
        yield held
