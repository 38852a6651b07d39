"""From passages to sentences."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path

import sentencex

from cuaderno.language.words import FORMULA, FUNCTION_WORDS, language_of
from cuaderno.notes.structure import HOLE, Kind, Passage, Sentence

_FORMULA = re.compile(FORMULA)
_ONLY_FORMULAS = re.compile(rf"(?:(?>{FORMULA})[\s.,;]*)+")
_INNER_STOP = re.compile(r"[.?!…][^\s.?!…]*\s+\S|[。？！].")
_UNBROKEN = re.compile(r"(?<![!-~])[!-~]{200,}")  # no sentence ends inside, and sentencex would take quadratic time
_QUOTES = re.compile(r"""['"“”‘’«»()\[\]]""")
_ENDED = re.compile(r"""[.?!…]['"”’»)\]]*$""")
_NEVER_LAST = re.compile(
    r"(?<![\w.])(?:EE|p|pp|p\. ?ej|ej|e\.g|i\.e|cf|vs|[Ff]igs?|[Aa]rts?|[Cc]ap|[Pp]ágs?|[Nn]úm|[Ee]q|Sra?|Dra?|"
    r"Mrs?|Ms|Prof|Avda|aprox|approx)\.$"
)
_ABBREVIATION = (
    r"(?:\b(?:UU|no|etc|et al|Inc|Ltd|Uds?|[ad]\. ?C|U\.S|U\.K|[ap]\. ?m)|/[a-z]|\d (?:[cmk]?m|k?g|s|h|min)| [A-Z])\."
)
_SOMETIMES_LAST = re.compile(rf"(?:{_ABBREVIATION}|\.\.\.|…)$")
_AFTER_ABBREVIATION = re.compile(rf"{_ABBREVIATION}(?= [A-ZÁÉÍÓÚ¿¡])")
# Decoration goes. Signs that say something, such as ticks, crosses, arrows and musical notes, stay.
_PICTOGRAMS = re.compile(
    "(?![♀♂✓✔✗✘✕✖❌✅➡➔➜➝➞➕➖➗])[\U0001f000-\U0001faff\u2600-\u2668\u2670-\u27bf\u2b50\ufe0f\u200d]"
)
_LONGEST_QUOTATION = 600  # a longer one is probably a quotation mark that was never closed


def split_sentences(text: str, language: str | None = None) -> list[str]:
    text = " ".join(text.split())
    return [text[start:end] for start, end in _spans(text, language or language_of(text))] if text else []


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
        spans = [(0, len(text))] if passage.kind in ("row", "formula") else _spans(text, language)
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


def _spans(text: str, language: str | None) -> list[tuple[int, int]]:
    if not _INNER_STOP.search(text):
        return [(0, len(text))]
    masked = _FORMULA.sub(_mask, text) if "$" in text else text
    masked = _UNBROKEN.sub(_mask, masked)
    spans: list[tuple[int, int]] = []
    for start, end in _boundaries(masked, language or "en"):
        if spans and _continues(masked[max(0, spans[-1][1] - 12) : spans[-1][1]], masked[start : start + 24]):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _mask(formula: re.Match[str]) -> str:
    return "X" + "x" * (len(formula[0]) - 2) + ("." if formula[0].rstrip("$ ").endswith(".") else "x")


def _boundaries(text: str, language: str, offset: int = 0) -> Iterator[tuple[int, int]]:
    for found in sentencex.get_sentence_boundaries(language, text):
        start, piece = offset + found["start_index"], found["text"].rstrip()
        if len(piece) > _LONGEST_QUOTATION and _QUOTES.search(piece):
            yield from _boundaries(_QUOTES.sub("_", piece), language, start)
        elif piece:  # sentencex never ends a sentence at an abbreviation; `_continues` decides those
            ends = [match.end() for match in _AFTER_ABBREVIATION.finditer(piece)]
            for first, last in zip([0, *(end + 1 for end in ends)], [*ends, len(piece)], strict=True):
                yield start + first, start + last


def _continues(before: str, after: str) -> bool:
    if _NEVER_LAST.search(before) or after[:1] in ",;:)":
        return True
    if _SOMETIMES_LAST.search(before):
        word = after.split(" ", 1)[0].rstrip(",")
        opens_sentence = word[:1] in "¿¡" or (word[:1].isupper() and word.lower() in FUNCTION_WORDS)
        return not (opens_sentence or (before.endswith(("etc.", "no.", "...", "…")) and word[:1].isupper()))
    return after[:1].islower() and not before.endswith(".")  # "¿Vienes? preguntó."
