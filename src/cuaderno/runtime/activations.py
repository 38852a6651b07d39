"""The rows that flow through a network, one for each token: as floats, and quantised for a matrix product."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuaderno.runtime.formats import BLOCK, Floats
from cuaderno.simd.memory import CACHE_LINE

Integers = NDArray[np.int64]

# 32 inputs of a row. Each is `scale × code`. The sums let a product correct for the weights' zero point or offset.
INPUT_BLOCK = np.dtype(
    [
        ("codes", np.int8, BLOCK),
        ("scale", np.float32),
        ("scaled_sum", np.float32),
        ("minus_sum", np.int32),
        ("minus_first_half", np.int32),
    ]
)
_SPARE_ROWS = 8  # a tile of a product may reach past the last row


class Rows(NamedTuple):
    values: Floats  # (room for rows, width)
    used: Integers  # one number, set before each pass: how many of the rows it has


class QuantizedRows(NamedTuple):
    blocks: NDArray[np.uint8]  # (room for rows, blocks, the bytes of an INPUT_BLOCK)
    used: Integers


class RowCount:
    """Makes buffers that all have the same number of rows in a pass."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.used = np.zeros(1, np.int64)

    def floats(self, width: int) -> Rows:
        return Rows(aligned_zeros((self.most + _SPARE_ROWS, width), np.float32), self.used)

    def quantized(self, width: int) -> QuantizedRows:
        shape = self.most + _SPARE_ROWS, width // BLOCK, INPUT_BLOCK.itemsize
        return QuantizedRows(aligned_zeros(shape, np.uint8), self.used)


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """An array that starts at a cache line, so that no vector lies across two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    aligned: NDArray[Any] = memory[start : start + size].view(dtype)
    return aligned.reshape(shape)
