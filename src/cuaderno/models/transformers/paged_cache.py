"""The KV cache of a transformers model whose attention we run ourselves, so that any sequences share a pass.

As in vLLM and llama.cpp, a pass is one row with every sequence's new tokens packed together, and nothing is padded.
Each token's keys and values take a cell of one pool. A sequence is a list of cells, so a fork copies no keys.
"""

import threading
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from cuaderno.models.kv_cache import Extension, KVCache, Prediction
from cuaderno.models.passes import Unread, in_passes
from cuaderno.models.transformers.cell_pool import CellPool
from cuaderno.models.transformers.paged_attention import PagedAttention, Span
from cuaderno.sampling.inputs import Floats, Integers

_PASS_TOKENS = 512  # bounds the memory of a pass
_NO_CELLS = np.empty(0, np.int64)


class PagedModel(Protocol):
    """What the cache needs of its model."""

    lock: "threading.RLock"
    network: Any

    def pass_cost(self, tokens: int) -> float: ...

    def forward_packed(
        self, tokens: list[int], positions: list[int], wanted: list[int], attention: PagedAttention
    ) -> Floats: ...


class PagedCache(KVCache):
    def __init__(self, model: PagedModel) -> None:
        super().__init__(model.lock)
        self._model = model
        self.windows: list[int | None] = []  # each layer's sliding window, as the last pass found it
        self._pool = CellPool()
        self._cells: dict[int, Integers] = {}  # for each sequence, the cell of each token that it has read

    def pass_cost(self, tokens: int) -> float:
        return self._model.pass_cost(tokens)

    def attention_of(self, sequence_id: int, tokens: Sequence[int]) -> list[Floats]:
        """Each layer's weights, (heads, tokens, keys), for `tokens` after a sequence, which is left as it is."""
        child_id = self.fork(sequence_id)
        try:
            start = len(self._tokens[child_id])
            self._tokens[child_id].extend(tokens)
            _, attention = self._read(
                [Unread(child_id, len(self._cells_of(child_id)), start + len(tokens), start)], True
            )
            return attention.weights
        finally:
            self.drop(child_id)

    def _run(self, extensions: Sequence[Extension]) -> list[list[Prediction]]:
        unread = []
        for sequence_id, _, logits_to_keep in extensions:
            end = len(self._tokens[sequence_id])
            unread.append(Unread(sequence_id, len(self._cells_of(sequence_id)), end, end - logits_to_keep))
        rows = (row for chunks in in_passes(unread, _PASS_TOKENS) for row in self._read(chunks)[0])
        predictions = iter([Prediction(row) for row in rows])
        return [[next(predictions) for _ in range(extension.logits_to_keep)] for extension in extensions]

    def _read(self, chunks: list[Unread], keep_weights: bool = False) -> tuple[Floats, PagedAttention]:
        """One pass. Returns a row of logits for each position that wants one."""
        tokens: list[int] = []
        positions: list[int] = []
        wanted: list[int] = []
        spans = []
        for chunk in chunks:
            sequence_id, start, stop, _ = chunk
            cells = np.concatenate([self._cells_of(sequence_id), self._pool.allocate(stop - start)])
            self._cells[sequence_id] = cells
            spans.append(Span(first_row=len(tokens), width=stop - start, cells=cells))
            wanted += [len(tokens) + place for place in chunk.wanted]
            tokens += self._tokens[sequence_id][start:stop]
            positions += range(start, stop)
        attention = PagedAttention(self._pool, spans, self._model.network.device, keep_weights)
        logits = self._model.forward_packed(tokens, positions, wanted, attention)
        self.windows = attention.windows
        return logits, attention

    def _cells_of(self, sequence_id: int) -> Integers:
        return self._cells.get(sequence_id, _NO_CELLS)

    def _on_fork(self, parent_id: int, child_id: int) -> None:
        self._cells[child_id] = self._cells_of(parent_id)
        self._pool.share(self._cells[child_id])

    def _on_truncate(self, sequence_id: int, length: int) -> None:
        cells = self._cells_of(sequence_id)
        self._cells[sequence_id] = cells[:length]
        self._pool.release(cells[length:])

    def _discard_state(self, sequence_id: int) -> None:
        self._pool.release(self._cells.pop(sequence_id, _NO_CELLS))
