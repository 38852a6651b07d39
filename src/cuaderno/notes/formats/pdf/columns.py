"""Reading order: a page is cut along its gutters, and each column is read to its end."""

from bisect import bisect_left
from collections import Counter
from itertools import groupby

from cuaderno.notes.formats.pdf.formulas import looks_like_a_formula
from cuaderno.notes.formats.pdf.lines import Line, Phrase, group_lines
from cuaderno.notes.formats.pdf.spans import Page
from cuaderno.text.sentences import is_finished

_MOST_CUTS = 6  # one inside another
_GUTTERS_TRIED = 8
_NARROWEST_COLUMN = 6  # font sizes
_CLEARANCE = 2.0  # points, since some letters reach a little to the left of their column
_FEWEST_WORDS = 2.5  # in a line of prose, on average


def in_reading_order(lines: list[Line]) -> list[list[Line]]:
    """The page's columns, and the stretches above and below them that run across it, each from the top down."""
    if not lines:
        return []
    return _cut([phrase for line in lines for phrase in line.phrases], lines[0].page, _MOST_CUTS)


def _cut(phrases: list[Phrase], page: Page, cuts_left: int) -> list[list[Line]]:
    for gutter in _gutters(phrases) if cuts_left else []:
        regions = _regions(phrases, gutter, page)
        if len(regions) > 1:
            return [column for region in regions for column in _cut(region, page, cuts_left - 1)]
    return [group_lines(phrases, page)]


def _gutters(phrases: list[Phrase]) -> list[float]:
    """A column has many lines that start at its left edge, so a gutter may be just before such a place.

    The one that the fewest phrases cross comes first.
    """
    leftmost = min(phrase.left for phrase in phrases)
    starts: Counter[int] = Counter()
    for phrase in phrases:
        if phrase.left - leftmost > _NARROWEST_COLUMN * phrase.size:
            starts[int(phrase.left)] += round(phrase.right - phrase.left)
    gutters = [start - _CLEARANCE for start, _ in starts.most_common(_GUTTERS_TRIED)]
    return sorted(gutters, key=lambda gutter: sum(phrase.left < gutter < phrase.right for phrase in phrases))


def _regions(phrases: list[Phrase], gutter: float, page: Page) -> list[list[Phrase]]:
    """The phrases that cross the gutter part the page into bands, each of which may have two sides."""
    crossing = sorted(
        (phrase for phrase in phrases if phrase.left < gutter < phrase.right), key=lambda phrase: phrase.baseline
    )
    heights = [phrase.baseline for phrase in crossing]
    bands: list[list[Phrase]] = [[] for _ in range(len(crossing) + 1)]
    beside_crossing: list[list[Phrase]] = [[] for _ in bands]
    for phrase in phrases:
        tolerance = phrase.size / 2
        index = bisect_left(heights, phrase.baseline - tolerance)
        is_beside = index < len(heights) and heights[index] < phrase.baseline + tolerance
        (beside_crossing if is_beside else bands)[index].append(phrase)
    regions: list[list[Phrase]] = [[]]
    for band, below in zip(bands, beside_crossing, strict=True):
        if sides := _sides(band, gutter, page):
            regions += [*sides, []]
        else:
            regions[-1] += band
        regions[-1] += below
    return [region for region in regions if region]


def _sides(band: list[Phrase], gutter: float, page: Page) -> list[list[Phrase]]:
    """The band in the order that it is read; nothing if it is read straight across, as a table is."""
    left = [phrase for phrase in band if phrase.left < gutter]
    right = [phrase for phrase in band if phrase.left >= gutter]
    if not left or not right:
        return []
    left_lines, right_lines = group_lines(left, page), group_lines(right, page)
    if not _are_side_by_side(left_lines, right_lines) or not _is_wide(left_lines):
        return []
    if _are_displayed_formulas(right_lines, left_lines):
        return []
    # Most programs draw a column to its end, and a table row by row.
    drawn = sorted(band, key=lambda phrase: phrase.order)
    runs = [list(run) for _, run in groupby(drawn, key=lambda phrase: phrase.left < gutter)]
    is_a_column = len(right_lines) > 1 or is_finished(right_lines[0].text)  # a lone line may be a remark at the side
    if len(runs) == 2 and is_a_column and _is_wide(right_lines):
        return [left, right]
    if 2 < len(runs) <= min(len(left_lines), len(right_lines)):
        # The left column may hold a table, or be justified so loosely that it looks like one.
        has_long_runs = len(left_lines) >= 2 * len(runs)
        if _is_prose(left_lines) or (has_long_runs and _is_prose(right_lines)):
            return runs
    return [left, right] if _is_prose(left_lines) and _is_prose(right_lines) else []


def _are_side_by_side(left: list[Line], right: list[Line]) -> bool:
    """Whether reading straight across would put some of the right side among the lines of the left."""
    tolerance = left[0].size / 2
    return right[0].baseline < left[-1].baseline - tolerance and right[-1].baseline > left[0].baseline - tolerance


def _are_displayed_formulas(lines: list[Line], beside: list[Line]) -> bool:
    """Centred formulas may lie wholly to the right of the short lines around them, but never level with one."""
    are_level = any(abs(line.baseline - other.baseline) < line.size for line in lines for other in beside)
    return not are_level and all(map(looks_like_a_formula, lines))


def _is_wide(lines: list[Line]) -> bool:
    return any(line.right - line.left > _NARROWEST_COLUMN * line.size for line in lines)


def _is_prose(lines: list[Line]) -> bool:
    """Its lines are long, and run on into each other or end sentences. A table's cells mostly do neither."""
    texts = [line.text_of(line.phrases[:1]) for line in lines]
    if len(texts) < 2 or sum(len(text.split()) for text in texts) < _FEWEST_WORDS * len(texts):
        return False
    prose_lines = sum(text[0].islower() or text[0] == "•" or is_finished(text) for text in texts if text)
    return 2 * prose_lines >= len(texts)
