"""A ruled table's merged cells: where a rule is missing between two places of the grid, they are one cell."""

from bisect import bisect
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

from cuaderno.notes.formats.pdf.drawings import Rule
from cuaderno.notes.formats.pdf.lines import Phrase
from cuaderno.notes.formats.pdf.spans import Page

_TOUCHING = 3.0  # points; the two strokes of a double rule are closer
_MOST_RULES = 300  # on a page: more are a chart's
_MID_HEIGHT = 0.3  # of a letter above its baseline, in font sizes


class Area(NamedTuple):
    """The places of the grid that one cell covers."""

    rows: range
    columns: range


@dataclass
class Grid:
    xs: list[float]  # the edges of its columns
    ys: list[float]  # and of its rows
    areas: list[list[Area]]  # by row and column

    def is_level_with(self, phrase: Phrase) -> bool:
        return self.ys[0] < _middle(phrase) < self.ys[-1]

    def area_of(self, phrase: Phrase) -> Area | None:
        """None if it is not wholly in one cell."""
        first, last = bisect(self.xs, phrase.left + _TOUCHING) - 1, bisect(self.xs, phrase.right - _TOUCHING) - 1
        if not self.is_level_with(phrase) or not 0 <= first < len(self.xs) - 1:
            return None
        area = self.areas[bisect(self.ys, _middle(phrase)) - 1][first]
        return area if last < area.columns.stop else None


def grids_with_merged_cells(page: Page) -> list[Grid]:
    level, upright = page.drawings.level_rules, page.drawings.upright_rules
    if len(level) + len(upright) > _MOST_RULES:
        return []
    grids = [_grid(*rules) for rules in _connected(level, upright)]
    return [grid for grid in grids if grid]


def _middle(phrase: Phrase) -> float:
    return phrase.baseline - _MID_HEIGHT * phrase.size


def _connected(level: list[Rule], upright: list[Rule]) -> list[tuple[set[Rule], set[Rule]]]:
    """The sets of level and upright rules that touch each other."""
    groups: list[tuple[set[Rule], set[Rule]]] = []
    for post in upright:
        rails = {rail for rail in level if _reaches(rail, post.position) and _reaches(post, rail.position)}
        posts = {post}
        for group in [group for group in groups if group[0] & rails]:
            groups.remove(group)
            rails |= group[0]
            posts |= group[1]
        if rails:
            groups.append((rails, posts))
    return groups


def _reaches(rule: Rule, place: float) -> bool:
    return rule.start - _TOUCHING < place < rule.end + _TOUCHING


def _grid(level: set[Rule], upright: set[Rule]) -> Grid | None:
    """None if no cells are merged, or if the rules are no table's."""
    xs, ys = _edges(upright, level), _edges(level, upright)
    row_middles = [(top + bottom) / 2 for top, bottom in pairwise(ys)]
    column_middles = [(left + right) / 2 for left, right in pairwise(xs)]
    if min(len(row_middles), len(column_middles)) < 2:
        return None
    row_runs = [_runs(ys, level, x) for x in column_middles]
    column_runs = [_runs(xs, upright, y) for y in row_middles]
    areas = [
        [Area(row_runs[column][row], column_runs[row][column]) for column in range(len(column_middles))]
        for row in range(len(row_middles))
    ]
    merged = {area for row in areas for area in row if len(area.rows) * len(area.columns) > 1}
    are_rectangles = all(areas[row][column] == area for area in merged for row, column in product(*area))
    return Grid(xs, ys, areas) if merged and are_rectangles else None


def _edges(rules: set[Rule], crossing: set[Rule]) -> list[float]:
    """A table may have no frame, so its outer edges are where the crossing rules end."""
    places = [rule.position for rule in rules]
    places += [min(rule.start for rule in crossing), max(rule.end for rule in crossing)]
    edges: list[float] = []
    for place in sorted(places):
        if not edges or place - edges[-1] > _TOUCHING:
            edges.append(place)
    return edges


def _runs(edges: list[float], rules: set[Rule], across: float) -> list[range]:
    """For each place along one row or column, all the places that no rule parts it from."""
    drawn = {bisect(edges, rule.position) - 1 for rule in rules if rule.start < across < rule.end}
    cuts = sorted(drawn | {0, len(edges) - 1})
    return [range(start, stop) for start, stop in pairwise(cuts) for _ in range(start, stop)]
