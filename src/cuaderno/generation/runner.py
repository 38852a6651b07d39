"""Running the model on a batch of sequences, and keeping their places in its KV cache."""

import threading
from collections import abc

from cuaderno.generation.sequence import Sequence
from cuaderno.models import Extension, LanguageModel, Prediction
from cuaderno.sampling.inputs import Floats


class ModelRunner:
    def __init__(self, model: LanguageModel, expected_sequences: int = 1) -> None:
        self._model = model
        self._cache = model.new_cache(expected_sequences)

    def run(self, batch: list[Sequence]) -> list[Prediction]:
        """The prediction for each sequence's next token: a prefill for a new one, and one token for the rest."""
        followers = _followers_of_a_shared_prompt(batch)
        leaders = [sequence for sequence in batch if sequence not in followers]
        extensions = {sequence: self._unread_tokens(sequence) for sequence in leaders}
        results = self._cache.extend(list(extensions.values()))
        predictions = {sequence: prediction for sequence, (prediction,) in zip(leaders, results, strict=True)}
        for follower, leader in followers.items():
            follower.cache_id = self._cache.fork(extensions[leader].sequence_id)
            predictions[follower] = predictions[leader]
        return [predictions[sequence] for sequence in batch]

    def release(self, sequence: Sequence) -> None:
        if sequence.cache_id is not None:
            cache_id, sequence.cache_id = sequence.cache_id, None
            self._finish(cache_id)

    def _unread_tokens(self, sequence: Sequence) -> Extension:
        if sequence.cache_id is not None:
            return Extension(sequence.cache_id, sequence.output[-1:])
        sequence.cache_id, unread = self._start(sequence.prompt)
        return Extension(sequence.cache_id, unread)

    def _start(self, prompt: abc.Sequence[int], least_unread: int = 1) -> tuple[int, abc.Sequence[int]]:
        """A sequence in the cache for this prompt, and the prompt's tokens that it still has to read."""
        return self._cache.new_sequence(), prompt

    def _finish(self, cache_id: int) -> None:
        self._cache.drop(cache_id)


def _followers_of_a_shared_prompt(batch: list[Sequence]) -> dict[Sequence, Sequence]:
    """Of the new sequences with one prompt, the first reads it. Each of the others follows that one, as its fork."""
    first_with_prompt: dict[tuple[int, ...], Sequence] = {}
    followers = {}
    for sequence in batch:
        if sequence.cache_id is None:
            leader = first_with_prompt.setdefault(sequence.prompt, sequence)
            if leader is not sequence:
                followers[sequence] = leader
    return followers


class PrefixCachingRunner(ModelRunner):
    """Lasts from call to call, and keeps the latest sequence, so that a prompt that starts alike is not read again.

    That is quicker, and alters the logits' last digits. Threads may share it.
    """

    def __init__(self, model: LanguageModel) -> None:
        super().__init__(model, expected_sequences=2)  # the one kept, and its fork
        self._kept_id: int | None = None
        self._lock = threading.RLock()  # a sequence must not be dropped between being chosen and being forked

    def predict(self, tokens: abc.Sequence[int]) -> Prediction:
        cache_id, unread = self._start(tokens)
        try:
            return self._cache.extend([Extension(cache_id, unread)])[0][0]
        finally:
            self._finish(cache_id)

    def attention(self, tokens: abc.Sequence[int], queries: int) -> Floats:
        cache_id, unread = self._start(tokens, least_unread=queries)
        try:
            return self._model.attention_after(self._cache, cache_id, unread, queries)
        finally:
            self._cache.drop(cache_id)

    def _start(self, prompt: abc.Sequence[int], least_unread: int = 1) -> tuple[int, abc.Sequence[int]]:
        reusable = prompt[: len(prompt) - least_unread]
        with self._lock:
            lengths = {
                cache_id: self._usable_length(tokens, reusable) for cache_id, tokens in self._cache.sequences().items()
            }
            length = max(lengths.values(), default=0)
            if length == 0:
                return super()._start(prompt)
            cache_id = self._cache.fork(max(lengths, key=lengths.__getitem__))
        self._cache.truncate(cache_id, length)
        return cache_id, prompt[length:]

    def _usable_length(self, cached: list[int], prompt: abc.Sequence[int]) -> int:
        length = 0
        for cached_token, token in zip(cached, prompt, strict=False):
            if cached_token != token:
                break
            length += 1
        return length if length == len(cached) or self._cache.can_truncate else 0

    def _finish(self, cache_id: int) -> None:
        with self._lock:
            earlier_id, self._kept_id = self._kept_id, cache_id
            if earlier_id is not None:
                self._cache.drop(earlier_id)
