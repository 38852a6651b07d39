"""HTML elements that an attribute hides or strikes out. One may hold several Markdown blocks, so they go first."""

import re
from collections import defaultdict

from cuaderno.notes.formats.html import BLOCKS
from cuaderno.notes.formats.markdown.masking import FOLD, count_lines

_TAG = re.compile(r"<(?P<closes>/?)(?P<name>[A-Za-z][A-Za-z0-9]*+)(?P<attributes>\s[^<>]*+)?>")
_ATTRIBUTE = re.compile(r"""(?P<name>[^\s=]++)(?:\s*+=\s*+(?P<value>"[^"]*+"|'[^']*+'|\S++))?""")
_HIDING_STYLE = re.compile(
    r"display\s*+:\s*+none|visibility\s*+:\s*+hidden|text-decoration(?:-line)?\s*+:[^;:]*line-through"
)
_CELLS = ("td", "th")
_TABLE_PARTS = ("table", "thead", "tbody", "tfoot", "tr")


def without_hidden_elements(text: str) -> str:
    """The text is masked already. An element that is never closed hides nothing."""
    if "</" not in text:
        return text
    pieces = []
    copied = 0
    for start, end, name in sorted(_hidden_elements(text)):
        if start >= copied:  # else it is inside one that has gone
            pieces += [text[copied:start], _empty_element(name), FOLD * count_lines(text[start:end])]
            copied = end
    return "".join(pieces) + text[copied:]


def _hidden_elements(text: str) -> list[tuple[int, int, str]]:
    """The start, the end and the name of each."""
    elements = []
    open_tags: dict[str, list[re.Match[str]]] = defaultdict(list)
    for tag in _TAG.finditer(text):
        name = tag["name"].lower()
        if not tag["closes"]:
            open_tags[name].append(tag)
        elif open_tags[name]:
            opening = open_tags[name].pop()
            if opening["attributes"] and _hides(opening["attributes"].lower()):
                elements.append((opening.start(), tag.end(), name))
    return elements


def _hides(attributes: str) -> bool:
    values = dict(_ATTRIBUTE.findall(attributes))
    return "hidden" in values or bool(_HIDING_STYLE.search(values.get("style", "")))


def _empty_element(name: str) -> str:
    """A cell keeps its column, and a block still parts the text around it."""
    if name in _CELLS:
        return f"<{name}></{name}>"
    return "<div></div>" if name in BLOCKS or name in _TABLE_PARTS else "<span></span>"
