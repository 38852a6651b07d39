"""A scanned page may carry a little text that is not its own: the scanner's stamp, a page number, a running head."""

import re

from cuaderno.notes.formats.pdf.lines import Line
from cuaderno.notes.formats.pdf.metrics import Metrics, measure
from cuaderno.text.sentences import is_finished

_SCAN_SHARE = 0.5  # of the page, that pictures cover
_EDGE = 0.12  # of the page's height
_LONGEST_LABEL = 12  # words
_STAMP = re.compile(r"(?:scanned|escaneado|digitalizado) (?:with|by|con|por)(?: \w+){1,3}\.?", re.IGNORECASE)


def without_labels_of_scans(pages: list[list[Line]]) -> list[list[Line]]:
    """A scan that has nothing else is left with no lines, like any other page that cannot be read."""
    pages = [[line for line in lines if not _is_a_stamp(line)] for lines in pages]
    metrics = measure(pages)
    return [[] if all(_labels_a_scan(line, metrics) for line in lines) else lines for lines in pages]


def _is_a_stamp(line: Line) -> bool:
    return line.page.picture_share > 0 and bool(_STAMP.fullmatch(line.text))


def _labels_a_scan(line: Line, metrics: Metrics) -> bool:
    """A slide's title and a caption that is a sentence are the page's own text."""
    page = line.page
    if page.picture_share < _SCAN_SHARE or metrics.is_large(line) or is_finished(line.text):
        return False
    from_the_edge = min(line.baseline - page.top, page.bottom - line.baseline)
    return from_the_edge < _EDGE * (page.bottom - page.top) and len(line.text.split()) <= _LONGEST_LABEL
