"""Showing anyone's text so that it stays text."""

import re

# Control characters other than tab and newline, the marks that reorder a line, and halves of characters.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """`text` with anything that a terminal would obey spelled out."""
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text)


def visible(token: str, longest: int = 24) -> str:
    """A token as a one-line label, in which its outer spaces and its line breaks can be seen."""
    label = re.sub(r"^ +| +$", lambda match: "␣" * len(match[0]), safe(token).replace("\n", "↵").replace("\t", "⇥"))
    return label[: longest - 1] + "…" if len(label) > longest else label or "∅"
