"""What PDFium knows of each page: runs of glyphs, with their place, size and weight. Lengths are in points."""

import ctypes
import math
import re
import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from cuaderno.errors import InputError
from cuaderno.notes.formats.pdf.glyphs import LOOSE_ACCENTS, accented, readable

MAX_PAGES = 5000
WORD_GAP = 0.7  # of the font's size: anything wider may part two columns or two cells
_SAME_BASELINE = 0.1  # of the font's size
_FARTHEST_ACCENT = 150  # glyphs from its letter
_ANGLE_STEP = 10  # degrees: a scan's text layer is never quite level
_DOT_SIZES = (1.5, 7.0)  # of a shape that may be a list's bullet
_BOLD_FONT = re.compile(rb"bold|black|heavy|demi|-medi|cmbx|cmb10|sfbx|sfsx", re.IGNORECASE)
_PDFIUM = threading.Lock()  # the library is not thread-safe


@dataclass(slots=True)
class Span:
    """Glyphs in one style that follow each other on one baseline."""

    text: str
    left: float
    right: float
    baseline: float  # grows down the page
    size: float
    is_bold: bool
    order: int  # in which the file draws it


@dataclass(slots=True)
class Page:
    """It is turned so that most of its text is upright. The rest, such as a watermark, is left out."""

    number: int
    spans: list[Span]
    dots: list[tuple[float, float]]  # the centre of each small shape
    top: float
    bottom: float


class _Style(NamedTuple):
    angle: int  # in degrees
    baseline: float
    size: float
    is_bold: bool
    has_font_name: bool


@dataclass(slots=True)
class _Glyph:
    text: str
    space_before: str
    left: float
    right: float
    style: _Style
    index: int


def read_pages(data: bytes, max_characters: int) -> list[Page]:
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as document:
            return list(_pages(document, max_characters))
    except pypdfium2.PdfiumError as error:
        cause = "it is protected by a password" if "password" in str(error).lower() else "it is damaged"
        raise InputError(f"it is not a readable PDF: {cause}") from error


def _pages(document: pypdfium2.PdfDocument, room: int) -> Iterator[Page]:
    if len(document) > MAX_PAGES:
        raise InputError(f"it has {len(document):,} pages, and the limit is {MAX_PAGES:,}")
    for number, page in enumerate(document, start=1):
        with closing(page), closing(page.get_textpage()) as text:
            room -= text.count_chars()
            if room < 0:
                raise InputError("it unpacks to more text than the limit for a note")
            angle, spans = _upright_spans(text.raw)
            left, bottom, right, top = page.get_bbox()
            edges = [_turned(left, top, angle)[1], _turned(right, bottom, angle)[1]]
            dots = [_turned(x, y, angle) for x, y in _dots(page.raw)]
            yield Page(number, spans, dots, min(edges), max(edges))


def _upright_spans(text_page: object) -> tuple[int, list[Span]]:
    by_angle: dict[int, list[Span]] = defaultdict(list)
    characters: Counter[int] = Counter()
    for style, span in _spans(text_page):
        span.text = readable(span.text, may_be_tex_bitmap=not style.has_font_name)
        by_angle[style.angle].append(span)
        characters[style.angle] += len(span.text)
    angle = max(characters, key=characters.__getitem__, default=0)
    return angle, by_angle[angle]


def _spans(text_page: object) -> Iterator[tuple[_Style, Span]]:
    glyphs = _glyphs(text_page)
    _put_accents_on_their_letters(glyphs)
    run: list[_Glyph] = []
    for glyph in glyphs:
        if not glyph.text:
            continue
        if run and not _follows(run[-1], glyph):
            yield _span(run)
            run = []
        run.append(glyph)
    if run:
        yield _span(run)


def _span(run: list[_Glyph]) -> tuple[_Style, Span]:
    first, style = run[0], run[0].style
    text = "".join([glyph.space_before + glyph.text for glyph in run]).lstrip(" ")
    return style, Span(text, first.left, run[-1].right, style.baseline, style.size, style.is_bold, first.index)


