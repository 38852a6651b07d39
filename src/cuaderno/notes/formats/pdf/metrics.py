"""The size and the spacing of a document's ordinary text, which everything else is told apart from."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from cuaderno.notes.formats.pdf.lines import Line

_OTHER_SIZE = 1.07  # times larger or smaller
_PARAGRAPH_GAP = 1.2  # times the usual distance between lines
_LEADING_RANGE = (0.95, 2.6)  # from solid to double spacing, in font sizes
_DEFAULT_LEADING = 1.2


@dataclass(frozen=True)
class Metrics:
    size: float
    is_bold: bool
    leading: float  # from one baseline to the next, in font sizes

    def is_large(self, line: Line) -> bool:
        return line.size > self.size * _OTHER_SIZE

    def is_small(self, line: Line) -> bool:
        return line.size * _OTHER_SIZE < self.size

    def has_a_gap(self, one: Line, other: Line) -> bool:
        return abs(other.baseline - one.baseline) > _PARAGRAPH_GAP * self.leading * max(one.size, other.size)


def differ_in_size(one: Line, other: Line) -> bool:
    return max(one.size, other.size) > min(one.size, other.size) * _OTHER_SIZE


def measure(columns: list[list[Line]]) -> Metrics:
    characters: Counter[tuple[float, bool]] = Counter()
    distances = []
    tightest, loosest = _LEADING_RANGE
    for lines in columns:
        for line in lines:
            characters[line.size, line.is_bold] += len(line.text)
        for above, below in pairwise(lines):
            distance = (below.baseline - above.baseline) / below.size
            if above.size == below.size and tightest < distance < loosest:
                distances.append(distance)
    size, is_bold = max(characters, key=characters.__getitem__, default=(0.0, False))
    # The lower quartile, since in notes most paragraphs may be one line long.
    leading = sorted(distances)[len(distances) // 4] if distances else _DEFAULT_LEADING
    return Metrics(size, is_bold, leading)
