"""How long a summary may be: so many sentences if the user says, and else a share of the note's characters."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from cuaderno.notebook.summarize.pieces import Piece
from cuaderno.notes import Note

_PAGE = 3000  # characters
_SHARE = 0.33  # of a note's characters, which plain statements may fill
_SHARE_FOR_KEY_POINTS = 0.53  # so a note that is dense with definitions and formulas has a longer summary
_SMALLEST = 220  # a note as short as this is its own summary
_LONGEST_WHOLE_LIST = 1500  # characters


class Budget(NamedTuple):
    size: int
    size_for_key_points: int
    longest_whole_list: int = _LONGEST_WHOLE_LIST
    counts_sentences: bool = False

    @classmethod
    def for_note(cls, note: Note) -> "Budget":
        length = sum(len(sentence.text) for sentence in note)
        return cls(_within_a_page(_SHARE * length), _within_a_page(_SHARE_FOR_KEY_POINTS * length))

    @classmethod
    def of_sentences(cls, count: int) -> "Budget":
        return cls(count, count, longest_whole_list=count - 1, counts_sentences=True)

    @property
    def hard_limit(self) -> int:
        """What the opening, the central formula and the central list may take."""
        return self.size if self.counts_sentences else _PAGE

    def cost(self, pieces: Iterable[Piece]) -> int:
        return sum(1 if self.counts_sentences else len(piece.text) for piece in pieces)


def _within_a_page(characters: float) -> int:
    """About as many for a short note. For longer ones it grows ever more slowly, and never passes a page."""
    wanted = max(_SMALLEST, characters)
    return round(wanted * _PAGE / math.hypot(wanted, _PAGE))
