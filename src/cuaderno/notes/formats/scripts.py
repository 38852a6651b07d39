"""Raised and lowered text, written so that 10⁶ never reads as 106."""

import re

_RAISED = str.maketrans("0123456789+-−–=()ni", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿⁱ")
_LOWERED = str.maketrans("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")
_ALREADY_RAISED = {"o": "º", "a": "ª", "◦": "°", "∘": "°"} | {sign: sign for sign in "ºª°′″'*∗†‡®™©"}
_ORDINAL_ENDINGS = frozenset("st nd rd th er do ro to mo vo no ra da ta".split())
_CITATION = re.compile(r"\[[\w ,–-]+\]")  # a raised "[12]" points to a source, and is no part of the sentence


def raised(text: str, before: str) -> str:
    """`before` is the text that it is attached to."""
    script = text.strip()
    if _CITATION.fullmatch(script):
        written = ""
    elif script in _ORDINAL_ENDINGS and before.rstrip(".")[-1:].isdigit():
        written = script
    else:
        written = _ALREADY_RAISED.get(script) or _write(script, _RAISED, "^")
    return text.replace(script, written, 1)  # the spaces around it stay


def lowered(text: str) -> str:
    script = text.strip()
    return text.replace(script, _write(script, _LOWERED, "_"), 1)


def _write(script: str, small_forms: dict[int, int], sign: str) -> str:
    """In Unicode's small characters if it has them all, and else as it would be typed: x^k, x_(max)."""
    compact = script.replace(" ", "")
    if all(ord(character) in small_forms for character in compact):
        return compact.translate(small_forms)
    return sign + script if len(script) == 1 else f"{sign}({script})"
