"""Where sentences end."""

import re
from collections.abc import Iterator

import sentencex

from cuaderno.text.formulas import FORMULA
from cuaderno.text.words import FUNCTION_WORDS, language_of

_FORMULA = re.compile(FORMULA)
_INNER_STOP = re.compile(r"[.?!…][^\s.?!…]*\s+\S|[。？！].")
_UNBROKEN = re.compile(r"(?<![!-~])[!-~]{200,}")  # no sentence ends inside, and sentencex would take quadratic time
_QUOTES = re.compile(r"""['"“”‘’«»()\[\]]""")
_NEVER_LAST = re.compile(
    r"(?<![\w.])(?:EE|p|pp|p\. ?ej|ej|e\.g|i\.e|cf|vs|[Ff]igs?|[Aa]rts?|[Cc]ap|[Pp]ágs?|[Nn]úm|[Ee]q|Sra?|Dra?|"
    r"Mrs?|Ms|Prof|Avda|aprox|approx)\.$"
)
_ABBREVIATION = (
    r"(?:\b(?:UU|no|etc|et al|Inc|Ltd|Uds?|[ad]\. ?C|U\.S|U\.K|[ap]\. ?m)|/[a-z]|\d (?:[cmk]?m|k?g|s|h|min)| [A-Z])\."
)
_SOMETIMES_LAST = re.compile(rf"(?:{_ABBREVIATION}|\.\.\.|…)$")
_AFTER_ABBREVIATION = re.compile(rf"{_ABBREVIATION}(?= [A-ZÁÉÍÓÚ¿¡])")
_LONGEST_QUOTATION = 600  # a longer one is probably a quotation mark that was never closed


def split_sentences(text: str, language: str | None = None) -> list[str]:
    text = " ".join(text.split())
    return [text[start:end] for start, end in sentence_spans(text, language or language_of(text))] if text else []


def sentence_spans(text: str, language: str | None) -> list[tuple[int, int]]:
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
