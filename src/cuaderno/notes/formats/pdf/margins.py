"""Running heads, feet and page numbers: lines at a page's edge that come back at the same height."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import NamedTuple

from cuaderno.notes.formats.pdf.lines import Line
from cuaderno.notes.formats.pdf.metrics import Metrics, measure
from cuaderno.text.sentences import is_finished

_MOST_LINES = 5  # in one head or foot
# A line must be on this many: left and right pages may each have their own, and a chapter's first none.
_SHARE_OF_PAGES = 0.3
_OUTER_MARGIN = 0.08  # of the page's height
_SAME_HEIGHT = 3  # points
_LONGEST_LINE = 300  # characters
_NUMBER = re.compile(r"\d{1,6}")
_PAGE_WORD = re.compile(r"\b(?:p[áa]g(?:ina)?|page|p)\b\.? ?", re.IGNORECASE)
_PAGE_LABEL = re.compile(
    rf"[-–— ]*(?P<word>{_PAGE_WORD.pattern})?(?P<number>\d{{1,4}}|[ivx]{{1,5}})(?: ?(?:/|de|of) ?\d+)?[-–— ]*",
    re.IGNORECASE,
)
_BETWEEN_NAMES = re.compile(r"[\d.:|·–—]+| - ")

_Titles = dict[str, tuple[float, bool]]  # the largest type that each name is set in, and whether that is bold


class _Candidate(NamedTuple):
    line: Line
    edge: str  # "top" or "bottom"
    height: float  # from that edge
    is_in_the_margin: bool
    has_a_gap: bool  # white space parts it from the next line inwards, or there is none


def without_heads_and_feet(pages: list[list[Line]]) -> list[list[Line]]:
    metrics = measure(pages)
    edges = [_candidates(lines, edge, metrics) for lines in pages for edge in ("top", "bottom")]
    candidates = [candidate for edge in edges for candidate in edge]
    fewest = max(2, _SHARE_OF_PAGES * sum(1 for lines in pages if lines))
    # Large type that repeats is the title of several slides.
    candidates = [found for found in candidates if found.is_in_the_margin or not metrics.is_large(found.line)]
    titles = _titles(pages, metrics)
    may_run = [found for found in candidates if _may_run(found, metrics)]
    likely = _recurring(may_run, lambda line: _keys(line) + _keys_without_titles(line, titles), fewest)
    # A line that is no sentence and is on most pages needs no white space to set it apart.
    unfinished = [found for found in candidates if not is_finished(found.line.text)]
    certain = _recurring(unfinished, lambda line: [line.text], max(3, 2 * fewest))
    dropped = {line for edge in edges for line in _head_or_foot(edge, likely, certain, metrics)}
    return [[line for line in lines if line not in dropped] for lines in pages]


def _candidates(lines: list[Line], edge: str, metrics: Metrics) -> list[_Candidate]:
    """The lines nearest to this edge, the outermost first."""
    inwards = lines if edge == "top" else lines[::-1]
    candidates = []
    for index, line in enumerate(inwards[:_MOST_LINES]):
        page = line.page
        height = line.baseline - page.top if edge == "top" else page.bottom - line.baseline
        if height > (page.bottom - page.top) / 2 and not _PAGE_LABEL.fullmatch(line.text):
            break
        is_in_the_margin = height < _OUTER_MARGIN * (page.bottom - page.top)
        has_a_gap = index + 1 == len(inwards) or metrics.has_a_gap(line, inwards[index + 1])
        candidates.append(_Candidate(line, edge, height, is_in_the_margin, has_a_gap))
    return candidates


def _head_or_foot(edge: list[_Candidate], likely: set[Line], certain: set[Line], metrics: Metrics) -> list[Line]:
    """The recurring lines from the edge inwards, as far as the last one that is set apart from the body."""
    count = 0
    for index, candidate in enumerate(edge):
        line = candidate.line
        is_certain = line in certain or _is_a_page_label(candidate)
        if not is_certain and line not in likely:
            break
        if is_certain or candidate.has_a_gap or candidate.is_in_the_margin or metrics.is_small(line):
            count = index + 1
    return [candidate.line for candidate in edge[:count]]


def _recurring(candidates: list[_Candidate], keys: Callable[[Line], list[Hashable]], fewest: float) -> set[Line]:
    """The lines that share a key, and their height, with those of enough other pages."""
    alike = defaultdict(list)
    for candidate in candidates:
        step = candidate.height // _SAME_HEIGHT
        for key in keys(candidate.line):
            alike[candidate.edge, step, key].append(candidate.line)
            alike[candidate.edge, step + 1, key].append(candidate.line)  # so that two close heights always share a step
    groups = [lines for lines in alike.values() if len({line.page.number for line in lines}) >= fewest]
    return {line for lines in groups for line in lines}


def _keys(line: Line) -> list[Hashable]:
    """What a running line keeps from page to page: its text; or all of it but a number that counts the pages."""
    text, page = line.text, line.page.number
    keys: list[Hashable] = [text]
    if not line.is_bold or _PAGE_WORD.search(text):  # "Ejercicio 2" in bold counts exercises
        for number in _NUMBER.finditer(text[:_LONGEST_LINE]):
            keys.append((text[: number.start()], int(number[0]) - page, text[number.end() :]))
    # A book's head changes with the chapter, but keeps the page's number apart at one end.
    for end in (line.text_of(line.phrases[:1]), line.text_of(line.phrases[-1:])):
        if _NUMBER.fullmatch(end):
            keys.append(int(end) - page)
    return keys


def _keys_without_titles(line: Line, titles: _Titles) -> list[Hashable]:
    """A head may repeat the title of its section in plainer type. The rest of it stays the same from page to page."""
    style = (line.size, line.is_bold)
    names = [name for phrase in line.phrases for name in _names(line.text_of([phrase]))]
    rest = tuple(name for name in names if not _is_a_title(name, style, titles))
    return [rest] if len(rest) < len(names) else []


def _is_a_title(name: str, style: tuple[float, bool], titles: _Titles) -> bool:
    """A title may be wrapped, so its first words are enough."""
    words = name.split()
    beginnings = [" ".join(words[:count]) for count in range(2, len(words))]
    return any(titles.get(beginning, style) > style for beginning in [name, *beginnings])


def _titles(pages: list[list[Line]], metrics: Metrics) -> _Titles:
    titles: _Titles = {}
    # By phrase, since a line still runs across the page's columns.
    for part in (Line([phrase], line.page) for lines in pages for line in lines for phrase in line.phrases):
        if metrics.is_large(part) or part.is_bold:
            style = (part.size, part.is_bold)
            for name in _names(part.text):
                titles[name] = max(style, titles.get(name, style))
    return titles


def _names(text: str) -> list[str]:
    """ "TEMA 2. VIRUS" has the names "tema" and "virus"."""
    parts = _BETWEEN_NAMES.split(text[:_LONGEST_LINE].casefold())
    return [part.strip() for part in parts if part.strip()]


def _may_run(candidate: _Candidate, metrics: Metrics) -> bool:
    """A whole sentence in the body's own type, at the top of the text, is the body's."""
    if candidate.edge == "bottom" or candidate.is_in_the_margin or metrics.is_small(candidate.line):
        return True
    return not is_finished(candidate.line.text)


def _is_a_page_label(candidate: _Candidate) -> bool:
    """Such as "7", "- 7 -" or "Página 7 de 9". A number close under the text may be the end of its sentence."""
    label = _PAGE_LABEL.fullmatch(candidate.line.text)
    if not label:
        return False
    is_set_apart = candidate.has_a_gap or candidate.is_in_the_margin
    return is_set_apart or bool(label["word"]) or label["number"] == str(candidate.line.page.number)
