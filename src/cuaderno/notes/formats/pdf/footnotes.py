"""A footnote's mark looks just like an exponent. Only the footnotes of its page can tell that "30 m³" is 30 m."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from cuaderno.notes.passages import MISSING_WORDS

RAISED_NUMBER = re.compile(r"[⁰¹²³⁴-⁹]+ ?")
_LEVEL_NUMBER = re.compile(r"(\d{1,3})\.? ?(?=[¿¡A-ZÁÉÍÓÚ][a-záéíóúñ ])")
_SCRIPT = re.compile(r"(?<=\S)(?:[⁰¹²³⁴-⁾]+|\^\([^()]*\d\))")  # as scripts.py writes it; "¹⁴C" is on nothing
_SEVERAL_MARKS = re.compile(r"\^\((\d+(?:, ?\d+)+)\)")
_WORD_OR_PUNCTUATION = re.compile(r"(?:[^\W\d_]{4}|[.,;:?!”»\"])$")
_WORD_WITH_POWERS = re.compile(r"(?:metros?|meters?|metres?|segundos?|radio|lado|cosh|senh|sinh|tanh)$")


class HasText(Protocol):
    text: str


class _Script(NamedTuple):
    owner: HasText
    start: int
    end: int
    numbers: list[str]  # the footnotes that it would point to, if it were a mark
    follows_a_word: bool  # and so is no exponent


def remove_marks(body: Sequence[HasText], small_print: Sequence[HasText]) -> None:
    """For one page. A footnote that opens with a raised number loses that too."""
    for line in small_print:
        if opening := RAISED_NUMBER.match(line.text):
            if _remove_mark(_level(opening[0].strip()), body, is_surely_a_footnote=True):
                line.text = line.text[opening.end() :] or line.text
        elif opening := _LEVEL_NUMBER.match(line.text):  # it may also be an item of a list
            _remove_mark(opening[1], body, is_surely_a_footnote=False)


def _remove_mark(number: str, body: Sequence[HasText], *, is_surely_a_footnote: bool) -> bool:
    """Returns whether anything could be its mark. If several things could, each becomes a hole."""
    scripts = [script for owner in body for script in _scripts(owner)]
    exact = [script for script in scripts if number in script.numbers]
    certain = [script for script in exact if script.follows_a_word or len(script.numbers) > 1]
    # A mark straight after an exponent runs into it: x² with the mark 1 is "x²¹".
    possible = [script for script in scripts if script.numbers[-1].endswith(number)]
    if not certain and is_surely_a_footnote and len(possible) == 1:
        certain = exact
    for script in reversed(certain or possible):
        text = script.owner.text
        script.owner.text = text[: script.start] + ("" if certain else MISSING_WORDS) + text[script.end :]
    return bool(certain or possible)


def _scripts(owner: HasText) -> list[_Script]:
    scripts = []
    for found in _SCRIPT.finditer(owner.text):
        before = owner.text[: found.start()]
        follows_a_word = bool(_WORD_OR_PUNCTUATION.search(before)) and not _WORD_WITH_POWERS.search(before)
        several = _SEVERAL_MARKS.fullmatch(found[0]) if follows_a_word else None
        numbers = several[1].replace(" ", "").split(",") if several else [_level(found[0]).rstrip(")")]
        scripts.append(_Script(owner, found.start(), found.end(), numbers, follows_a_word))
    return scripts


def _level(script: str) -> str:
    return unicodedata.normalize("NFKC", script)
