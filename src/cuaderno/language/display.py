"""Showing anyone's text so that it stays text."""

import json
import math
import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from typing import Any

# Control characters other than tab and newline, the marks that reorder a line, and halves of characters.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """`text` with anything that a terminal would obey spelled out."""
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text)


def visible(token: str, longest: int = 24) -> str:
    """A token as a one-line label, in which its outer spaces and its line breaks can be seen."""
    label = re.sub(r"^ +| +$", lambda match: "␣" * len(match[0]), safe(token).replace("\n", "↵").replace("\t", "⇥"))
    return label[: longest - 1] + "…" if len(label) > longest else label or "∅"


def command_line(arguments: Sequence[str]) -> str:
    """`cuaderno` with these arguments, quoted for this system's shell."""
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(["cuaderno", *arguments])


def strict_json(value: Any, indent: int | None = None) -> str:
    """An infinity or a NaN is null. It is ASCII, so that any console and pipe can carry it."""
    return json.dumps(_finite(value), indent=indent, allow_nan=False)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
