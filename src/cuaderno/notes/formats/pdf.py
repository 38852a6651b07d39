"""A PDF to passages, numbered by page."""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

import pypdfium2

from cuaderno.errors import InputError
from cuaderno.notes.formats.plain import read_plain
from cuaderno.notes.structure import Passage

MAX_PAGES = 5000
_ACCENTS = {"´": "\u0301", "˜": "\u0303", "¨": "\u0308", "ˆ": "\u0302", "`": "\u0300"}
# LaTeX draws an accent as a character of its own, before the letter.
_LOOSE_ACCENT = re.compile(r"(´ ?|¨ ?|ˆ|(?<=\w)`)([aeiouıAEIOU])|(˜) ?([nNao])")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_BROKEN_WORD = re.compile(r"[\x02\ufffe\xad](?:\r?\n)?|(?<=[^\W\d_])-\r?\n(?=[a-záéíóúñ])")
_PDFIUM = threading.Lock()  # the library is not thread-safe


def read_pdf(data: bytes, max_bytes: int) -> list[Passage]:
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as document:
            pages = [_mend(text).splitlines() for text in _page_texts(document, max_bytes)]
    except pypdfium2.PdfiumError as error:
        cause = "it is protected by a password" if "password" in str(error).lower() else "it is damaged"
        raise InputError(f"it is not a readable PDF: {cause}") from error
    if not any(line.strip() for page in pages for line in page):
        raise InputError("it has no text, so it is probably a scan: run it through OCR first")
    return read_plain(_body_lines(pages))


def _page_texts(document: pypdfium2.PdfDocument, room: int) -> Iterator[str]:
    if len(document) > MAX_PAGES:
        raise InputError(f"it has {len(document):,} pages, and the limit is {MAX_PAGES:,}")
    for page in document:
        with closing(page), closing(page.get_textpage()) as text:
            if (room := room - text.count_chars()) < 0:
                raise InputError("it unpacks to more text than the limit for a note")
            yield text.get_text_range()


def _mend(text: str) -> str:
    def attach(match: re.Match[str]) -> str:
        return (match[2] or match[4]).replace("ı", "i") + _ACCENTS[(match[1] or match[3])[0]]

    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return _BROKEN_WORD.sub("", unicodedata.normalize("NFC", _LOOSE_ACCENT.sub(attach, text)))


def _body_lines(pages: list[list[str]]) -> Iterator[tuple[int, str]]:
    """Each line with its page, less page numbers and the headers and footers that come back."""

    def pattern(line: str) -> str:
        return re.sub(r"\d+", "0", line.strip())

    edges = Counter(edge for page in pages for edge in {pattern(line) for line in page[:1] + page[-1:]})
    running = {edge for edge, count in edges.items() if count >= max(3, len(pages) / 2) and edge[-1:] != "."}
    for number, page in enumerate(pages, start=1):
        for index, line in enumerate(page):
            if 0 < index < len(page) - 1 or not (pattern(line) == "0" or pattern(line) in running):
                yield number, line
