"""What a page draws besides text: bullets, rules and pictures. Lengths are in points, from the top down."""

import ctypes
import math
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import NamedTuple

import pypdfium2.raw as pdfium

_DOT_SIZES = (1.5, 7.0)  # of a shape that may be a list's bullet
_THICKEST_RULE = 3.5
_SAME_PLACE = 1.0


class Rule(NamedTuple):
    """A straight line: level at this height, or upright this far along."""

    position: float
    start: float
    end: float


@dataclass(slots=True)
class Drawings:
    dots: list[tuple[float, float]] = field(default_factory=list)  # the centre of each small shape
    level_rules: list[Rule] = field(default_factory=list)
    upright_rules: list[Rule] = field(default_factory=list)
    picture_area: float = 0.0

    def free_level_rules(self) -> list[Rule]:
        """Less the borders of boxes. Over a narrow cell's text, one would pass for an overline."""
        places = [rule.position for rule in self.upright_rules]  # they are in order

        def meets_an_upright(along: float, height: float) -> bool:
            near = self.upright_rules[
                bisect_left(places, along - _SAME_PLACE) : bisect_left(places, along + _SAME_PLACE)
            ]
            return any(rule.start - _SAME_PLACE < height < rule.end + _SAME_PLACE for rule in near)

        return [
            rule
            for rule in self.level_rules
            if not (meets_an_upright(rule.start, rule.position) and meets_an_upright(rule.end, rule.position))
        ]


def read_drawings(page: object, angle: int) -> Drawings:
    """As they are seen when text at this angle is upright."""
    drawings = Drawings()
    for index in range(pdfium.FPDFPage_CountObjects(page)):
        shape = pdfium.FPDFPage_GetObject(page, index)
        is_a_path = pdfium.FPDFPageObj_GetType(shape) == pdfium.FPDF_PAGEOBJ_PATH
        if not is_a_path and not _holds_a_picture(shape):
            continue
        left, right, top, bottom = _bounds(shape, angle)
        width, height = right - left, bottom - top
        if is_a_path and _is_a_dot(width, height):
            drawings.dots.append(((left + right) / 2, (top + bottom) / 2))
        elif height < min(width, _THICKEST_RULE):
            drawings.level_rules.append(Rule((top + bottom) / 2, left, right))
        elif width < min(height, _THICKEST_RULE):
            drawings.upright_rules.append(Rule((left + right) / 2, top, bottom))
        elif not is_a_path:
            drawings.picture_area += width * height
    drawings.level_rules = _joined(drawings.level_rules)
    drawings.upright_rules = _joined(drawings.upright_rules)
    return drawings


def turned(x: float, y: float, angle: int) -> tuple[float, float]:
    """How far along, and how far down, a point is for text that runs at this angle."""
    cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return x * cosine + y * sine, x * sine - y * cosine


def _holds_a_picture(shape: object) -> bool:
    kind = pdfium.FPDFPageObj_GetType(shape)
    if kind != pdfium.FPDF_PAGEOBJ_FORM:  # a form is a group of objects
        return bool(kind == pdfium.FPDF_PAGEOBJ_IMAGE)
    count = pdfium.FPDFFormObj_CountObjects(shape)
    return any(_holds_a_picture(pdfium.FPDFFormObj_GetObject(shape, index)) for index in range(count))


def _bounds(shape: object, angle: int) -> tuple[float, float, float, float]:
    """Its left, right, top and bottom."""
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    pdfium.FPDFPageObj_GetBounds(shape, left, bottom, right, top)
    x1, y1 = turned(left.value, top.value, angle)
    x2, y2 = turned(right.value, bottom.value, angle)
    return min(x1, x2), max(x1, x2), min(y1, y2), max(y1, y2)


def _is_a_dot(width: float, height: float) -> bool:
    """Browsers, and LaTeX in Spanish, draw a list's bullets as shapes."""
    smallest, largest = _DOT_SIZES
    return smallest <= width <= largest and math.isclose(width, height, rel_tol=0.2)


def _joined(pieces: list[Rule]) -> list[Rule]:
    """A table's rules are often drawn a cell at a time."""
    in_line: list[list[Rule]] = []
    for piece in sorted(pieces):
        if in_line and piece.position - in_line[-1][0].position < _SAME_PLACE:
            in_line[-1].append(piece)
        else:
            in_line.append([piece])
    rules = []
    for group in in_line:
        rule, *others = sorted(group, key=lambda piece: piece.start)
        for piece in others:
            if piece.start - rule.end < _SAME_PLACE:
                rule = rule._replace(end=max(rule.end, piece.end))
            else:
                rules.append(rule)
                rule = piece
        rules.append(rule)
    return rules
