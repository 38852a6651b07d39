"""Shortening a long sentence at a place where what is kept is still true."""

import re

from cuaderno.text.formulas import FORMULA

CUT_MARK = "[…]"

_SHORT_ENOUGH = 120  # characters
_ENDLESS_OVER = 2500
_START = 600
_SHORTEST_CLAUSE = 30
_LONGEST_LABEL = 60
_FORMULA_OR_BRACKETS = re.compile(rf"{FORMULA}|\([^()]{{0,300}}\)")
# What follows these is a reason, a consequence, an example or the same thing in other words.
_AFTERTHOUGHT = re.compile(
    r", (?:ya que|porque|puesto que|pues|dado que|debido a|por lo que|de modo que|lo que|lo cual|es decir|por ejemplo"
    r"|because|since|so that|which means|that is|for example|for instance|such as)\b|; "
)
_END_OF_LABEL = re.compile(r": | [—–] ")
_CONDITION = re.compile(r"(?:si|cuando|aunque|if|when|although)\b", re.IGNORECASE)
_RESERVATION = re.compile(r"\b(?:pero|sino|salvo|excepto|aunque|sin embargo|siempre que|but|unless|except|however)\b")


def shortened(sentence: str) -> str:
    """The sentence up to its afterthought, or else its label, with `CUT_MARK`. With no safe cut, it is whole."""
    if is_endless(sentence):
        return f"{_start_of(sentence)} {CUT_MARK}"
    if len(sentence) <= _SHORT_ENOUGH or "$$" in sentence:
        return sentence
    outside = _masked(sentence)
    end = _start_of_afterthought(outside) or _end_of_label(outside)
    return f"{sentence[:end]} {CUT_MARK}" if end else sentence


def is_endless(sentence: str) -> bool:
    """Such as a transcript with no full stops. Only its start can be quoted."""
    return len(sentence) > _ENDLESS_OVER


def _masked(text: str) -> str:
    """With its formulas and brackets blanked out, so that no cut falls inside one. It keeps its length."""
    return _FORMULA_OR_BRACKETS.sub(lambda found: "_" * len(found[0]), text)


def _start_of(sentence: str) -> str:
    """It ends between words, and not inside a formula."""
    opening = sentence[:_ENDLESS_OVER]
    outside = _masked(opening)
    return opening[: max(outside.rfind(" ", 0, _START), 0) or _START]


def _start_of_afterthought(sentence: str) -> int | None:
    found = _AFTERTHOUGHT.search(sentence, _SHORTEST_CLAUSE)
    if not found or _RESERVATION.search(sentence, found.start()):
        return None
    lacks_its_consequence = _CONDITION.match(sentence) and "," not in sentence[: found.start()]
    return None if lacks_its_consequence else found.start()


def _end_of_label(sentence: str) -> int | None:
    """Of "Aislamiento: cada transacción…". The label alone states nothing, so it cannot mislead."""
    found = _END_OF_LABEL.search(sentence, 0, _LONGEST_LABEL)
    return found.start() if found and len(sentence) > 2 * _SHORT_ENOUGH else None
