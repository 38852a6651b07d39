"""From the characters that a PDF stores to those that its reader sees."""

import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from cuaderno.notes.passages import MISSING_WORDS

LOOSE_ACCENTS = {
    "´": "\u0301",
    "˜": "\u0303",
    "¨": "\u0308",
    "ˆ": "\u0302",
    "`": "\u0300",
    "¯": "\u0304",
    "¸": "\u0327",
}
# An accent that stands before its letter, as in text that was once copied out of another PDF.
_LOOSE_ACCENT = re.compile(r"(?:[´¨] ?|ˆ|(?<=\w)`)[aeiouıAEIOU]|˜ ?[nNao]")
_LIGATURE_OR_MATHS_LETTER = re.compile("[\ufb00-\ufb06\U0001d400-\U0001d7ff]")
_UNMAPPED = re.compile("[\x00-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]+")

_HYPHENS = dict.fromkeys("\x02\ufffe\xad‐‑", "-")  # the first two are PDFium's marks for one at a line's end
_BULLETS = dict.fromkeys("\uf0b7\uf0a7\uf0d8\uf0fc\uf076\x7f●○■□➢►▸‣∙", "•")  # with Symbol's and Wingdings'
_STAND_INS = str.maketrans(_HYPHENS | _BULLETS | {"\u200b": None, "\ufeff": None})
# TeX's bitmap fonts say nothing of Unicode. These are the places where their T1 encoding is not Latin-1.
_T1_ENCODING = str.maketrans(
    {"\x10": "“", "\x11": "”", "\x13": "«", "\x14": "»", "\x15": "–", "\x16": "—", "\x88": "•"}
    | {"\x1b": "ff", "\x1c": "fi", "\x1d": "fl", "\x1e": "ffi", "\x1f": "ffl"}
)
_T1_OPENING_MARK = re.compile(r"(?<!\d)[½¾](?=[^\W\d])")


class Style(NamedTuple):
    angle: int  # in degrees
    baseline: float
    size: float
    is_bold: bool
    font: bytes  # its name, if it has one


@dataclass(eq=False, slots=True)
class Glyph:
    text: str
    space_before: str
    left: float
    right: float
    style: Style
    index: int

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2


def readable(text: str, may_be_tex_bitmap: bool) -> str:
    if text.isascii() and text.isprintable() and "`" not in text:
        return text
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # a character may come in two halves
    if may_be_tex_bitmap:
        text = _T1_OPENING_MARK.sub(lambda mark: "¡" if mark[0] == "½" else "¿", text.translate(_T1_ENCODING))
    text = _UNMAPPED.sub(MISSING_WORDS, text.translate(_STAND_INS))
    text = _LIGATURE_OR_MATHS_LETTER.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return unicodedata.normalize("NFC", _LOOSE_ACCENT.sub(lambda found: accented(found[0][-1], found[0][0]), text))


def accented(letter: str, accent: str) -> str:
    return letter.replace("ı", "i") + LOOSE_ACCENTS[accent]
