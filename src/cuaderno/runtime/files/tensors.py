"""A tensor in a file, read a few rows at a time."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from cuaderno.errors import CuadernoError, InputError
from cuaderno.runtime.activations import Integers
from cuaderno.runtime.files.ggml_types import EXACT_TYPES
from cuaderno.runtime.formats import Bytes, Floats, QuantizedWeights, WeightFormat, quantize

FLOAT_SIZES = {"F32": 4, "F16": 2, "BF16": 2}


class UnsupportedError(CuadernoError):
    """A model asks for something that the runtime does not compute. The message says what."""


def damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is damaged or cut off ({cause}); download it again")


@dataclass(frozen=True)
class StoredTensor:
    name: str
    path: Path
    offset: int
    kind: str  # such as BF16 or Q4_K
    shape: tuple[int, ...]
    row_bytes: int
    row_order: Integers | None = field(default=None, repr=False)  # the stored row that each of its rows is

    def check_inside(self, file_size: int) -> None:
        if self.offset + math.prod(self.shape[:-1]) * self.row_bytes > file_size:
            raise damaged(self.path, f"it ends before {self.name} does")

    def with_rows(self, order: Integers) -> "StoredTensor":
        """A vector's rows are its numbers."""
        return replace(self, shape=(len(order), *self.shape[1:]), row_order=order)

    def flattened(self) -> "StoredTensor":
        return replace(self, shape=(math.prod(self.shape),), row_bytes=math.prod(self.shape[:-1]) * self.row_bytes)

    def format_when(self, asked: WeightFormat) -> WeightFormat:
        """Weights that are quantised already keep their codes."""
        return EXACT_TYPES[self.kind].format if self.kind in EXACT_TYPES else asked

    def vector(self) -> Floats:
        numbers = self._finite(self._as_floats(self._read(0, 1))[0])
        return numbers if self.row_order is None else numbers[self.row_order]

    def quantized(self, rows: slice, asked: WeightFormat) -> QuantizedWeights:
        stored = self._rows(rows)
        with np.errstate(all="ignore"):  # a number that is not finite spoils its scale, and is refused below
            if self.kind in EXACT_TYPES:
                weights = EXACT_TYPES[self.kind].quantized(stored)
            else:
                weights = quantize(self._as_floats(stored), asked)
        self._finite(weights.scales)
        if weights.offsets is not None:
            self._finite(weights.offsets)
        return weights

    def _rows(self, rows: slice) -> Bytes:
        if self.row_order is None:
            return self._read(*rows.indices(self.shape[0])[:2])
        order = self.row_order[rows]
        first = int(order.min())
        return self._read(first, int(order.max()) + 1)[order - first]

    def _read(self, start: int, stop: int) -> Bytes:
        size = (stop - start) * self.row_bytes
        data = np.fromfile(self.path, np.uint8, size, offset=self.offset + start * self.row_bytes)
        if len(data) < size:
            raise damaged(self.path, f"it ends before {self.name} does")
        return data.reshape(stop - start, self.row_bytes)

    def _as_floats(self, rows: Bytes) -> Floats:
        if self.kind == "BF16":  # the upper half of a float32
            return np.asarray(np.left_shift(rows.view("<u2"), 16, dtype=np.uint32)).view(np.float32)
        if self.kind in FLOAT_SIZES:
            return rows.view(f"<f{FLOAT_SIZES[self.kind]}").astype(np.float32)
        import gguf  # slow to import, and only rarer types need it

        return np.asarray(gguf.dequantize(rows, gguf.GGMLQuantizationType[self.kind]), np.float32)

    def _finite(self, numbers: Floats | np.ndarray) -> Floats:
        if not np.isfinite(numbers).all():
            raise damaged(self.path, f"{self.name} has numbers that are not finite")
        return numbers
