"""Finding the LaTeX formulas in a text: in a note as it was saved, and in a sentence once it is read."""

import re

# Each form is written from just after its first "$", so that a search can skip from one "$" to the next.
# A body is matched a run at a time, and the runs are counted, so that a stray "$" cannot swallow a note.
_RUN = r"[^$\n]{1,2000}+"

_BREAK_BEFORE_NO_HEADING = r"\n(?!\#+[ ])"
_LONE_DOLLAR = r"\$(?!\$)"
_DISPLAYED = rf"\$(?:{_RUN}|{_BREAK_BEFORE_NO_HEADING}|{_LONE_DOLLAR}){{1,400}}+\$\$"

# Pandoc's rule tells $x$ from prices: no space inside either sign, and no digit after the second.
_NOT_A_CURRENCY = r"(?:(?<![A-Z]\$)|(?=[_^\\]))"  # "US$5" is one, and "CO$_2$" is not
_BREAK_INSIDE_A_PARAGRAPH = r"\n(?![ \t>]*[\n*-])"
_ESCAPED_DOLLAR = r"(?<=[^\\]\\)\$"
_INLINE_BODY = rf"(?:{_RUN}|{_BREAK_INSIDE_A_PARAGRAPH}|{_ESCAPED_DOLLAR}){{1,40}}+"
_INLINE = rf"{_NOT_A_CURRENCY}(?!\s){_INLINE_BODY}(?<!\s)\$(?!\d)"

# "$ a_1 $" breaks that rule, so it counts only if it has a sign that no price has.
_PADDED = r"(?<!\d\$)[ ](?=[^$\n]{0,200}[\\^_=])[^$\n]{1,400}+\$(?![ ]?\d)"

# It has no capturing group and needs no flag, so it can be part of a larger pattern.
FORMULA = rf"\$(?<!\\\$)(?:{_DISPLAYED}|{_INLINE}|{_PADDED})"

_FORMULA = re.compile(FORMULA)


def formula_at(text: str, position: int) -> str | None:
    """The formula that opens at this position, with its dollar signs."""
    found = _FORMULA.match(text, position)
    return found[0] if found else None


def formula_spans(text: str) -> list[tuple[int, int]]:
    """Where each formula starts and ends."""
    return [found.span() for found in _FORMULA.finditer(text)]
