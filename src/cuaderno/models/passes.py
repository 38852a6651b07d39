"""Cutting what several sequences have yet to read into passes of a bounded size."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Unread(NamedTuple):
    """Some of a sequence's tokens, by their positions."""

    sequence_id: int
    start: int
    stop: int
    first_wanted: int  # the position from which the sequence wants logits

    @property
    def wanted(self) -> range:
        """Counted from `start`."""
        return range(self.stop - self.start)[max(0, self.first_wanted - self.start) :]


def in_passes(unread: Iterable[Unread], size: int) -> Iterator[list[Unread]]:
    parts: list[Unread] = []
    room = size
    for whole in unread:
        start = whole.start
        while start < whole.stop:
            stop = min(whole.stop, start + room)
            parts.append(whole._replace(start=start, stop=stop))
            room -= stop - start
            start = stop
            if room == 0:
                yield parts
                parts, room = [], size
    if parts:
        yield parts
