"""The HTML that people write inside Markdown: tags in a line, and blocks."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from cuaderno.notes.formats.scripts import lowered, raised
from cuaderno.notes.formats.tables import MAX_SPAN, Cell, Row, nested_table_text, table_passages
from cuaderno.notes.passages import PICTURE, Passage, mark_lead_in
from cuaderno.notes.structure import Kind

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LISTS = {"ul", "ol"}
BLOCKS = {"p", "div", "li", "dt", "dd", "blockquote", "details", "figure", "section", *_LISTS, *_HEADINGS}
_UNSEEN = {"script", "style", "svg", "pre", "nav", "iframe", "math", "summary", "figcaption"}
_STRUCK = {"s", "del", "strike"}
_SCRIPTS = ("sup", "sub")
_UNCLOSED_TAG = re.compile(r"<(?![^<>]*+>)")  # Python's parser takes quadratic time on many of these
_COUNT = re.compile(r"[1-9][0-9]{0,4}")
_DEEPEST_TABLE = 10  # tables inside that many others are read as the text of their cell


class InlineText:
    """Gathers a block's text, and applies the tags that change it: struck text goes, and scripts are marked."""

    def __init__(self, line_breaks: str = "\n") -> None:
        self.pieces: list[str] = []
        self._line_breaks = line_breaks
        self._opened_at: dict[str, int] = {}

    def open(self, tag: str) -> None:
        if tag == "br":
            self.pieces.append(" ")
        elif tag == "img":
            self.pieces.append(PICTURE)
        elif tag in _STRUCK or tag in _SCRIPTS:
            self._opened_at.setdefault(tag, len(self.pieces))

    def close(self, tag: str) -> None:
        start = self._opened_at.pop(tag, None)
        if start is None:
            return
        text = "".join(self.pieces[start:])
        del self.pieces[start:]
        if tag == "sup":
            self.pieces.append(raised(text, before="".join(self.pieces[-1:])))
        elif tag == "sub":
            self.pieces.append(lowered(text))
        else:  # the line breaks stay, so that the lines after them keep their numbers
            self.pieces.append("".join([character for character in text if character in self._line_breaks]))

    def take(self) -> str:
        if self._opened_at:
            for tag in _SCRIPTS:
                self.close(tag)
            self._opened_at.clear()
        text = "".join(self.pieces)
        self.pieces.clear()
        return text


def read_html(html: str) -> list[Passage]:
    """Lines count from 0."""
    reader = _BlockReader()
    reader.feed(_UNCLOSED_TAG.sub("&lt;", html))
    return reader.finish()


@dataclass
class _Table:
    """A table that is still being read."""

    outer_text: InlineText  # of the cell or the block that it is in
    rows: list[Row] = field(default_factory=list)
    open_cell: Cell | None = None
    last_row_of: dict[Cell, int] = field(default_factory=dict)  # for cells that reach into the rows below

    def add_cell(self, cell: Cell, column_span: int, row_span: int) -> None:
        self.fill_from_above()
        self.rows[-1].cells += [cell] * column_span
        self.last_row_of[cell] = len(self.rows) + row_span - 1
        self.open_cell = cell

    def fill_from_above(self) -> None:
        if len(self.rows) < 2:
            return
        above, cells = self.rows[-2].cells, self.rows[-1].cells
        while len(cells) < min(len(above), MAX_SPAN) and self.last_row_of[above[len(cells)]] >= len(self.rows):
            cells.append(above[len(cells)])


class _BlockReader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._passages: list[Passage] = []
        self._text = InlineText()
        self._first_line = 0
        self._heading_level = 0
        self._marker = ""
        self._open_unseen = 0
        self._open_items = 0
        self._tables: list[_Table] = []

    def finish(self) -> list[Passage]:
        self.close()
        while self._tables:
            self._end_table()
        self._end_passage()
        return self._passages

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNSEEN:
            self._open_unseen += 1
        elif self._open_unseen:
            return
        elif tag == "table" and len(self._tables) < _DEEPEST_TABLE:
            self._start_table()
        elif self._tables and tag in ("tr", "td", "th"):
            self._start_row_or_cell(tag, dict(attrs))
        elif self._tables and tag in BLOCKS:
            self._text.pieces.append(" ")
        elif tag in BLOCKS:
            self._start_block(tag)
        else:
            self._note_first_line()
            self._text.open(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in _UNSEEN:
            self._open_unseen = max(0, self._open_unseen - 1)
        elif tag == "table" and self._tables:
            self._end_table()
        elif tag in BLOCKS and not self._tables:
            self._end_passage()
            self._heading_level = 0
            if tag == "li":
                self._open_items = max(0, self._open_items - 1)
        else:
            self._text.close(tag)

    def handle_data(self, data: str) -> None:
        if not self._open_unseen:
            self._note_first_line()
            self._text.pieces.append(data)

    def _line(self) -> int:
        return self.getpos()[0] - 1

    def _note_first_line(self) -> None:
        if not self._text.pieces:
            self._first_line = self._line()

    def _start_block(self, tag: str) -> None:
        self._end_passage()
        self._heading_level = _HEADINGS.get(tag, 0)
        if tag == "li":
            self._open_items += 1
            self._marker = "-"
        elif tag in _LISTS and not self._open_items:
            mark_lead_in(self._passages)

    def _end_passage(self) -> None:
        text = self._text.take()
        if not text.strip():
            return
        lines = list(enumerate(text.split("\n"), start=self._first_line))
        kind: Kind = "item" if self._open_items else "prose"
        self._passages.append(Passage(lines, kind, self._heading_level, depth=self._open_items, marker=self._marker))
        self._marker = ""

    def _start_table(self) -> None:
        if not self._tables:
            self._end_passage()
            mark_lead_in(self._passages)
        self._tables.append(_Table(self._text))
        self._text = InlineText()

    def _start_row_or_cell(self, tag: str, attributes: dict[str, str | None]) -> None:
        table = self._tables[-1]
        self._end_cell()
        if tag == "tr" or not table.rows:
            table.fill_from_above()
            table.rows.append(Row([], self._line()))
        if tag != "tr":
            column_span = min(_span(attributes.get("colspan")), MAX_SPAN)
            table.add_cell(Cell("", stands_out=tag == "th"), column_span, _span(attributes.get("rowspan")))

    def _end_cell(self) -> None:
        """A cell lasts until the next one starts, since HTML lets its closing tag be left out."""
        table = self._tables[-1]
        text = " ".join(self._text.take().split())
        if table.open_cell:
            table.open_cell.text = text
        table.open_cell = None

    def _end_table(self) -> None:
        self._end_cell()
        table = self._tables.pop()
        table.fill_from_above()
        self._text = table.outer_text
        if self._tables:
            self._text.pieces.append(f" {nested_table_text(table.rows)} ")
        else:
            self._passages += table_passages(table.rows)


def _span(attribute: str | None) -> int:
    return int(attribute) if attribute and _COUNT.fullmatch(attribute) else 1
