"""The KV cache of a model on our runtime. A sequence is a list of pages, so a fork copies no keys."""

import math
import threading
from collections.abc import Sequence

import numpy as np

from cuaderno.errors import InputError, OutOfMemoryError
from cuaderno.models.kv_cache import Extension, KVCache, Prediction
from cuaderno.models.native.recent import RecentSequences
from cuaderno.models.passes import Unread, in_passes
from cuaderno.runtime.batch import Chunk
from cuaderno.runtime.decoder import Decoder
from cuaderno.runtime.pages import Pages
from cuaderno.sampling.inputs import Floats
from cuaderno.simd.dot_products import dot_products

_WORTH_LOOKING_UP = 8  # unread tokens


class NativeCache(KVCache):
    def __init__(
        self, decoder: Decoder, vocabulary_size: int, recent: RecentSequences, lock: "threading.RLock"
    ) -> None:
        super().__init__(lock)
        self._decoder = decoder
        self._vocabulary_size = vocabulary_size
        self._recent = recent
        self._pages: dict[int, Pages] = {}
        bits = decoder.weights.matrices["blk.0.ffn_up.weight"].format.bits
        self._tokens_for_free = dot_products().tokens_for_each_bit * bits

    def pass_cost(self, tokens: int) -> float:
        """A short pass waits for its weights to come from memory, and a long one for its multiplications."""
        return math.hypot(self._tokens_for_free, tokens) / math.hypot(self._tokens_for_free, 1)

    def attention_of(self, sequence_id: int, tokens: Sequence[int]) -> Floats:
        """The weights, (layers, heads, tokens, keys), for `tokens` after a sequence, which is left as it is."""
        config = self._decoder.config
        with self._lock:
            pages = self._pages.get(sequence_id, Pages()).shared()
            unread = [*self._tokens[sequence_id][pages.length :], *tokens]
            keys = pages.length + len(unread)
            self._check_ids(unread)
            parts = []
            for start in range(0, len(unread), self._decoder.pass_tokens):
                part = unread[start : start + self._decoder.pass_tokens]
                pages = pages.grown_to(pages.length + len(part), config.page_shape)
                parts.append(np.zeros((config.layers, config.heads, len(part), keys), np.float32))
                self._decoder.forward([Chunk(part, pages, wanted=range(0))], parts[-1])
        return np.concatenate(parts, axis=2)[:, :, -len(tokens) :]

    def _run(self, extensions: Sequence[Extension]) -> list[list[Prediction]]:
        unread = [self._unread_by(extension) for extension in extensions]
        try:
            rows = [row for parts in in_passes(unread, self._decoder.pass_tokens) for row in self._read(parts)]
        except MemoryError as error:
            raise OutOfMemoryError("there is not enough memory; try fewer texts at once, or shorter ones") from error
        predictions = (Prediction(row[: self._vocabulary_size]) for row in rows)
        return [[next(predictions) for _ in range(extension.logits_to_keep)] for extension in extensions]

    def _unread_by(self, extension: Extension) -> Unread:
        sequence_id, tokens = extension.sequence_id, self._tokens[extension.sequence_id]
        first_wanted = len(tokens) - extension.logits_to_keep
        pages = self._pages.setdefault(sequence_id, Pages())
        self._check_ids(tokens[pages.length :])
        if first_wanted - pages.length >= _WORTH_LOOKING_UP:
            remembered = self._recent.longest_start_of(tokens[:first_wanted])
            if remembered.length > pages.length:
                pages = self._pages[sequence_id] = remembered
        return Unread(sequence_id, pages.length, len(tokens), first_wanted)

    def _read(self, parts: list[Unread]) -> Floats:
        """One pass. A sequence takes its new pages only once they are filled, so Ctrl-C leaves none half written."""
        shape = self._decoder.config.page_shape
        chunks = [
            Chunk(
                self._tokens[part.sequence_id][part.start : part.stop],
                self._pages[part.sequence_id].grown_to(part.stop, shape),
                part.wanted,
            )
            for part in parts
        ]
        logits = self._decoder.forward(chunks)
        self._pages.update((part.sequence_id, chunk.pages) for part, chunk in zip(parts, chunks, strict=True))
        return logits

    def _check_ids(self, tokens: Sequence[int]) -> None:
        size = self._decoder.config.vocabulary_size
        if not 0 <= min(tokens) <= max(tokens) < size:
            raise InputError(f"a token id must be from 0 to {size - 1}; got {min(tokens)} to {max(tokens)}")

    def drop(self, sequence_id: int) -> None:
        with self._lock:
            if sequence_id in self._pages:
                self._recent.remember(self._tokens[sequence_id], self._pages[sequence_id])
            super().drop(sequence_id)

    def _on_fork(self, parent_id: int, child_id: int) -> None:
        self._pages[child_id] = self._pages.get(parent_id, Pages()).shared()

    def _on_truncate(self, sequence_id: int, length: int) -> None:
        self._pages[sequence_id] = self._pages.get(sequence_id, Pages()).cut_to(length)

    def _discard_state(self, sequence_id: int) -> None:
        self._pages.pop(sequence_id, None)
