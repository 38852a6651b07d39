"""Several rows at once: each with its own companions, spread over the cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from cuaderno.errors import InputError
from cuaderno.sampling.inputs import Floats, Integers, as_array, on_host, refuse

if TYPE_CHECKING:
    from cuaderno.sampling.engine import Engine, Prepared

Result = TypeVar("Result")
_LOGITS_PER_THREAD = 300_000  # with less work than this, waking a thread takes longer than it saves


class Batch:
    def __init__(self, engine: "Engine", logits: Any, history: Any, allowed: Any, ids: Any) -> None:
        # A tensor stays one, so that a row of bfloat16 is widened only when its turn comes.
        narrow = hasattr(logits, "detach") and logits.itemsize < 4
        self.logits = on_host(logits) if narrow else as_array(logits, "logits")
        if self.logits.ndim != 2 or 0 in self.logits.shape:
            raise InputError(f"a batch of logits must be (rows, tokens), not empty; got {tuple(self.logits.shape)}")
        self._engine = engine
        self._bare = history is None and allowed is None and ids is None
        given = {"history": history, "allowed": allowed, "ids": ids}
        self._companions = [_per_row(name, value, len(self)) for name, value in given.items()]

    def __len__(self) -> int:
        return len(self.logits)

    def map(self, work: Callable[["Prepared", int], Result]) -> list[Result]:
        def share(start: int, end: int) -> list[Result]:
            return [work(self._prepare(index), index) for index in range(start, end)]

        return [result for results in self._spread(share) for result in results]

    def draw(self, coins: Floats, uniforms: Floats) -> Integers:
        from cuaderno.sampling.kernels.drawing import draw_each

        engine, logits = self._engine, self.logits
        if not (self._bare and engine.is_plain(logits, 2)):
            return np.array(self.map(lambda row, i: engine.draw(row, coins[i], 0.0, uniforms[i])[0]), np.int64)
        # With nothing to prepare, a thread's whole share is one call that never takes the GIL.
        stages = engine.addresses[logits.dtype]
        shares = self._spread(lambda a, b: draw_each(logits[a:b], stages, engine.dials, coins[a:b], uniforms[a:b]))
        columns = np.concatenate(shares)
        if columns.min() < 0:
            refuse(logits[columns.argmin()], None, int(columns.argmin()))
        return columns

    def _prepare(self, index: int) -> "Prepared":
        history, allowed, ids = (values[index] for values in self._companions)
        try:
            return self._engine.prepare(self.logits[index], history, allowed, ids)._replace(index=index)
        except InputError as error:
            raise type(error)(f"in row {index}, {error}") from None

    def _spread(self, share: Callable[[int, int], Result]) -> list[Result]:
        rows, width = self.logits.shape
        threads = max(1, min(usable_cores(), rows, rows * width // _LOGITS_PER_THREAD))
        first, *rest = pairwise(rows * thread // threads for thread in range(threads + 1))
        futures = [_pool(os.getpid()).submit(share, *bounds) for bounds in rest]
        return [share(*first), *(future.result() for future in futures)]


def is_batch(logits: Any) -> bool:
    dimensions = getattr(logits, "ndim", None)
    if dimensions is None:
        return isinstance(logits, list | tuple) and len(logits) > 0 and _is_sequence(logits[0])
    return bool(dimensions > 1)


def _is_sequence(value: Any) -> bool:
    return bool(getattr(value, "ndim", isinstance(value, list | tuple | range | set | frozenset)))


def _per_row(name: str, value: Any, rows: int) -> Any:
    """A list of lists gives each row its own; a flat list, or None, is shared by all."""
    value = on_host(value)
    if not (is_batch(value) or (isinstance(value, list | tuple) and value and value[0] is None)):
        return [value] * rows
    if len(value) != rows:
        raise InputError(f"{name} needs one entry per row ({rows}); got {len(value)}")
    return value


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool per process: threads do not survive a fork."""
    return ThreadPoolExecutor(thread_name_prefix="cuaderno")
