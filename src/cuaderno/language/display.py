"""Showing anyone's text so that it stays text."""

import json
import math
import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from typing import Any

_CONTROLS_BUT_TAB_AND_NEWLINE = "\x00-\x08\x0b-\x1f\x7f-\x9f"
_DIRECTION_OVERRIDES = "\u202a-\u202e\u2066-\u2069"  # they reorder the rest of the line
_SURROGATES = "\ud800-\udfff"  # they cannot be encoded
_UNSAFE = re.compile(f"[{_CONTROLS_BUT_TAB_AND_NEWLINE}{_DIRECTION_OVERRIDES}{_SURROGATES}]")
_PLAIN_ON_WINDOWS = re.compile(r"[\w.:=+/\\-]+")
_OUTER_SPACES = re.compile(r"^ +| +$")


def safe(text: str) -> str:
    r"""`text` with anything that a terminal would obey spelled out, as in \x1b."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def encodable(text: str) -> str:
    """Undecodable bytes in an argument or a file name become lone surrogates, which no tokenizer or database takes."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def visible(token: str, longest: int = 24) -> str:
    """A token as a one-line label, in which its outer spaces and its line breaks can be seen."""
    if not token:
        return "∅"
    label = safe(token).replace("\n", "↵").replace("\t", "⇥")
    label = _OUTER_SPACES.sub(lambda spaces: "␣" * len(spaces[0]), label)
    if len(label) > longest:
        return label[: longest - 1] + "…"
    return label


def command_line(arguments: Sequence[str]) -> str:
    """`cuaderno` with these arguments, quoted for this system's shell."""
    words = ["cuaderno", *arguments]
    if os.name == "nt":
        return " ".join(map(_quoted_for_windows, words))
    return shlex.join(words)


def _quoted_for_windows(word: str) -> str:
    """`list2cmdline` quotes only a word that has a space, but the shell would also act on a bare | or &."""
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    return '"' + subprocess.list2cmdline([f" {word}"]).removeprefix('" ')


def strict_json(value: Any, indent: int | None = None) -> str:
    """An infinity or a NaN is null. It is ASCII, so that any console and pipe can carry it."""
    return json.dumps(_with_only_finite_numbers(value), indent=indent, allow_nan=False)


def _with_only_finite_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_only_finite_numbers(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_only_finite_numbers(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
