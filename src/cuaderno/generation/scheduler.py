"""Which sequences go through the model next."""

from collections.abc import Iterable
from itertools import pairwise

from cuaderno.generation.prefixes import common_length
from cuaderno.generation.sequence import Sequence
from cuaderno.models import KVCache

MAX_RUNNING = 32  # each one holds its own keys and values


class Scheduler:
    """Continuous batching: a finished sequence's place goes to the next at once.

    With a cache that can batch only sequences in step, they are admitted in waves instead.
    """

    def __init__(self, waiting: Iterable[Sequence], cache: KVCache) -> None:
        self._waiting = iter(waiting)  # read only as there is room, so memory does not grow with their number
        self._next = next(self._waiting, None)
        self._cache = cache
        self.running: list[Sequence] = []

    def schedule(self) -> list[Sequence]:
        """Empty once every sequence is finished."""
        unfinished = [sequence for sequence in self.running if sequence.finish_reason is None]
        has_new_room = len(unfinished) < len(self.running) and self._cache.batches_any_lengths
        self.running = unfinished
        if has_new_room or not self.running:
            while self._next is not None and self._has_room_for(self._next):
                self.running.append(self._next)
                self._next = next(self._waiting, None)
        return self.running

    def _has_room_for(self, newcomer: Sequence) -> bool:
        if len(self.running) >= MAX_RUNNING:
            return False
        if not self.running or not self._cache.keeps_state:
            return True
        # A prefix that neighbours in sorted order share is stored once.
        prompts = sorted({sequence.prompt for sequence in [*self.running, newcomer]})
        if sum(map(len, prompts)) <= self._cache.comfortable_tokens:
            return True
        added = sum(len(prompt) - common_length(before, prompt) for before, prompt in pairwise(prompts))
        return added <= self._cache.comfortable_tokens
