"""Text that is crossed out, by a line drawn through it or by a reader's annotation. It no longer stands."""

from bisect import bisect_left
from collections.abc import Iterator

import pypdfium2.raw as pdfium

from cuaderno.notes.formats.pdf.drawings import Rule, turned
from cuaderno.notes.formats.pdf.glyphs import Glyph

# Shares of the font's size.
_STRIKE_HEIGHTS = (0.15, 0.45)  # above the baseline: between an underline and an overline
_OVERHANG = 0.6  # past the struck glyphs, as over a space. A line that runs on further is part of a drawing
_LARGEST_FONT = 100  # points
_KEEPS_ITS_PLACE = "\N{ZERO WIDTH SPACE}"  # a gap in a line would be read as the edge of a column


def strike_annotations(page: object, angle: int) -> Iterator[Rule]:
    """Each as the lines that a viewer draws for it."""
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        try:
            if pdfium.FPDFAnnot_GetSubtype(annotation) != pdfium.FPDF_ANNOT_STRIKEOUT:
                continue
            for number in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
                box = pdfium.FS_QUADPOINTSF()
                pdfium.FPDFAnnot_GetAttachmentPoints(annotation, number, box)
                corners = (box.x1, box.y1), (box.x2, box.y2), (box.x3, box.y3), (box.x4, box.y4)
                along, down = zip(*(turned(x, y, angle) for x, y in corners), strict=True)
                yield Rule(sum(down) / len(down), min(along), max(along))
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)


def blank_struck_text(glyphs: list[Glyph], rules: list[Rule]) -> list[Rule]:
    """Returns the rules that strike nothing out."""
    downwards = sorted(glyphs, key=lambda glyph: glyph.style.baseline) if rules else []
    baselines = [glyph.style.baseline for glyph in downwards]
    others = []
    for rule in rules:
        below = downwards[
            bisect_left(baselines, rule.position) : bisect_left(baselines, rule.position + _LARGEST_FONT / 2)
        ]
        struck = [glyph for glyph in below if _crosses(rule, glyph)]
        if not struck or not _ends_with(rule, struck):
            others.append(rule)
            continue
        for glyph in struck:
            glyph.text, glyph.space_before = _KEEPS_ITS_PLACE, ""
    return others


def _crosses(rule: Rule, glyph: Glyph) -> bool:
    lowest, highest = _STRIKE_HEIGHTS
    height = (glyph.style.baseline - rule.position) / glyph.style.size
    return lowest < height < highest and rule.start < glyph.centre < rule.end


def _ends_with(rule: Rule, struck: list[Glyph]) -> bool:
    """Whether it starts and ends with them. A bar through signs alone is part of a formula."""
    tolerance = _OVERHANG * struck[0].style.size
    left, right = min(glyph.left for glyph in struck), max(glyph.right for glyph in struck)
    has_a_word = any(glyph.text.isalnum() for glyph in struck)
    return has_a_word and left - rule.start < tolerance and rule.end - right < tolerance
