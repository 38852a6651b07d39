"""llama.cpp's quantised types. Those here become one of our formats with the same codes.

The K types keep each group's scale as a small integer times a float16. That product is rounded to float16, which is
some hundred times finer than the codes' own step.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuaderno.runtime.formats import INT4, INT8, Bytes, QuantizedWeights, WeightFormat

Blocks = NDArray[Any]  # of a structured type
Parts = tuple[Bytes, NDArray[np.float16], NDArray[np.float16] | None]  # codes, scales and offsets, block by block


class GgmlType(NamedTuple):
    format: WeightFormat
    block: np.dtype[Any]
    read: Callable[[Blocks], Parts]

    def quantized(self, rows: Bytes) -> QuantizedWeights:
        parts = self.read(rows.view(self.block).reshape(-1))
        by_row: list[Any] = [None if part is None else part.reshape(len(rows), -1) for part in parts]
        return QuantizedWeights(self.format, *by_row)


def _fields(data: Bytes, bits: int, run: int) -> Bytes:
    """Splits each run of bytes into the lowest `bits` of every byte, then the next bits of every byte, and so on."""
    runs = data.reshape(len(data), -1, 1, run)
    shifts = np.arange(0, 8, bits, dtype=np.uint8)[:, None]
    return ((runs >> shifts) & np.uint8(2**bits - 1)).reshape(len(data), -1)


def _read_8_bits(blocks: Blocks) -> Parts:
    return blocks["codes"] ^ np.uint8(0x80), blocks["scale"], None  # from signed


def _read_small_blocks(blocks: Blocks) -> Parts:
    names = blocks.dtype.names or ()
    codes = _fields(blocks["low"], 4, 16)
    if "high" in names:
        codes |= np.unpackbits(blocks["high"], axis=1, bitorder="little") << 4
    return codes, blocks["scale"], blocks["offset"] if "offset" in names else None


def _read_k_with_offsets(blocks: Blocks) -> Parts:
    codes = _fields(blocks["low"], 4, 32)
    if "high" in (blocks.dtype.names or ()):
        codes |= _fields(blocks["high"], 1, 32) << 4
    # Twelve bytes hold 8 scales and 8 offsets of 6 bits. The last four of each are cut in two.
    first, second, third = np.split(blocks["six_bits"], 3, axis=1)
    scales = np.concatenate([first & 63, (third & 15) | (first >> 6 << 4)], axis=1)
    offsets = np.concatenate([second & 63, (third >> 4) | (second >> 6 << 4)], axis=1)
    return codes, _times(blocks["scale"], scales), -_times(blocks["offset"], offsets)


def _read_6_bits(blocks: Blocks) -> Parts:
    codes = _fields(blocks["low"], 4, 64) | (_fields(blocks["high"], 2, 32) << np.uint8(4))
    return codes, _times(blocks["scale"], blocks["factors"]), None


def _times(halves: NDArray[np.float16], integers: NDArray[Any]) -> NDArray[np.float16]:
    return np.asarray(halves.astype(np.float32)[:, None] * integers, np.float16)


def _block(*fields: tuple[Any, ...]) -> np.dtype[Any]:
    return np.dtype(list(fields))


_SCALE, _OFFSET = ("scale", "<f2"), ("offset", "<f2")
_LOW, _HIGH = ("low", "u1", 16), ("high", "u1", 4)
_SIX_BITS, _K_LOW = ("six_bits", "u1", 12), ("low", "u1", 128)
_4_WITH_OFFSETS, _5_WITH_OFFSETS = WeightFormat(4, has_offsets=True), WeightFormat(5, has_offsets=True)

EXACT_TYPES = {
    "Q8_0": GgmlType(INT8, _block(_SCALE, ("codes", "u1", 32)), _read_8_bits),
    "Q4_0": GgmlType(INT4, _block(_SCALE, _LOW), _read_small_blocks),
    "Q4_1": GgmlType(_4_WITH_OFFSETS, _block(_SCALE, _OFFSET, _LOW), _read_small_blocks),
    "Q5_0": GgmlType(WeightFormat(5), _block(_SCALE, _HIGH, _LOW), _read_small_blocks),
    "Q5_1": GgmlType(_5_WITH_OFFSETS, _block(_SCALE, _OFFSET, _HIGH, _LOW), _read_small_blocks),
    "Q4_K": GgmlType(_4_WITH_OFFSETS, _block(_SCALE, _OFFSET, _SIX_BITS, _K_LOW), _read_k_with_offsets),
    "Q5_K": GgmlType(
        _5_WITH_OFFSETS, _block(_SCALE, _OFFSET, _SIX_BITS, ("high", "u1", 32), _K_LOW), _read_k_with_offsets
    ),
    "Q6_K": GgmlType(
        WeightFormat(6, groups=2), _block(_K_LOW, ("high", "u1", 64), ("factors", "i1", 16), _SCALE), _read_6_bits
    ),
}
