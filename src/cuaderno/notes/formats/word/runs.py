"""The text of one paragraph, from its runs."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element

from cuaderno.notes.formats.scripts import lowered, raised
from cuaderno.notes.formats.word.equations import to_latex
from cuaderno.notes.formats.word.fonts import as_seen, inserted_symbol
from cuaderno.notes.formats.word.package import switch, value
from cuaderno.notes.formats.word.styles import Styles
from cuaderno.notes.passages import MISSING_WORDS, PICTURE

_FIXED_TEXT = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "object": MISSING_WORDS}
_RUN_PARTS = ("t", "sym", "checkBox", "drawing", "pict", "footnoteReference", "endnoteReference", *_FIXED_TEXT)
_LEAST_RISE = 1.5  # points. Converters from PDF nudge ordinary text by less.


class _Piece(NamedTuple):
    text: str
    position: str = "baseline"  # this and the next are as in `RunFormat`
    rise: float | None = None  # None for what has no letters to raise, such as a picture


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
    pieces = []
    for element in standing(paragraph, ("r", "m_oMath", "m_oMathPara")):
        if element.tag != "r":
            pieces.append(_Piece(_equation(element)))
            continue
        run_format = styles.run_format(element, paragraph_styles)
        text = _run_text(element, run_format.font, result) if run_format.is_shown else ""
        if text.strip(f" \n{PICTURE}{MISSING_WORDS}"):
            pieces.append(_Piece(text, run_format.position, run_format.rise))
        elif text:
            pieces.append(_Piece(text, run_format.position))
        if text.strip() and not run_format.is_bold:
            result.is_bold = False
    result.text = unicodedata.normalize("NFC", _with_scripts(pieces).replace("\xad", "").replace("\u200b", ""))
    return result


def _with_scripts(pieces: list[_Piece]) -> str:
    """Word parts runs anywhere, so a script's runs are joined before it is written."""
    written = [""]
    # A whole paragraph may be moved up or down, and then it is not a script.
    baseline = min((piece.rise for piece in pieces if piece.rise is not None), key=abs, default=0)
    for position, run in groupby(pieces, key=lambda piece: _seen_position(piece, baseline)):
        text = "".join(piece.text for piece in run)
        if position == "superscript":
            text = raised(text, before=written[-1])
        elif position == "subscript":
            text = lowered(text)
        written.append(text)
    return "".join(written)


def _seen_position(piece: _Piece, baseline: float) -> str:
    if piece.position != "baseline" or piece.rise is None or abs(piece.rise - baseline) < _LEAST_RISE:
        return piece.position
    return "superscript" if piece.rise > baseline else "subscript"


def _equation(element: Element) -> str:
    if element.tag == "m_oMath":
        latex = " ".join(to_latex(element).split())
        return f"${latex}$" if latex else ""
    lines = [" ".join(to_latex(line).split()) for line in standing(element, ("m_oMath",))]
    return "".join(f" $${latex}$$ " for latex in lines if latex)


def _run_text(run: Element, font: str, paragraph: ParagraphText) -> str:
    """Its text boxes and its references to notes are added to `paragraph`."""
    pieces = []
    for part in standing(run, _RUN_PARTS):
        if part.tag == "t":
            pieces.append(as_seen((part.text or "").replace("\n", " "), font))
        elif part.tag == "checkBox":  # a form's
            pieces.append("☒" if _is_ticked(part) else "☐")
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


def _is_ticked(checkbox: Element) -> bool:
    is_ticked = switch(checkbox, "checked")
    return bool(switch(checkbox, "default")) if is_ticked is None else is_ticked


def _symbol(symbol: Element) -> str:
    """Its code is such as "F061", of which the last byte is the place in the font."""
    try:
        place = int(symbol.get("char", "")[-2:], 16)
    except ValueError:
        return MISSING_WORDS
    return inserted_symbol(place, symbol.get("font", ""))
