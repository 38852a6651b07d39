"""llama.cpp's key-value cache, shared by the samples of one prompt."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import llama_cpp as llama
import numpy as np

from cuaderno.errors import CuadernoError
from cuaderno.models.base import Prediction, shared_prefix
from cuaderno.sampling.batches import usable_cores
from cuaderno.sampling.inputs import Floats

_BATCH = 512


class Context:
    def __init__(self, weights: Any, cells: int, rows: int, vocabulary: int) -> None:
        options = llama.llama_context_default_params()
        options.n_ctx = self.cells = (cells // _BATCH + 1) * _BATCH
        options.n_batch = options.n_ubatch = _BATCH
        options.n_seq_max = self.rows = rows
        options.kv_unified = True  # so that the rows share the prompt's cells
        options.flash_attn_type = llama.LLAMA_FLASH_ATTN_TYPE_DISABLED  # as llama-cpp-python has it
        cores = usable_cores()
        # One token at a time is bound by memory, and gains nothing from a core's second thread.
        options.n_threads, options.n_threads_batch = max(min(cores, 2), cores // 2), cores
        if not (handle := llama.llama_init_from_model(weights, options)):
            raise CuadernoError(f"there is not enough memory for {cells:,} tokens; lower max_tokens or n")
        self._handle, self._vocabulary = handle, vocabulary
        self._batch = llama.llama_batch_init(_BATCH, 0, 1)
        self._memory: Any = llama.llama_get_memory(handle)
        self.sequences: dict[int, list[int]] = {}  # what the cache holds, by llama.cpp's sequence id

    def hold(self, tokens: Sequence[int], reuse: bool) -> None:
        """Leaves exactly `tokens` in the cache, as sequence 0."""
        known = shared_prefix(self.sequences[0], tokens) if reuse and list(self.sequences) == [0] else 0
        if not (known and llama.llama_memory_seq_rm(self._memory, 0, known, -1)):
            llama.llama_memory_clear(self._memory, False)
            known = 0
        self.sequences = {0: list(tokens[:known])}
        self.extend(tokens[known:])

    def extend(self, tokens: Sequence[int], every: bool = False, sequence: int = 0) -> list[Floats]:
        """Reads `tokens` on. Returns the logits after the last, or after `every` one."""
        logits: list[Floats] = []
        for start in range(0, len(tokens), _BATCH):
            chunk = tokens[start : start + _BATCH]
            logits = self.decode([sequence] * len(chunk), chunk, len(chunk) if every else 1)
        return logits

    def decode(self, sequences: Sequence[int], tokens: Sequence[int], outputs: int) -> list[Floats]:
        batch, held, wanted = self._batch, self.sequences, range(len(tokens) - outputs, len(tokens))
        self.sequences = {}  # if Ctrl-C lands in here, the cache is not trusted
        batch.n_tokens = len(tokens)
        for slot, (sequence, token) in enumerate(zip(sequences, tokens, strict=True)):
            batch.token[slot], batch.pos[slot], batch.logits[slot] = token, len(held[sequence]), slot in wanted
            batch.n_seq_id[slot], batch.seq_id[slot][0] = 1, sequence
            held[sequence].append(token)
        if status := llama.llama_decode(self._handle, batch):
            raise CuadernoError(f"llama.cpp could not run the model (status {status})")
        self.sequences = held
        # Copies, since the next decode overwrites them.
        rows = (llama.llama_get_logits_ith(self._handle, slot) for slot in wanted)
        return [np.ctypeslib.as_array(row, (self._vocabulary,)).copy() for row in rows]

    def fork(self, parents: Sequence[int]) -> list[int]:
        """A sequence for each entry of `parents`: the parent itself the first time, then copies of it."""
        for unused in self.sequences.keys() - set(parents):
            llama.llama_memory_seq_rm(self._memory, unused, -1, -1)
            del self.sequences[unused]
        children: list[int] = []
        for parent in parents:
            child = parent if parent not in children else min(set(range(self.rows)) - self.sequences.keys())
            if child != parent:
                llama.llama_memory_seq_cp(self._memory, parent, child, -1, -1)
                self.sequences[child] = self.sequences[parent].copy()
            children.append(child)
        return children

    def close(self) -> None:
        llama.llama_batch_free(self._batch)
        llama.llama_free(self._handle)


class GGUFRows:
    """Streams take turns at the one context. One that finds it was used by another reads its tokens again."""

    def __init__(
        self, lock: AbstractContextManager[Any], context: Callable[[], Context], prompt: Sequence[int], reuse: bool
    ) -> None:
        self._lock, self._context, self._prompt = lock, context, list(prompt)
        with lock:
            cache = context()
            cache.hold(prompt[:-1] if reuse else [], reuse)
            self.first = Prediction(cache.extend(prompt[len(cache.sequences[0]) :])[-1])
            self._ids, self._sequences = [0], cache.sequences

    def advance(self, parents: Sequence[int], tokens: Sequence[int]) -> list[Prediction]:
        with self._lock:
            cache = self._context()
            if cache.sequences is not self._sequences:
                self._restore(cache)
            self._ids = cache.fork([self._ids[parent] for parent in parents])
            return [Prediction(row) for row in cache.decode(self._ids, tokens, len(tokens))]

    def _restore(self, cache: Context) -> None:
        rows = [self._sequences[sequence] for sequence in self._ids]
        shared = rows[0] if len(rows) == 1 else self._prompt
        cache.hold(shared, reuse=True)
        self._ids, self._sequences = cache.fork([0] * len(rows)), cache.sequences
        for sequence, row in zip(self._ids, rows, strict=True):
            cache.extend(row[len(shared) :], sequence=sequence)