def _follows(last: _Glyph, glyph: _Glyph) -> bool:
    one, other = last.style, glyph.style
    if one is not other:
        is_alike = (one.angle, one.size, one.is_bold) == (other.angle, other.size, other.is_bold)
        if not is_alike or abs(one.baseline - other.baseline) > _SAME_BASELINE * one.size:
            return False
    return -one.size < glyph.left - last.right < WORD_GAP * one.size


def _put_accents_on_their_letters(glyphs: list[_Glyph]) -> None:
    """LaTeX draws an accent as a glyph of its own: before its letter, or, for a capital, after the whole line."""
    for index, accent in enumerate(glyphs):
        if accent.text not in LOOSE_ACCENTS:
            continue
        centre = (accent.left + accent.right) / 2
        for letter in glyphs[index + 1 : index + 2] + glyphs[max(0, index - _FARTHEST_ACCENT) : index]:
            is_in_its_line = abs(letter.style.baseline - accent.style.baseline) < letter.style.size / 2
            if is_in_its_line and letter.left < centre < letter.right and letter.text.isalpha():
                letter.text = accented(letter.text, accent.text)
                if letter.index > accent.index:
                    letter.space_before = accent.space_before
                accent.text = ""
                break


def _glyphs(text_page: object) -> list[_Glyph]:
    glyphs = []
    box = pdfium.FS_RECTF()
    last_object = b""
    style = None
    space = ""
    for index in range(pdfium.FPDFText_CountChars(text_page)):
        character = chr(min(pdfium.FPDFText_GetUnicode(text_page, index), sys.maxunicode))
        if character in " \t\xa0":
            space = " "
            continue
        if character in "\r\n":  # PDFium's own guess at where lines end
            continue
        text_object = bytes(pdfium.FPDFText_GetTextObject(text_page, index))
        if style is None or text_object != last_object:  # one object has one style, which is slow to ask for
            style = _style(text_page, index)
            last_object = text_object
        pdfium.FPDFText_GetLooseCharBox(text_page, index, box)
        left, right = box.left, box.right
        if style.angle:
            left, right = sorted([_turned(left, box.bottom, style.angle)[0], _turned(right, box.top, style.angle)[0]])
        glyphs.append(_Glyph(character, space, left, right, style, index))
        space = ""
    return glyphs


def _style(text_page: object, index: int) -> _Style:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFText_GetMatrix(text_page, index, matrix)
    size = pdfium.FPDFText_GetFontSize(text_page, index)
    direction = math.atan2(matrix.b * size, matrix.a * size)
    if not math.isfinite(direction):
        direction = 0
    angle = round(math.degrees(direction) / _ANGLE_STEP) * _ANGLE_STEP % 360
    x, y = ctypes.c_double(), ctypes.c_double()
    pdfium.FPDFText_GetCharOrigin(text_page, index, x, y)
    name = ctypes.create_string_buffer(128)
    pdfium.FPDFText_GetFontInfo(text_page, index, name, len(name), None)
    shown_size = max(1.0, round(abs(size) * math.hypot(matrix.c, matrix.d), 1))
    baseline = _turned(x.value, y.value, angle)[1]
    return _Style(angle, baseline, shown_size, bool(_BOLD_FONT.search(name.value)), bool(name.value))


def _dots(page: object) -> Iterator[tuple[float, float]]:
    """Browsers, and LaTeX in Spanish, draw a list's bullets as shapes."""
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    smallest, largest = _DOT_SIZES
    for index in range(pdfium.FPDFPage_CountObjects(page)):
        shape = pdfium.FPDFPage_GetObject(page, index)
        if pdfium.FPDFPageObj_GetType(shape) != pdfium.FPDF_PAGEOBJ_PATH:
            continue
        pdfium.FPDFPageObj_GetBounds(shape, left, bottom, right, top)
        width, height = right.value - left.value, top.value - bottom.value
        if smallest <= width <= largest and math.isclose(width, height, rel_tol=0.2):
            yield left.value + width / 2, bottom.value + height / 2


def _turned(x: float, y: float, angle: int) -> tuple[float, float]:
    """How far along, and how far down, a point is for text that runs at this angle."""
    cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return x * cosine + y * sine, x * sine - y * cosine
