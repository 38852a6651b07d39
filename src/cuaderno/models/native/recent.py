"""The keys and values of a model's latest sequences, kept so that a later call need not read the same tokens again.

A token's keys and values are the same bits however they were computed, so this never changes a text.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cuaderno.runtime.pages import PAGE, Pages, PageShape
from cuaderno.sampling.inputs import Integers

REMEMBERED_BYTES = 256 * 2**20
_MOST_SEQUENCES = 64  # each is compared with every new prompt
_LEAST_WORTH_KEEPING = 8  # tokens; going on from a shared page costs a copy of it


class _Remembered(NamedTuple):
    tokens: Integers
    pages: Pages


class RecentSequences:
    """Its model's lock guards it."""

    def __init__(self, shape: PageShape) -> None:
        self._most_pages = REMEMBERED_BYTES // shape.size
        # The latest first. It is replaced and never changed, since the garbage collector can end a stream at any time.
        self._sequences: tuple[_Remembered, ...] = ()

    def remember(self, tokens: Sequence[int], pages: Pages) -> None:
        """The oldest go first when it is full. Of a sequence too long for it, the start is kept."""
        pages = pages.cut_to(self._most_pages * PAGE)
        if pages.length < _LEAST_WORTH_KEEPING:
            return
        latest = _Remembered(np.array(tokens[: pages.length], np.int64), pages.shared())
        kept, pages_kept = [latest], set(pages.pages)
        for earlier in self._sequences[: _MOST_SEQUENCES - 1]:
            if _common_length(earlier.tokens, latest.tokens) < len(earlier.tokens):
                pages_kept.update(earlier.pages.pages)
                if len(pages_kept) > self._most_pages:
                    break
                kept.append(earlier)
        self._sequences = tuple(kept)

    def longest_start_of(self, tokens: Sequence[int]) -> Pages:
        wanted = np.array(tokens, np.int64)
        best = Pages()
        for remembered in self._sequences:
            length = _common_length(remembered.tokens, wanted)
            if length > max(best.length, _LEAST_WORTH_KEEPING - 1):
                best = remembered.pages.cut_to(length)
        return best

    def forget(self) -> None:
        self._sequences = ()


def _common_length(tokens: Integers, others: Integers) -> int:
    length = min(len(tokens), len(others))
    differences = np.flatnonzero(tokens[:length] != others[:length])
    return int(differences[0]) if len(differences) else length
