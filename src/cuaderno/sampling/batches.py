"""Several rows at once: each with its own history, mask and ids, spread over the cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from cuaderno.errors import InputError
from cuaderno.machine import usable_cores
from cuaderno.sampling.inputs import Floats, Integers, Prediction, as_logit_array, is_tensor, on_host, refuse_logits
from cuaderno.sampling.steps import Step

if TYPE_CHECKING:
    from cuaderno.sampling.chain import Chain, PreparedRow

Result = TypeVar("Result")
_LOGITS_PER_THREAD = 300_000  # with less work than this, waking a thread takes longer than it saves


class Batch:
    def __init__(self, chain: "Chain", logits: Any, history: Any, allowed: Any, bitmask: Any, ids: Any) -> None:
        # A 16-bit tensor stays a tensor, so that each row is widened only when its turn comes.
        is_narrow_tensor = is_tensor(logits) and logits.itemsize < 4
        self._logits = on_host(logits) if is_narrow_tensor else as_logit_array(logits)
        if self._logits.ndim != 2 or 0 in self._logits.shape:
            raise InputError(f"a batch of logits must be (rows, tokens), not empty; got {tuple(self._logits.shape)}")
        self._chain = chain
        self._rows = len(self._logits)
        self._only_logits = history is None and allowed is None and bitmask is None and ids is None
        self._histories = _per_row("history", history, self._rows)
        self._allowed = _per_row("allowed", allowed, self._rows)
        self._bitmasks = _per_row("bitmask", bitmask, self._rows)
        self._ids = _per_row("ids", ids, self._rows)

    def sample(self, rng: Any) -> Integers:
        chain = self._chain
        apply_xtc, uniforms = chain.randomness.for_tokens(rng, self._rows)
        if chain.edits_rows or not (self._only_logits and chain.is_ready(self._logits, 2)):
            draws = self._for_each_row(lambda row, index: chain.draw(row, apply_xtc[index], uniforms[index]))
            return np.array([token for token, _ in draws], np.int64)

        def draw_slice(rows: slice) -> Integers:
            return chain.draw_ready_batch(self._logits[rows], apply_xtc[rows], uniforms[rows])

        columns = np.concatenate(self._in_threads(draw_slice))
        if columns.min() < 0:
            bad_row = int(columns.argmin())
            refuse_logits(self._logits[bad_row], None, bad_row)
        return columns

    def steps(self, rng: Any, alternatives: int) -> list[Step]:
        chain = self._chain
        apply_xtc, uniforms = chain.randomness.for_tokens(rng, self._rows)
        return self._for_each_row(lambda row, index: chain.step(row, apply_xtc[index], uniforms[index], alternatives))

    def distributions(self) -> Floats:
        return np.stack(self._for_each_row(lambda row, _: self._chain.distribution(row)))

    def traces(self, mask_name: str) -> dict[str, Floats]:
        """Only the stages that every row has: one row may have a mask and another none."""
        traces = self._for_each_row(lambda row, _: self._chain.trace(row, mask_name))
        shared = [name for name in traces[0] if all(name in trace for trace in traces)]
        return {name: np.stack([trace[name] for trace in traces]) for name in shared}

    def _for_each_row(self, work: Callable[["PreparedRow", int], Result]) -> list[Result]:
        def work_on_slice(rows: slice) -> list[Result]:
            return [work(self._prepare(index), index) for index in range(rows.start, rows.stop)]

        return [result for results in self._in_threads(work_on_slice) for result in results]

    def _prepare(self, index: int) -> "PreparedRow":
        try:
            row = self._chain.prepare(
                self._logits[index],
                self._histories[index],
                self._allowed[index],
                self._bitmasks[index],
                self._ids[index],
            )
        except InputError as error:
            raise type(error)(f"in row {index}, {error}") from None
        return row._replace(batch_index=index)

    def _in_threads(self, work: Callable[[slice], Result]) -> list[Result]:
        """Cuts the rows into a slice for each thread. The calling thread takes the first."""
        worthwhile = self._rows * self._logits.shape[1] // _LOGITS_PER_THREAD
        threads = max(1, min(usable_cores(), self._rows, worthwhile))
        if self._chain.settings.filters:  # a user's function may not be safe in threads
            threads = 1
        edges = [self._rows * thread // threads for thread in range(threads + 1)]
        first, *rest = [slice(start, stop) for start, stop in pairwise(edges)]
        futures = [_pool(os.getpid()).submit(work, rows) for rows in rest]
        return [work(first), *(future.result() for future in futures)]


def is_batch(values: Any) -> bool:
    """Whether `values` has two dimensions or more, as an array or as nested lists."""
    dimensions = getattr(values, "ndim", None)
    if dimensions is not None:
        return bool(dimensions > 1)
    if isinstance(values, Prediction):
        return False
    return isinstance(values, list | tuple) and len(values) > 0 and _is_collection(values[0])


def _is_collection(value: Any) -> bool:
    return isinstance(value, list | tuple | range | set | frozenset) or getattr(value, "ndim", 0) > 0


def _per_row(name: str, value: Any, rows: int) -> Any:
    """A list of lists gives each row its own; a flat list, or None, is shared by all."""
    value = on_host(value)
    first_row_has_none = isinstance(value, list | tuple) and len(value) > 0 and value[0] is None
    if not (is_batch(value) or first_row_has_none):
        return [value] * rows
    if len(value) != rows:
        raise InputError(f"{name} needs one entry per row ({rows}); got {len(value)}")
    return value


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool per process: threads do not survive a fork."""
    return ThreadPoolExecutor(thread_name_prefix="cuaderno")
