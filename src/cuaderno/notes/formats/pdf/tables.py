"""Finding tables: rows one under another whose wide gaps line up, or a ruled grid. Gaps are in font sizes."""

from collections import defaultdict
from dataclasses import dataclass

from cuaderno.notes.formats.pdf.formulas import count_words
from cuaderno.notes.formats.pdf.grids import Area, Grid, grids_with_merged_cells
from cuaderno.notes.formats.pdf.lines import Line, Phrase, group_lines
from cuaderno.notes.formats.tables import Cell, Row

_CELL_GAP = 0.9
_UNMISTAKABLE_GAP = 2.0  # justified text may have gaps that line up in two lines, but not such wide ones
_FARTHEST_ROW = 4.0
_FARTHEST_LINE_OF_A_CELL = 1.6
_ONE_LINE = 1.3
_LOOK_AHEAD = 3  # lines
_TALLEST_ROW = 15  # lines

_Extent = tuple[float, float]  # from left to right
_Band = list[Line]  # the lines of what may be one row


@dataclass
class Table:
    first_line: Line
    rows: list[Row]


def find_tables(lines: list[Line]) -> list[Table | list[Line]]:
    """A column as its tables, and the runs of other lines between them."""
    parts: list[Table | list[Line]] = []
    for grid in sorted(grids_with_merged_cells(lines[0].page), key=lambda grid: grid.ys[0]):
        inside = [index for index, line in enumerate(lines) if grid.is_level_with(line.phrases[0])]
        if inside and (rows := _ruled_rows(grid, lines[inside[0] : inside[-1] + 1])):
            parts += [*_tables_by_gaps(lines[: inside[0]]), Table(lines[inside[0]], rows)]
            lines = lines[inside[-1] + 1 :]
    return parts + _tables_by_gaps(lines)


def _ruled_rows(grid: Grid, lines: list[Line]) -> list[Row]:
    """Nothing if the text does not fill the grid as a table's does."""
    page = lines[0].page
    contents: dict[Area, list[Phrase]] = defaultdict(list)
    for phrase in (phrase for line in lines for phrase in line.phrases):
        area = grid.area_of(phrase)
        if area is None:
            return []
        contents[area].append(phrase)
    areas = {area for row in grid.areas for area in row}
    cell_lines = {area: group_lines(contents.get(area, []), page) for area in areas}
    if 2 * len(contents) < len(areas) or any(has_cells(line) for area in areas for line in cell_lines[area]):
        return []
    cells = {area: _cell(cell_lines[area]) for area in areas}
    rows = []
    for row in grid.areas:
        own = [phrase for area in dict.fromkeys(row) if len(area.rows) == 1 for phrase in contents.get(area, [])]
        bands = _bands(group_lines(own, page))
        if len(bands) < 2 or not all(len(_columns(band)) > 1 for band in bands):
            rows.append(Row([cells[area] for area in row], page.number))
            continue
        for band in bands:  # rows with no rule between them
            parts = {area: _cell(_only(band, contents.get(area, []))) for area in row if len(area.rows) == 1}
            rows.append(Row([parts.get(area, cells[area]) for area in row], page.number))
    return rows


def _tables_by_gaps(lines: list[Line]) -> list[Table | list[Line]]:
    bands = _bands(lines)
    parts: list[Table | list[Line]] = []
    index = 0
    while index < len(bands):
        members, columns = _table_at(bands, index)
        if members:
            parts.append(Table(members[0][0], _rows(members, columns)))
        elif parts and isinstance(parts[-1], list):
            parts[-1] += bands[index]
        else:
            parts.append(list(bands[index]))
        index += len(members) or 1
    return parts


def has_cells(line: Line) -> bool:
    return len(_merged(_extents([line]), _UNMISTAKABLE_GAP * line.size)) > 1


def _bands(lines: list[Line]) -> list[_Band]:
    """A row is drawn cell by cell, so where a cell has several lines, the drawing goes back up the page."""
    first_drawn = [min(phrase.order for phrase in line.phrases) for line in lines]
    last_drawn = [max(phrase.order for phrase in line.phrases) for line in lines]
    bands: list[_Band] = []
    for index, line in enumerate(lines):
        if not bands or len(bands[-1]) >= _TALLEST_ROW or _distance(bands[-1][-1], line) > _FARTHEST_LINE_OF_A_CELL:
            bands.append([line])
            continue
        goes_back_up = min(first_drawn[index : index + _LOOK_AHEAD]) < max(last_drawn[index - len(bands[-1]) : index])
        if goes_back_up or _is_under_the_last_cell(line, bands[-1]):
            bands[-1].append(line)
        else:
            bands.append([line])
    return _with_tall_first_cells(bands)


