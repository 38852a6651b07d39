"""What a note is once it is read."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal

# prose and item (of a list) can stand alone. A fragment cannot: it leads into a list, a figure or code, has
# a hole where a picture was, or is little more than links. A row is a table's, with its headings spelled out.
Kind = Literal["prose", "item", "row", "formula", "fragment"]
HOLE = "\ufffc"  # stands for something that is not text


@dataclass(frozen=True, slots=True)
class Sentence:
    """`line` is a line in Markdown and plain text, a paragraph in .docx, and a page in PDF."""

    text: str
    line: int
    end_line: int
    headings: tuple[str, ...] = ()
    kind: Kind = "prose"
    opens_paragraph: bool = True
    path: Path | None = None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Note:
    sentences: tuple[Sentence, ...] = field(repr=False)
    path: Path | None = None
    language: str | None = None  # "es", "en", or None for any other
    unit: Literal["line", "paragraph", "page"] = "line"
    unread_pages: tuple[int, ...] = ()  # of a PDF: those with no text to read, such as scans

    @property
    def text(self) -> str:
        """The prose alone, with a blank line between paragraphs."""
        return "".join(("\n\n" if s.opens_paragraph else " ") + s.text for s in self.sentences).strip()

    def __str__(self) -> str:
        return self.text

    def __iter__(self) -> Iterator[Sentence]:
        return iter(self.sentences)

    def __len__(self) -> int:
        return len(self.sentences)


@dataclass(slots=True)
class Passage:
    """A paragraph, list item, table row or heading, free of markup: what each format's reader produces."""

    lines: list[tuple[int, str]]  # each line's number and text
    kind: Kind = "prose"
    heading_level: int = 0
    leads_in: bool = False  # a list, a table, code or a figure follows

    @property
    def text(self) -> str:
        return " ".join(" ".join(text for _, text in self.lines).split())


@lru_cache(maxsize=1024)
def title_of(path: Path) -> str:
    """In a vault, a file's name is its note's title."""
    return " ".join(unicodedata.normalize("NFC", path.stem).replace("_", " ").split())


def table_row(headings: list[str], cells: list[str], line: int) -> Passage:
    labelled = (
        f"{head}: {cell}" if head else cell
        for head, cell in zip(headings + [""] * len(cells), cells, strict=False)
        if cell
    )
    return Passage([(line, "; ".join(labelled))], "row")
