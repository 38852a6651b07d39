"""Which sequences go through the model next."""

from collections.abc import Iterable
from itertools import islice

from cuaderno.generation.sequence import Sequence

MAX_RUNNING = 32  # each one holds its own keys and values


class Scheduler:
    """Admits sequences in waves. Those of one wave advance in step, so a single pass serves them all."""

    def __init__(self, waiting: Iterable[Sequence]) -> None:
        self._waiting = iter(waiting)  # read only as there is room, so memory does not grow with their number
        self.running: list[Sequence] = []

    def schedule(self) -> list[Sequence]:
        """Empty once every sequence is finished."""
        self.running = [sequence for sequence in self.running if sequence.finish_reason is None]
        if not self.running:
            self.running = list(islice(self._waiting, MAX_RUNNING))
        return self.running
