"""A note's LaTeX as MathML, which browsers draw themselves. It goes to the page as a tree, never as markup."""

import re
from typing import Any
from xml.etree import ElementTree

from math_core import LatexError, LatexToMathML

from cuaderno.notes.layout import displayed_formulas
from cuaderno.text.formulas import formula_spans

# What MathJax takes, and so what notes have, though the converter does not.
_MACROS = {"tag": r"\qquad\text{(#1)}", "llap": "#1", "rlap": "#1", "colorbox": r"\text{#2}"}
_CONVERTER = LatexToMathML(macros=_MACROS, allow_unreliable_rendering=True, fancy_error=False)
_NUMBERED = re.compile(r"\\(begin|end)\{(align|alignat|equation|gather|multline)\}")
_PERCENT = re.compile(r"(?<!\\)%")
# The converter recurses in compiled code, where too deep a formula would crash the process. A macro can nest without
# bound, and otherwise each level takes a command, a brace or a script.
_DEFINES_A_MACRO = re.compile(r"\\(?:[gex]?def|let|\w*command|\w*environment|Declare\w*)(?![a-zA-Z])", re.IGNORECASE)
_MAY_NEST = re.compile(r"[\\{^_]")
_MOST_NESTING = 400


def with_maths(text: str) -> str | list[Any]:
    """The text in parts: strings, and formulas. One that cannot be converted stays as it was written."""
    if "$" not in text:
        return text
    displayed = set(displayed_formulas(text))
    parts: list[Any] = []
    position = 0
    for start, end in formula_spans(text):
        if tree := _tree_of(text[start:end], is_displayed=(start, end) in displayed):
            parts += [text[position:start], {"latex": text[start:end], "mathml": tree}]
            position = end
    return [*parts, text[position:]]


def _tree_of(formula: str, is_displayed: bool) -> list[Any] | None:
    if len(_MAY_NEST.findall(formula)) > _MOST_NESTING or _DEFINES_A_MACRO.search(formula):
        return None
    latex = formula[2:-2] if formula.startswith("$$") else formula[1:-1]
    latex = _NUMBERED.sub(r"\\\1{\2*}", latex)  # or every one would be numbered (1)
    latex = _PERCENT.sub(r"\\%", latex)  # as a comment, it would hide the rest of a quotation
    try:
        return _as_lists(ElementTree.fromstring(_CONVERTER.convert_with_local_state(latex, displaystyle=is_displayed)))
    except (LatexError, ElementTree.ParseError, UnicodeError, RecursionError):
        return None


def _as_lists(element: ElementTree.Element) -> list[Any]:
    """[tag, attributes, *children]."""
    children: list[Any] = [_as_lists(child) for child in element] or [element.text or ""]
    return [element.tag, element.attrib, *children]
