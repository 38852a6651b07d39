"""Errors in the page's two languages. The library raises them in English, and `errors.toml` has each one's Spanish."""

import re
from functools import cache

from cuaderno.language import catalogue, say

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_NESTED = "cause"  # a placeholder whose text is a message too


def in_both_languages(message: str) -> dict[str, str]:
    return {"en": message, "es": _in_spanish(message) or say("page.in_english", "es", message=message)}


def _in_spanish(message: str) -> str | None:
    for pattern, spanish in _translations():
        if found := pattern.fullmatch(message):
            values = found.groupdict()
            if _NESTED in values:
                values[_NESTED] = _in_spanish(values[_NESTED]) or say("page.cause_in_english", "es", **values)
            return spanish.format(**values)
    return None


@cache
def _translations() -> list[tuple[re.Pattern[str], str]]:
    """Those with the most words of their own come first, since a vaguer one may match too."""
    entries = [entry for key, entry in catalogue().items() if key.startswith("errors.")]
    entries.sort(key=lambda entry: len(_PLACEHOLDER.sub("", entry["en"])), reverse=True)
    return [(_pattern_of(entry["en"]), entry["es"]) for entry in entries]


def _pattern_of(template: str) -> re.Pattern[str]:
    pieces = _PLACEHOLDER.split(template)  # words, a placeholder's name, words, and so on
    written = [f"(?P<{piece}>.*?)" if index % 2 else re.escape(piece) for index, piece in enumerate(pieces)]
    return re.compile("".join(written), re.DOTALL)
