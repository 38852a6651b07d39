"""A forward pass as a list of kernel calls: written down once in Python, and then run any number of times.

Between two kernels no Python runs. What changes from pass to pass, such as the tokens and their number, is in the
arrays that the kernels were given.
"""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Concatenate, ParamSpec

import numpy as np
from numba import from_dtype, types
from numba.extending import models, register_model

from cuaderno.runtime.activations import Integers
from cuaderno.runtime.formats import WeightFormat
from cuaderno.runtime.kernels.attention import attend
from cuaderno.runtime.kernels.linear import linear
from cuaderno.runtime.kernels.relative_positions import score_distances
from cuaderno.runtime.tasks import TASK, Task, enter, run_tasks
from cuaderno.simd.compiling import address_of

Arguments = ParamSpec("Arguments")
# These are cut finer, so that a fast core can take over from a slow one. For the rest, that costs more than it gains.
_LONG_KERNELS: set[Any] = {linear, attend, score_distances}
_PARTS_FOR_EACH_THREAD = 4


class Graph:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._tasks: list[tuple[int, ...]] = []
        self._table: Integers | None = None
        self._in_use: list[Any] = []  # the tasks hold only addresses, so this keeps the arrays alive
        self._side_by_side_from: int | None = None

    def add(
        self,
        kernel: Callable[Concatenate[Task, Arguments], None],
        *arguments: Arguments.args,
        **_: Arguments.kwargs,
    ) -> None:
        """The kernel will run after all that came before it. It is compiled now, or loaded from the disk."""
        words: list[int] = []
        argument_types = tuple(_lay_out(argument, words) for argument in arguments)
        laid_out = np.array(words, np.int64)
        addresses = *_addresses(kernel, argument_types), laid_out.ctypes.data
        after = len(self._tasks) if self._side_by_side_from is None else self._side_by_side_from
        parts = self.threads * (_PARTS_FOR_EACH_THREAD if self.threads > 1 and kernel in _LONG_KERNELS else 1)
        self._tasks += [(*addresses, part, parts, after) for part in range(parts)]
        self._in_use.append((arguments, laid_out))

    @contextmanager
    def side_by_side(self) -> Iterator[None]:
        """The kernels that are added meanwhile do not wait for one another."""
        self._side_by_side_from = len(self._tasks)
        yield
        self._side_by_side_from = None

    def run(self) -> None:
        if self._table is None:
            self._table = np.array(self._tasks, np.int64)
        run_tasks(self._table, self.threads)


class Constant(types.Opaque):  # type: ignore[misc]
    """The type of an argument whose value is known when the kernel is compiled."""

    def __init__(self, value: Any) -> None:
        self.value = value
        super().__init__(repr(value))


register_model(Constant)(models.OpaqueModel)


def _lay_out(value: Any, words: list[int]) -> Any:
    """Appends the 64-bit words that Numba keeps `value` in, and returns its type."""
    if isinstance(value, np.ndarray):
        assert value.flags.c_contiguous
        no_owner = 0, 0
        words += *no_owner, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides
        return _array_type(value.dtype, value.ndim)
    if isinstance(value, tuple):
        return _tuple_type(type(value), tuple(_lay_out(member, words) for member in value))
    if isinstance(value, WeightFormat):
        words.append(0)
        return Constant(value)
    if isinstance(value, float):
        words += struct.unpack("q", struct.pack("d", value))
        return types.float64
    words.append(value)
    return types.int64


@cache
def _array_type(dtype: np.dtype[Any], dimensions: int) -> Any:
    return types.Array(from_dtype(dtype), dimensions, "C")


@cache
def _tuple_type(kind: type, members: tuple[Any, ...]) -> Any:
    return types.BaseTuple.from_types(members, kind)


@cache
def _addresses(kernel: Any, argument_types: tuple[Any, ...]) -> tuple[int, int]:
    pointer = types.CPointer(types.BaseTuple.from_types(argument_types))
    return address_of(enter, TASK, types.int64, pointer), address_of(kernel, TASK, *argument_types)