def _is_under_the_last_cell(line: Line, band: _Band) -> bool:
    columns = _columns(band)
    return len(columns) > 1 and line.left > columns[-2][1] and len(_columns([line])) == 1


def _with_tall_first_cells(bands: list[_Band]) -> list[_Band]:
    """A first cell that is taller than the others starts above them, on a line of its own."""
    joined: list[_Band] = []
    for band in bands:
        columns = _columns(band) if len(band) > 1 else []
        above = joined[-1] if joined and len(columns) > 1 else []
        if len(above) == 1 and above[0].right < columns[1][0] and _distance(above[0], band[0]) < _ONE_LINE:
            band = joined.pop() + band
        joined.append(band)
    return joined


def _table_at(bands: list[_Band], start: int) -> tuple[list[_Band], list[_Extent]]:
    """The rows from this band on that have the same columns, and those columns; nothing if there is no table here."""
    size = bands[start][0].size
    members: list[_Band] = []
    columns: list[_Extent] = []
    for index in range(start, len(bands)):
        band = bands[index]
        if not _may_be_a_row(band) or (members and _distance(members[-1][-1], band[0]) > _FARTHEST_ROW):
            break
        shared = _merged(columns + _extents(band), _CELL_GAP * size)
        if len(shared) < max(len(columns), len(_columns(band))):
            break
        if len(members) > 1 and len(shared) > len(columns):  # only a row of headings may lack a column
            break
        members.append(band)
        columns = shared
    has_wide_gaps = len(_merged(columns, _UNMISTAKABLE_GAP * size)) == len(columns)
    has_wrapped_cells = any(len(band) > 1 and sum(map(count_words, band)) > len(band) for band in members)
    if has_wrapped_cells or len(members) >= (2 if has_wide_gaps else 3):
        return members, columns
    return [], []


def _may_be_a_row(band: _Band) -> bool:
    """Several lines with no words are a formula, with its number at the side."""
    return len(_columns(band)) > 1 and (len(band) == 1 or any(map(count_words, band)))


def _distance(above: Line, below: Line) -> float:
    return (below.baseline - above.baseline) / below.size


def _extents(band: _Band) -> list[_Extent]:
    return [(phrase.left, phrase.right) for line in band for phrase in line.phrases]


def _columns(band: _Band) -> list[_Extent]:
    return _merged(_extents(band), _CELL_GAP * band[0].size)


def _merged(extents: list[_Extent], gap: float) -> list[_Extent]:
    """Those that overlap, or are closer than the gap, become one."""
    merged: list[_Extent] = []
    for left, right in sorted(extents):
        if merged and left - merged[-1][1] < gap:
            merged[-1] = (merged[-1][0], max(right, merged[-1][1]))
        else:
            merged.append((left, right))
    return merged


def _rows(bands: list[_Band], columns: list[_Extent]) -> list[Row]:
    rows = [_row(band, columns) for band in bands]
    # A column with no heading may share its neighbour's, and only rules could tell which. So none is marked as one.
    if not all(cell.text for cell in rows[0].cells[1:]):
        for cell in rows[0].cells:
            cell.stands_out = False
    return rows


def _row(band: _Band, columns: list[_Extent]) -> Row:
    phrases = [phrase for line in band for phrase in line.phrases]
    by_column = [[phrase for phrase in phrases if left <= phrase.left <= right] for left, right in columns]
    return Row([_cell(_only(band, inside)) for inside in by_column], band[0].page.number)


def _only(band: _Band, phrases: list[Phrase]) -> list[Line]:
    """The band's lines, cut down to these phrases."""
    parts = [Line([phrase for phrase in line.phrases if phrase in phrases], line.page) for line in band]
    return [part for part in parts if part.phrases]


def _cell(lines: list[Line]) -> Cell:
    is_bold = all(_is_bold(phrase) for line in lines for phrase in line.phrases)
    return Cell(" ".join(line.text for line in lines), stands_out=bool(lines) and is_bold)


def _is_bold(phrase: Phrase) -> bool:
    return all(span.is_bold for span in phrase.spans)
