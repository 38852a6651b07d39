"""Running the model on a batch of sequences, and keeping their places in its KV cache."""

from collections import abc

from cuaderno.generation.prefixes import PrefixCache
from cuaderno.generation.sequence import Sequence
from cuaderno.models import Extension, LanguageModel, Prediction
from cuaderno.models.prompts import check_switch
from cuaderno.sampling.inputs import Floats

_LONGEST_DRAFT = 64
_DRAFTED_IN_A_PASS = 384  # each drafted token has a row of logits
_COST_WHEN_ASKED = 0.05  # of a drafted token, where speculation would not pay and is asked for all the same


class ModelRunner:
    """One that lasts from call to call keeps its latest sequence, so a prompt that starts alike is not read again.

    That is quicker, and on transformers and llama.cpp it alters the logits' last digits. Threads may share it.
    """

    def __init__(self, model: LanguageModel, expected_sequences: int = 1, speculate: bool | None = None) -> None:
        check_switch("speculate", speculate)
        self._model = model
        self.cache = model.new_cache(expected_sequences)
        self._prefixes = PrefixCache(self.cache)
        self._pass_cost = self.cache.pass_cost
        pays = self._pass_cost(_LONGEST_DRAFT) < _LONGEST_DRAFT
        if speculate and not pays:
            self._pass_cost = lambda tokens: 1 + _COST_WHEN_ASKED * (tokens - 1)
        self._speculates = self.cache.can_truncate and (pays if speculate is None else speculate)

    def run(self, batch: list[Sequence]) -> list[list[Prediction]]:
        """For each sequence, the prediction for its next token, and then one after each token of its draft."""
        self._start([sequence for sequence in batch if self._needs_a_start(sequence)])
        extensions = []
        for sequence in batch:
            assert sequence.cache_id is not None
            sequence.draft = self._draft(sequence, len(batch))
            unread = sequence.tokens[sequence.cached_length :] + sequence.draft
            extensions.append(Extension(sequence.cache_id, unread, logits_to_keep=1 + len(sequence.draft)))
            sequence.cached_length += len(unread)
            sequence.passes += 1
        return self.cache.extend(extensions)

    def release(self, sequence: Sequence) -> None:
        if sequence.cache_id is not None:
            cache_id, sequence.cache_id = sequence.cache_id, None
            self._prefixes.finish(cache_id)

    def close(self) -> None:
        self._prefixes.close()

    def predict(self, tokens: abc.Sequence[int]) -> Prediction:
        ((cache_id, length),) = self._prefixes.start([tokens])
        self._prefixes.drop_finished()
        try:
            return self.cache.extend([Extension(cache_id, tokens[length:])])[0][0]
        finally:
            self._prefixes.finish(cache_id)

    def attention(self, tokens: abc.Sequence[int], queries: int) -> Floats:
        ((cache_id, length),) = self._prefixes.start([tokens], least_unread=queries)
        try:
            return self._model.attention_after(self.cache, cache_id, tokens[length:], queries)
        finally:
            self.cache.drop(cache_id)

    def _needs_a_start(self, sequence: Sequence) -> bool:
        """It also takes the rejected part of the sequence's last draft out of the cache."""
        if sequence.cache_id is None:
            return True
        kept = len(sequence.tokens) - 1
        if sequence.cached_length > kept:
            if not self.cache.can_truncate:
                self.release(sequence)
                return True
            self.cache.truncate(sequence.cache_id, kept)
            sequence.cached_length = kept
        return False

    def _start(self, sequences: list[Sequence]) -> None:
        if sequences:
            started = self._prefixes.start([sequence.tokens for sequence in sequences])
            for sequence, (cache_id, length) in zip(sequences, started, strict=True):
                sequence.cache_id, sequence.cached_length = cache_id, length
        self._prefixes.drop_finished()

    def _draft(self, sequence: Sequence, batch_size: int) -> list[int]:
        if not (self._speculates or sequence.guide) or not sequence.tokens:
            return []
        if batch_size > 1 and not self.cache.batches_any_lengths:  # drafts would put them out of step
            return []
        most = min(_LONGEST_DRAFT, _DRAFTED_IN_A_PASS // batch_size)
        boundary = self._model.longrope_boundary
        if boundary and len(sequence.tokens) <= boundary:  # a pass that crossed it would change every logit
            most = min(most, boundary - len(sequence.tokens))

        def cost(length: int) -> float:
            """As if every sequence in the batch drafted so many."""
            return self._pass_cost(batch_size * (1 + length))

        return sequence.propose(most, cost if self._speculates else None)
