"""A document's paragraphs and tables, in order."""

from xml.etree.ElementTree import Element

from cuaderno.notes.formats.plain import NOT_WRAPPED, unwrap
from cuaderno.notes.formats.tables import MAX_SPAN, Cell, Row, nested_table_text, table_passages
from cuaderno.notes.formats.word.package import Package, number, switch, value
from cuaderno.notes.formats.word.runs import ParagraphText, paragraph_text, standing
from cuaderno.notes.formats.word.styles import TITLE_LEVEL, Lists, Styles
from cuaderno.notes.passages import PICTURE, Document, Passage, mark_lead_in

_BLOCKS = ("p", "tbl")
_NO_SHADE = (None, "auto", "FFFFFF", "ffffff")


class Reader:
    """Each paragraph that has text, and each row of a table, counts as one in `Sentence.line`."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._styles = Styles(package)
        self._lists = Lists(package, self._styles)
        self._passages: list[Passage] = []
        self._count = 0
        self._note_references: set[tuple[str, str]] = set()

    def read(self) -> Document:
        self._read_blocks(self._package.body)
        self._read_notes()
        titles = (passage.text for passage in self._passages if passage.heading_level == TITLE_LEVEL)
        return Document(self._passages, "paragraph", title=next(titles, "").strip(PICTURE + " "))

    def _read_notes(self) -> None:
        """Footnotes and endnotes come last, under no section's heading."""
        self._passages.append(Passage([(self._count, "")], heading_level=TITLE_LEVEL + 1))
        for note in (*self._package.footnotes, *self._package.endnotes):
            if (note.tag, note.get("id")) in self._note_references:
                self._read_blocks(note)

    def _read_blocks(self, parent: Element) -> None:
        carried = ""  # from a paragraph whose end was deleted, so that it runs on into the next
        for block in standing(parent, _BLOCKS):
            if block.tag == "tbl":
                self._read_table(block)
                continue
            content = self._content(block)
            if _end_is_deleted(block):
                carried += content.text
            else:
                self._add_paragraph(block, carried + content.text)
                carried = ""
            for box in content.text_boxes:
                self._read_blocks(box)
        if carried:
            self._add_paragraph(Element("p"), carried)

    def _content(self, paragraph: Element) -> ParagraphText:
        content = paragraph_text(paragraph, self._styles)
        self._note_references.update(content.note_references)
        return content

    def _add_paragraph(self, paragraph: Element, text: str) -> None:
        if not text.strip():
            return
        self._count += 1
        if self._styles.is_table_of_contents(paragraph):
            return
        if not text.replace(PICTURE, "").strip():
            mark_lead_in(self._passages)
            return
        lines = [(self._count, line) for line in text.split("\n") if line.strip()]
        if level := self._styles.heading_level(paragraph):
            self._passages.append(Passage(lines, heading_level=level))
            return
        depth, marker = self._lists.next_item(paragraph)
        if depth and self._passages and not self._passages[-1].depth:
            mark_lead_in(self._passages)
        passage = Passage(lines, "item" if depth else "prose", depth=depth, marker=marker)
        passage.is_task = bool(depth) and self._lists.has_checkbox(paragraph)
        self._passages += unwrap(passage, [NOT_WRAPPED] * len(lines))

    def _read_table(self, table: Element) -> None:
        rows = [list(standing(row, ("tc",))) for row in _standing_rows(table)]
        if all(len(cells) == 1 for cells in rows):  # a frame around ordinary text
            for (cell,) in rows:
                self._read_blocks(cell)
            return
        mark_lead_in(self._passages)
        grid = self._grid(table)
        for row in grid:
            self._count += 1
            row.line = self._count
        self._passages += table_passages(grid)

    def _grid(self, table: Element) -> list[Row]:
        grid = []
        above: list[Cell] = []
        for row in _standing_rows(table):
            cells = [Cell("")] * min(number(row, "trPr/gridBefore") or 0, MAX_SPAN)
            for element in standing(row, ("tc",)):
                if _continues_a_merge(element, "vMerge") and len(cells) < len(above):
                    cell = above[len(cells)]
                elif _continues_a_merge(element, "hMerge") and cells:
                    cell = cells[-1]
                else:
                    cell = self._cell(element)
                cells += [cell] * min(number(element, "tcPr/gridSpan") or 1, MAX_SPAN)
            grid.append(Row(cells, 0, is_header=bool(switch(row, "trPr/tblHeader"))))
            above = cells
        return grid

    def _cell(self, element: Element) -> Cell:
        texts = []
        is_bold = True
        for block in standing(element, _BLOCKS):
            if block.tag == "tbl":
                texts.append(nested_table_text(self._grid(block)))
                is_bold = False
                continue
            content = self._content(block)
            texts += [content.text, *(self._cell(box).text for box in content.text_boxes)]
            is_bold = is_bold and content.is_bold
        text = " ".join(" ".join(texts).split())
        shading = element.find("tcPr/shd")
        is_shaded = shading is not None and shading.get("fill") not in _NO_SHADE
        return Cell(text, stands_out=bool(text) and (is_bold or is_shaded))


def _standing_rows(table: Element) -> list[Element]:
    return [row for row in standing(table, ("tr",)) if row.find("trPr/del") is None]


def _end_is_deleted(paragraph: Element) -> bool:
    return paragraph.find("pPr/rPr/del") is not None


def _continues_a_merge(cell: Element, direction: str) -> bool:
    return cell.find(f"tcPr/{direction}") is not None and value(cell, f"tcPr/{direction}") != "restart"
