"""The text of one paragraph, from its runs."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from xml.etree.ElementTree import Element

from cuaderno.notes.formats.scripts import lowered, raised
from cuaderno.notes.formats.word.equations import to_latex
from cuaderno.notes.formats.word.package import value
from cuaderno.notes.formats.word.styles import Styles
from cuaderno.notes.passages import MISSING_WORDS, PICTURE

_FIXED_TEXT = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "object": MISSING_WORDS}
# The Symbol font has Greek letters and signs in the places of Latin-1's.
_SYMBOL_FONT = dict(
    zip(
        "abcdefghiklmnopqrstuwxyzDFGLPQSWXY£¥«¬®°±³´·¸¹º»ÎÖÞÛ",
        "αβχδεφγηικλμνοπθρστυωξψζΔΦΓΛΠΘΣΩΞΨ≤∞↔←→°±≥×•÷≠≡≈∈√⇒⇔",
        strict=True,
    )
)
_WINGDINGS_ARROWS = {"à": "→", "è": "→", "ß": "←", "ç": "←", "ó": "⇔"}  # what Word's AutoCorrect makes of "-->"


@dataclass
class ParagraphText:
    text: str = ""  # with "\n" where the writer broke a line
    is_bold: bool = True
    text_boxes: list[Element] = field(default_factory=list)
    note_references: list[tuple[str, str]] = field(default_factory=list)  # "footnote" or "endnote", and its id


def standing(parent: Element, wanted: tuple[str, ...]) -> Iterator[Element]:
    """The wanted elements under `parent`, through wrappers such as links and insertions, less what was deleted."""
    for child in parent:
        if child.tag in wanted:
            yield child
        elif child.tag == "AlternateContent":  # the same thing for new and old programs
            for version in child[:1]:
                yield from standing(version, wanted)
        elif child.tag not in ("del", "moveFrom") and not child.tag.endswith("Pr"):
            yield from standing(child, wanted)


def paragraph_text(paragraph: Element, styles: Styles) -> ParagraphText:
    result = ParagraphText()
    paragraph_styles = styles.chain(value(paragraph, "pPr/pStyle"))
    pieces = []  # the position and the text of each
    for element in standing(paragraph, ("r", "m_oMath", "m_oMathPara")):
        if element.tag != "r":
            pieces.append(("baseline", _equation(element)))
            continue
        run_format = styles.run_format(element, paragraph_styles)
        text = _run_text(element, result) if run_format.is_shown else ""
        if text:
            pieces.append((run_format.position, text))
        if text.strip() and not run_format.is_bold:
            result.is_bold = False
    result.text = unicodedata.normalize("NFC", _with_scripts(pieces).replace("\xad", "").replace("\u200b", ""))
    return result


def _with_scripts(pieces: list[tuple[str, str]]) -> str:
    """Word parts runs anywhere, so a script's runs are joined before it is written."""
    written = [""]
    for position, run in groupby(pieces, key=lambda piece: piece[0]):
        text = "".join(text for _, text in run)
        if position == "superscript":
            text = raised(text, before=written[-1])
        elif position == "subscript":
            text = lowered(text)
        written.append(text)
    return "".join(written)


def _equation(element: Element) -> str:
    if element.tag == "m_oMath":
        latex = " ".join(to_latex(element).split())
        return f"${latex}$" if latex else ""
    lines = [" ".join(to_latex(line).split()) for line in standing(element, ("m_oMath",))]
    return "".join(f" $${latex}$$ " for latex in lines if latex)


def _run_text(run: Element, paragraph: ParagraphText) -> str:
    """Its text boxes and its references to notes are added to `paragraph`."""
    pieces = []
    for part in standing(run, ("t", "sym", "drawing", "pict", "footnoteReference", "endnoteReference", *_FIXED_TEXT)):
        if part.tag == "t":
            pieces.append((part.text or "").replace("\n", " "))
        elif part.tag == "sym":
            pieces.append(_symbol(part))
        elif part.tag in _FIXED_TEXT:
            pieces.append(_FIXED_TEXT[part.tag])
        elif part.tag.endswith("Reference"):
            paragraph.note_references.append((part.tag.removesuffix("Reference"), part.get("id", "")))
        elif boxes := list(standing(part, ("txbxContent",))):
            paragraph.text_boxes += boxes
        elif part.find("anchor") is None:  # a picture that floats beside the text leaves no hole in it
            pieces.append(PICTURE)
    return "".join(pieces)


def _symbol(symbol: Element) -> str:
    """Its code is such as "F061", of which the last byte is the place in the font."""
    try:
        character = chr(int(symbol.get("char", "")[-2:], 16))
    except ValueError:
        return MISSING_WORDS
    font = {"Symbol": _SYMBOL_FONT, "Wingdings": _WINGDINGS_ARROWS}.get(symbol.get("font", ""), {})
    return font.get(character, PICTURE)
