"""Finding tables: lines one under another whose wide gaps line up."""

from itertools import pairwise

from cuaderno.notes.formats.pdf.lines import Line, Phrase
from cuaderno.notes.formats.tables import Cell, Row

_CELL_GAP = 0.9  # font sizes
_UNMISTAKABLE_GAP = 2.0  # justified text may have gaps that line up in two lines, but not such wide ones
_FARTHEST_ROW = 4.0


def table_at(lines: list[Line], start: int) -> list[Row]:
    """The rows from this line on that have the same columns; nothing if there is no table here."""
    grid = [_cells(lines[start])]
    if len(grid[0]) < 2:
        return []
    gaps = _gaps(grid[0])
    for index in range(start + 1, len(lines)):
        line, cells = lines[index], _cells(lines[index])
        if len(cells) != len(grid[0]) or line.baseline - lines[index - 1].baseline > _FARTHEST_ROW * line.size:
            break
        shared = [(max(a, b), min(c, d)) for (a, c), (b, d) in zip(gaps, _gaps(cells), strict=True)]
        if any(right - left < _CELL_GAP * line.size for left, right in shared):
            break
        gaps = shared
        grid.append(cells)
    is_unmistakable = all(right - left > _UNMISTAKABLE_GAP * lines[start].size for left, right in gaps)
    if len(grid) < (2 if is_unmistakable else 3):
        return []
    return [_row(lines[start + offset], cells) for offset, cells in enumerate(grid)]


def _cells(line: Line) -> list[list[Phrase]]:
    cells = [[line.phrases[0]]]
    for before, phrase in pairwise(line.phrases):
        if phrase.left - before.right > _CELL_GAP * line.size:
            cells.append([])
        cells[-1].append(phrase)
    return cells


def _gaps(cells: list[list[Phrase]]) -> list[tuple[float, float]]:
    return [(before[-1].right, after[0].left) for before, after in pairwise(cells)]


def _row(line: Line, cells: list[list[Phrase]]) -> Row:
    return Row([Cell(line.text_of(cell), stands_out=cell[0].spans[0].is_bold) for cell in cells], line.page.number)
