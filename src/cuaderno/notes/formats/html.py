"""HTML to passages: the blocks of it inside Markdown, and what a .docx is converted to."""

from html.parser import HTMLParser

from cuaderno.notes.structure import HOLE, Passage, table_row

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {"p", "div", "li", "dt", "dd", "blockquote", "details", "figure", "section", "ul", "ol", *_HEADINGS}
_UNSEEN = {"script", "style", "svg", "pre", "nav", "iframe", "math", "summary", "figcaption"}


def read_html(html: str) -> list[Passage]:
    reader = _Reader()
    reader.feed(html)
    reader.close()
    reader.finish_passage()
    return reader.passages


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.passages: list[Passage] = []
        self._pieces: list[str] = []
        self._first_line = 1
        self._unseen = self._items = self._level = 0
        self._headings: list[str] | None = None
        self._cells: list[str] | None = None

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._unseen += tag in _UNSEEN
        if tag in ("br", "img", "sup") or (self._cells is not None and tag in _BLOCKS):
            self.handle_data({"img": HOLE, "sup": "^"}.get(tag, " "))
        elif tag in _BLOCKS or tag == "table":
            self.finish_passage()
            self._items += tag == "li"
            self._level = _HEADINGS.get(tag, 0)
            if tag in ("ul", "ol", "table") and self.passages and not self._items:
                self.passages[-1].leads_in = True
        elif tag == "tr":
            self._cells = []

    def handle_endtag(self, tag: str) -> None:
        self._unseen -= tag in _UNSEEN and self._unseen > 0
        if self._cells is None:
            if tag in _BLOCKS:
                self.finish_passage()
                self._items -= tag == "li" and self._items > 0
                self._level = 0
            elif tag == "table":
                self._headings = None
        elif tag in ("td", "th"):
            self._cells.append(" ".join("".join(self._pieces).split()))
            self._pieces = []
        elif tag == "tr":
            # A first row of short cells holds the headings. It is kept too, in case it does not.
            self.passages.append(table_row(self._headings or [], self._cells, self.getpos()[0]))
            if self._headings is None:
                self._headings = self._cells if all(len(cell.split()) <= 3 for cell in self._cells) else []
            self._cells = None

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._first_line = self._first_line if self._pieces else self.getpos()[0]
            self._pieces.append(data)

    def finish_passage(self) -> None:
        text, self._pieces = "".join(self._pieces), []
        if text.strip():
            lines = list(enumerate(text.split("\n"), start=self._first_line))
            self.passages.append(Passage(lines, "item" if self._items else "prose", self._level))
