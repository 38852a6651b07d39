"""From spans to lines. Every tolerance is a share of the font's size."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from cuaderno.notes.formats.pdf.spans import WORD_GAP, Page, Span
from cuaderno.notes.formats.scripts import lowered, raised
from cuaderno.notes.passages import MISSING_WORDS

_SPACE = 0.15  # the narrowest gap that parts two words
_SCRIPT_SHIFT = 0.05  # the least that a script in smaller type is raised or lowered
_FULL_SIZE_SHIFT = 0.2
_FARTHEST_SCRIPT = 0.6
_SMALLER = 0.9
_FARTHEST_MARKER = 3.5  # from a bullet or a number to its text
_FARTHEST_SECTION_NUMBER = 1.5
_FARTHEST_DOT = 2
_MOST_DOTS_PER_PHRASE = 4
_SAME_LINE = 0.5
_STRIP = 16  # points: phrases are looked up by the strip of the page that their baseline is in
_MARKER = re.compile(r"[•◦▪·*–-]|\(?(?:\d{1,2}(?:\.\d{1,2})*[.)]?|[a-z][.)]|[ivx]{2,4}[.)])")


@dataclass(eq=False, slots=True)
class Phrase:
    """Spans side by side, scripts included, with no gap wider than a space. It never crosses between columns."""

    spans: list[Span]
    left: float
    right: float
    baseline: float
    size: float

    @property
    def order(self) -> int:
        return self.spans[-1].order


@dataclass(eq=False)
class Line:
    """Phrases at one height, from left to right."""

    phrases: list[Phrase]
    page: Page

    @property
    def left(self) -> float:
        return self.phrases[0].left

    @property
    def right(self) -> float:
        return self.phrases[-1].right

    @property
    def baseline(self) -> float:
        return self._main_style[0]

    @property
    def size(self) -> float:
        return self._main_style[1]

    @cached_property
    def is_bold(self) -> bool:
        words = [span for span in self._spans if sum(map(str.isalpha, span.text)) > 1]
        return bool(words) and all(span.is_bold for span in words)

    @cached_property
    def text(self) -> str:
        return self.text_of(self.phrases)

    def text_of(self, phrases: list[Phrase]) -> str:
        spans = self._without_fractions([span for phrase in phrases for span in phrase.spans])
        written = [""]
        right = spans[0].left
        for shift, run in groupby(spans, key=self._shift):
            space, text, right = _joined(list(run), right, self.size)
            if shift < 0:
                text = raised(text, before=written[-1])
            elif shift > 0:
                text = lowered(text)
            written.append(space + text)
        return "".join(written)

    @property
    def has_stacked_parts(self) -> bool:
        """Full-size text off its baseline: the parts of a displayed formula, and no scripts."""
        return any(self._shift(span) and span.size >= _SMALLER * self.size for span in self._spans)

    def _without_fractions(self, spans: list[Span]) -> list[Span]:
        """One script over another, on no letter or number, is a fraction. Read in turn, it would say something else."""
        kept: list[Span] = []
        for span in spans:
            if kept and self._shift(kept[-1]) * self._shift(span) < 0 and span.left < kept[-1].right:
                base = kept[-2] if len(kept) > 1 else None
                is_attached = base and base.text[-1] not in "=+−-(" and kept[-1].left - base.right < _SPACE * self.size
                if not is_attached:
                    kept[-1] = self.hole(kept[-1].left, max(span.right, kept[-1].right))
                    continue
            kept.append(span)
        return kept

    def hole(self, left: float, right: float) -> Span:
        """A span on this line that stands for something unreadable."""
        return Span(MISSING_WORDS, left, right, self.baseline, self.size, is_bold=False, order=0)

    @property
    def _spans(self) -> list[Span]:
        return [span for phrase in self.phrases for span in phrase.spans]

    @cached_property
    def _main_style(self) -> tuple[float, float]:
        """The baseline and the size of most of the line. Size counts cubed, so that a long script loses."""
        weights: Counter[tuple[float, float]] = Counter()
        for span in self._spans:
            weights[round(span.baseline, 1), span.size] += round(len(span.text) * span.size**3)
        return weights.most_common(1)[0][0]

    def _shift(self, span: Span) -> int:
        """-1 if it is raised, 1 if it is lowered, and else 0."""
        offset = (span.baseline - self.baseline) / self.size
        least = _SCRIPT_SHIFT if span.size < _SMALLER * self.size else _FULL_SIZE_SHIFT
        if abs(offset) < least or span.size * _SMALLER > self.size or span.text in ("•", "√"):
            return 0
        return 1 if offset > 0 else -1


def to_lines(page: Page) -> list[Line]:
    """Each as wide as the page, whatever columns it has."""
    phrases = _phrases(page.spans)
    _add_drawn_bullets(phrases, page.drawings.dots)
    return group_lines(phrases, page)


def group_lines(phrases: list[Phrase], page: Page) -> list[Line]:
    """From the top down."""
    rows: list[list[Phrase]] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.baseline):
        if rows and phrase.baseline - rows[-1][0].baseline < _SAME_LINE * min(phrase.size, rows[-1][0].size):
            rows[-1].append(phrase)
        else:
            rows.append([phrase])
    return [Line(sorted(row, key=lambda phrase: phrase.left), page) for row in rows]


def _joined(spans: list[Span], right: float, size: float) -> tuple[str, str, float]:
    """The space before these spans, their text, and where they end. `right` is where the text before them ends."""
    pieces = []
    for span in spans:
        pieces += [" " if span.left - right > _SPACE * size else "", span.text]
        right = max(right, span.right)
    return pieces[0], "".join(pieces[1:]), right


def _phrases(spans: list[Span]) -> list[Phrase]:
    phrases = []
    strips: dict[float, list[Phrase]] = defaultdict(list)
    for span in sorted(spans, key=lambda span: span.left):
        strip = span.baseline // _STRIP
        # Spans come from left to right, so a phrase that ended well before this one is finished.
        strips[strip] = [
            phrase for phrase in strips[strip] if span.left - phrase.right < _FARTHEST_MARKER * phrase.size
        ]
        nearby = [phrase for near in (strip - 1, strip, strip + 1) for phrase in strips[near] if _takes(phrase, span)]
        if not nearby:
            phrases.append(Phrase([span], span.left, span.right, span.baseline, span.size))
            strips[strip].append(phrases[-1])
            continue
        phrase = min(nearby, key=lambda phrase: abs(phrase.baseline - span.baseline))
        phrase.spans.append(span)
        phrase.right = max(phrase.right, span.right)
        if span.size > phrase.size:  # it began with a script, such as a footnote's number
            phrase.baseline = span.baseline
            phrase.size = span.size
    return phrases


def _takes(phrase: Phrase, span: Span) -> bool:
    smaller, larger = sorted((phrase.size, span.size))
    if abs(span.baseline - phrase.baseline) > min(_FARTHEST_SCRIPT * larger, smaller):
        return False
    gap = (span.left - phrase.right) / larger
    if gap < WORD_GAP:
        return True
    return gap < _FARTHEST_MARKER and len(phrase.spans) == 1 and _is_a_marker(phrase.spans[0], gap)


def _is_a_marker(span: Span, gap: float) -> bool:
    """A bare number is a heading's only if it is close to it. Further off, it is a table's cell."""
    return bool(_MARKER.fullmatch(span.text)) and (
        not span.text.isdigit() or (span.is_bold and gap < _FARTHEST_SECTION_NUMBER)
    )


def _add_drawn_bullets(phrases: list[Phrase], dots: list[tuple[float, float]]) -> None:
    if len(dots) > _MOST_DOTS_PER_PHRASE * len(phrases):  # the points of a chart
        return
    for x, y in dots:
        for phrase in phrases:
            if (
                0 < phrase.left - x < _FARTHEST_DOT * phrase.size
                and 0 < phrase.baseline - y < _FARTHEST_SCRIPT * phrase.size
            ):
                phrase.spans.insert(0, Span("•", x, x, phrase.baseline, phrase.size, False, phrase.order))
                phrase.left = x
                break
