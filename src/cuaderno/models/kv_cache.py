"""A model's KV cache: the sequences that it has read, so that each token is run through the model only once."""

import itertools
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cuaderno.errors import CuadernoError, InputError
from cuaderno.sampling.inputs import Prediction as Prediction


class Extension(NamedTuple):
    """Tokens to add to a sequence."""

    sequence_id: int
    tokens: Sequence[int]
    logits_to_keep: int = 1  # a prediction is wanted after this many of the last tokens: from 1 to all of them


class KVCache(ABC):
    """Holds any number of sequences, each with its own tokens and length. Threads may share it.

    This class keeps each sequence's tokens. A subclass keeps what the model computed from them, and may lose or
    discard that at any time: it then computes it again from the tokens.
    """

    keeps_state = True  # so a prefix that sequences share is worth reading once
    batches_any_lengths = True  # False if only sequences that advance in step can share a pass
    comfortable_tokens = 16_384  # sequences are held back while their prompts would add up to more

    def __init__(self, lock: "threading.RLock | None" = None) -> None:
        self._lock = lock or threading.RLock()
        self._tokens: dict[int, list[int]] = {}
        self._new_ids = itertools.count()

    @property
    def can_truncate(self) -> bool:
        """False for a model whose state cannot be wound back, such as a recurrent one."""
        return True

    def pass_cost(self, tokens: int) -> float:
        """The time of a pass over so many tokens, where one takes 1. It decides how long a draft is worth trying."""
        return tokens

    def sequences(self) -> dict[int, list[int]]:
        """A copy of each sequence's tokens, by its id."""
        with self._lock:
            return {sequence_id: tokens.copy() for sequence_id, tokens in self._tokens.copy().items()}

    def new_sequence(self) -> int:
        """The id of a new, empty sequence."""
        with self._lock:
            sequence_id = next(self._new_ids)
            self._tokens[sequence_id] = []
            return sequence_id

    def extend(self, extensions: Sequence[Extension]) -> list[list[Prediction]]:
        """Adds tokens to several sequences, in as few passes as the model allows. Returns each one's predictions.

        If it fails, no sequence is changed.
        """
        with self._lock:
            self._check(extensions)
            for sequence_id, tokens, _ in extensions:
                self._tokens[sequence_id].extend(tokens)
            try:
                return self._run(extensions)
            except BaseException:
                for sequence_id, tokens, _ in extensions:
                    held = self._tokens[sequence_id]
                    del held[len(held) - len(tokens) :]
                    self._discard_state(sequence_id)
                raise

    def fork(self, sequence_id: int) -> int:
        """The id of a new sequence with the same tokens. Nothing is computed again."""
        with self._lock:
            tokens = self._tokens_of(sequence_id).copy()
            child_id = self.new_sequence()
            self._tokens[child_id] = tokens
            self._on_fork(sequence_id, child_id)
            return child_id

    def truncate(self, sequence_id: int, length: int) -> None:
        """Keeps only the first `length` tokens."""
        with self._lock:
            if length < 0:
                raise InputError(f"length is how many tokens to keep, 0 or more; got {length}")
            if length >= len(self._tokens_of(sequence_id)):
                return
            if not self.can_truncate:
                raise CuadernoError("this model cannot take tokens back; check can_truncate, and start a new sequence")
            del self._tokens[sequence_id][length:]
            self._on_truncate(sequence_id, length)

    def drop(self, sequence_id: int) -> None:
        with self._lock:
            if sequence_id not in self._tokens:
                return
            del self._tokens[sequence_id]
            self._discard_state(sequence_id)

    def drop_all(self) -> None:
        for sequence_id in self.sequences():
            self.drop(sequence_id)

    def _tokens_of(self, sequence_id: int) -> list[int]:
        if sequence_id not in self._tokens:
            raise InputError(f"the cache has no sequence {sequence_id!r}")
        return self._tokens[sequence_id]

    def _check(self, extensions: Sequence[Extension]) -> None:
        seen = set()
        for sequence_id, tokens, logits_to_keep in extensions:
            if sequence_id in seen or sequence_id not in self._tokens:
                raise InputError(f"each extension needs a sequence of its own, in the cache; got {sequence_id!r}")
            seen.add(sequence_id)
            if not tokens and logits_to_keep == 1 and not self.keeps_state:
                continue  # a text may start from an empty prompt
            if not 1 <= logits_to_keep <= len(tokens):
                raise InputError(f"logits_to_keep must be from 1 to the {len(tokens)} new tokens; got {logits_to_keep}")

    @abstractmethod
    def _run(self, extensions: Sequence[Extension]) -> list[list[Prediction]]:
        """Brings those sequences up to date with `_tokens`, which already has the new tokens."""

    @abstractmethod
    def _on_fork(self, parent_id: int, child_id: int) -> None: ...

    @abstractmethod
    def _on_truncate(self, sequence_id: int, length: int) -> None: ...

    @abstractmethod
    def _discard_state(self, sequence_id: int) -> None: ...


class StatelessCache(KVCache):
    """For a model that keeps nothing between calls: each prediction is made from the whole sequence."""

    keeps_state = False

    def __init__(self, predict: Callable[[Sequence[int]], Prediction]) -> None:
        super().__init__()
        self._predict = predict

    def _run(self, extensions: Sequence[Extension]) -> list[list[Prediction]]:
        results = []
        for sequence_id, _, logits_to_keep in extensions:
            tokens = self._tokens[sequence_id]
            earlier_lengths = range(len(tokens) - logits_to_keep + 1, len(tokens))
            predictions = [self._predict(tokens[:length]) for length in earlier_lengths]
            predictions.append(self._predict(tokens))
            results.append(predictions)
        return results

    def _on_fork(self, parent_id: int, child_id: int) -> None:
        pass

    def _on_truncate(self, sequence_id: int, length: int) -> None:
        pass

    def _discard_state(self, sequence_id: int) -> None:
        pass
