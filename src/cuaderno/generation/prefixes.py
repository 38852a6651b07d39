"""Starting sequences in a KV cache so that a prefix which they share is read only once."""

import threading
from collections import defaultdict
from collections.abc import Sequence

from cuaderno.models import Extension, KVCache

Tokens = Sequence[int]
_LEAST_SAVING = 24  # tokens; reading a shared prefix apart takes a pass more


class PrefixCache:
    """A new sequence is a fork of whatever the cache holds of its prompt. Threads may share it."""

    def __init__(self, cache: KVCache) -> None:
        self.cache = cache
        self._finished: list[int] = []  # kept until the sequences that replace them have started
        self._shared_prefix: int | None = None  # the latest one, for a cache that cannot cut it from a longer sequence
        self._lock = threading.RLock()  # a sequence must not be dropped between being chosen and being forked

    def start(self, prompts: Sequence[Tokens], least_unread: int = 1) -> list[tuple[int, int]]:
        """For each prompt, a sequence in the cache, and how many of the prompt's tokens it has read."""
        if not self.cache.keeps_state:
            return [(self.cache.new_sequence(), 0) for _ in prompts]
        reusable = {index: tuple(prompt[: len(prompt) - least_unread]) for index, prompt in enumerate(prompts)}
        with self._lock:
            started = self._start_group(reusable, is_outermost=True)
        return [started[index] for index in range(len(prompts))]

    def finish(self, cache_id: int) -> None:
        with self._lock:
            self._finished.append(cache_id)

    def drop_finished(self) -> None:
        with self._lock:
            while self._finished:
                self.cache.drop(self._finished.pop())

    def close(self) -> None:
        self._keep_shared_prefix(None)
        self.drop_finished()

    def _start_group(
        self, prompts: dict[int, tuple[int, ...]], is_outermost: bool = False
    ) -> dict[int, tuple[int, int]]:
        """Reads what all these prompts share, then does the same for those that go on alike, as down a trie."""
        if len(prompts) == 1:
            return {index: self._fork_longest(prompt) for index, prompt in prompts.items()}
        first, last = min(prompts.values()), max(prompts.values())
        prefix = first[: common_length(first, last)]
        branches: dict[int, dict[int, tuple[int, ...]]] = defaultdict(dict)
        for index, prompt in prompts.items():
            # A prompt that ends here is a branch by itself.
            branches[prompt[len(prefix)] if len(prompt) > len(prefix) else -1 - index][index] = prompt

        prefix_id, length = self._fork_longest(prefix)
        started: dict[int, tuple[int, int]] = {}
        try:
            if (len(prefix) - length) * (len(prompts) - 1) >= _LEAST_SAVING:
                self.cache.extend([Extension(prefix_id, prefix[length:])])
            for branch in branches.values():
                started |= self._start_group(branch)
        except BaseException:
            for cache_id, _ in started.values():
                self.cache.drop(cache_id)
            self.cache.drop(prefix_id)
            raise
        if is_outermost and not self.cache.can_truncate:
            self._keep_shared_prefix(prefix_id)
        else:
            self.cache.drop(prefix_id)
        return started

    def _fork_longest(self, prompt: Tokens) -> tuple[int, int]:
        best_id, best_length = None, 0
        for cache_id, tokens in self.cache.sequences().items():
            length = common_length(tokens, prompt)
            if length > best_length and (length == len(tokens) or self.cache.can_truncate):
                best_id, best_length = cache_id, length
        if best_id is None:
            return self.cache.new_sequence(), 0
        cache_id = self.cache.fork(best_id)
        self.cache.truncate(cache_id, best_length)
        return cache_id, best_length

    def _keep_shared_prefix(self, cache_id: int | None) -> None:
        earlier_id, self._shared_prefix = self._shared_prefix, cache_id
        if earlier_id is not None:
            self.cache.drop(earlier_id)


def common_length(tokens: Tokens, others: Tokens) -> int:
    for position, (token, other) in enumerate(zip(tokens, others, strict=False)):
        if token != other:
            return position
    return min(len(tokens), len(others))
