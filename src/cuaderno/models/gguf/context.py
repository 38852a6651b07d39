"""llama.cpp's context: a KV cache of a fixed size, and the passes that fill it.

The cache has a cell for each token. A cell can belong to several sequences, so forks share their prefix.
"""

import ctypes
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import llama_cpp as llama
import numpy as np

from cuaderno.errors import CuadernoError, OutOfMemoryError
from cuaderno.machine import requested_threads, usable_cores
from cuaderno.models.gguf.weights import Weights
from cuaderno.sampling.inputs import Floats

BATCH_SIZE = 512  # tokens in one pass
_NO_FREE_CELLS = 1  # statuses of llama_decode
_ALLOCATION_FAILED = -2
_TO_THE_END = -1  # as a position


class ContextSize(NamedTuple):
    cells: int
    slots: int  # how many sequences it can hold


class BatchToken(NamedTuple):
    slot: int  # llama.cpp's id for the sequence
    position: int
    token: int
    wants_logits: bool


class ContextFullError(Exception):
    """Nothing of the batch was read."""


class Context:
    def __init__(self, weights: Weights, size: ContextSize, vocabulary_size: int, threads: int | None) -> None:
        self.weights = weights
        self.size = size
        self._vocabulary_size = vocabulary_size
        options = llama.llama_context_default_params()
        options.n_ctx = size.cells
        options.n_seq_max = size.slots
        options.n_batch = options.n_ubatch = BATCH_SIZE
        options.kv_unified = True  # so that sequences can share cells
        options.flash_attn_type = llama.LLAMA_FLASH_ATTN_TYPE_AUTO  # on, wherever the model and the device allow
        options.n_threads, options.n_threads_batch = (threads, threads) if threads else thread_counts()
        self._handle: Any = llama.llama_init_from_model(weights.handle, options)
        if not self._handle:
            raise self._out_of_memory()
        self._memory: Any = llama.llama_get_memory(self._handle)
        self._batch = llama.llama_batch_init(BATCH_SIZE, 0, 1)
        self._finalizer = weakref.finalize(self, _free, self._handle, self._batch, weights)

    @property
    def is_freed(self) -> bool:
        """The garbage collector frees an abandoned stream's context first, and only then closes the stream."""
        return not self._finalizer.alive

    def decode(self, tokens: Sequence[BatchToken]) -> list[Floats]:
        """One pass over up to `BATCH_SIZE` tokens. Returns the logits of those that want them."""
        batch = self._batch
        batch.n_tokens = len(tokens)
        for index, (slot, position, token, wants_logits) in enumerate(tokens):
            batch.token[index] = token
            batch.pos[index] = position
            batch.n_seq_id[index] = 1
            batch.seq_id[index][0] = slot
            batch.logits[index] = wants_logits

        status = llama.llama_decode(self._handle, batch)
        if status == _NO_FREE_CELLS:
            raise ContextFullError
        if status == _ALLOCATION_FAILED:
            raise self._out_of_memory()
        if status:
            raise CuadernoError(f"llama.cpp could not run the model (status {status})")
        return [self._logits(index) for index, token in enumerate(tokens) if token.wants_logits]

    def copy_sequence(self, source_slot: int, target_slot: int) -> None:
        llama.llama_memory_seq_cp(self._memory, source_slot, target_slot, 0, _TO_THE_END)

    def truncate(self, slot: int, length: int) -> bool:
        """Whether llama.cpp could. A length of 0 always works."""
        return bool(llama.llama_memory_seq_rm(self._memory, slot, length, _TO_THE_END))

    def clear(self) -> None:
        llama.llama_memory_clear(self._memory, False)

    def save_state(self) -> Any:
        """Every cell in use, for a larger context to load."""
        state = (ctypes.c_uint8 * llama.llama_state_get_size(self._handle))()
        llama.llama_state_get_data(self._handle, state, len(state))
        return state

    def load_state(self, state: Any) -> None:
        if not llama.llama_state_set_data(self._handle, state, len(state)):
            raise CuadernoError("llama.cpp could not move its cache to a larger context")

    def _logits(self, index: int) -> Floats:
        pointer = llama.llama_get_logits_ith(self._handle, index)
        logits: Floats = np.ctypeslib.as_array(pointer, (self._vocabulary_size,))
        return logits.copy()  # the next pass overwrites them

    def _out_of_memory(self) -> OutOfMemoryError:
        return OutOfMemoryError(
            f"there is not enough memory for {self.size.cells:,} tokens; try fewer texts at once, or shorter ones"
        )


def thread_counts() -> tuple[int, int]:
    """The threads for a pass over one token, and for a pass over many. OMP_NUM_THREADS sets both, as in PyTorch."""
    if requested := requested_threads():
        return requested, requested
    cores = usable_cores()
    # One token at a time is bound by memory, and gains nothing from a core's second hardware thread.
    physical_cores = cores // 2
    return max(physical_cores, min(cores, 2)), cores


def _free(handle: Any, batch: Any, weights: Weights) -> None:
    """`weights` is passed only to keep it alive until its context is gone."""
    llama.llama_batch_free(batch)
    llama.llama_free(handle)
