"""Quantised weights, and the order in which the kernels want their bytes.

A weight is `scale × (code - zero point) + offset`. Its code is a small unsigned integer, and a group of neighbours in
a row shares the scale and the offset.

A packed matrix is cut into panels of 32 outputs, and each panel into blocks of 32 inputs. A block holds:

    the codes of its first 16 outputs, then those of the other 16
    32 float16 scales, for each of its groups
    32 float16 offsets, if the format has them

The codes of 16 outputs are 8 vectors of 64, each with 4 inputs of every output. Codes of under 8 bits share bytes:
two vectors' low 4 bits make one, and after those come the higher bits, of 8 vectors or of 4 in each byte.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuaderno.simd.exact import WIDTH

BLOCK = 32  # inputs
PANEL = 32  # outputs
VECTOR_BYTES = 64
VECTORS_IN_A_BLOCK = 8

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]


@dataclass(frozen=True)
class WeightFormat:
    bits: int
    has_offsets: bool = False
    groups: int = 1  # in a block

    @property
    def zero_point(self) -> int:
        return 0 if self.has_offsets else 1 << (self.bits - 1)

    @property
    def code_bytes(self) -> int:
        return PANEL * BLOCK * self.bits // 8

    @property
    def block_bytes(self) -> int:
        return self.code_bytes + 2 * PANEL * (self.groups + self.has_offsets)

    def packed_shape(self, outputs: int, inputs: int) -> tuple[int, int, int]:
        return -(-outputs // PANEL), inputs // BLOCK, self.block_bytes


INT8 = WeightFormat(8)
INT4 = WeightFormat(4)


class QuantizedWeights(NamedTuple):
    """Rows of a matrix, not yet packed."""

    format: WeightFormat
    codes: Bytes  # (outputs, inputs)
    scales: NDArray[np.float16]  # (outputs, groups)
    offsets: NDArray[np.float16] | None = None

    def as_floats(self) -> Floats:
        codes = self.codes.reshape(*self.scales.shape, -1).astype(np.float32)
        weights = (codes - self.format.zero_point) * self.scales[..., None].astype(np.float32)
        if self.offsets is not None:
            weights += self.offsets[..., None]
        return weights.reshape(self.codes.shape)


class Matrix(NamedTuple):
    format: WeightFormat
    panels: Bytes  # (panels, blocks, bytes)

    def rows(self, indexes: NDArray[np.int64]) -> Floats:
        """Some outputs' weights. A token's embedding is one such row."""
        return _unpacked(self, indexes).as_floats()


def quantize(weights: Floats, weight_format: WeightFormat) -> QuantizedWeights:
    """Rounds to the nearest code. In each block, the weight that is furthest from 0 sets the scale."""
    blocks = weights.reshape(len(weights), -1, BLOCK)
    zero_point = weight_format.zero_point
    highest, lowest = blocks.max(axis=2), blocks.min(axis=2)
    # There is one code more below the zero point than above it, so the furthest weight goes there.
    furthest = np.where(highest > -lowest, highest, lowest)
    scales = (furthest / -zero_point).astype(np.float16)
    divisors = np.where(scales == 0, 1, scales).astype(np.float32)
    codes = np.rint(blocks / divisors[..., None])
    codes += zero_point
    np.clip(codes, 0, 2 * zero_point - 1, out=codes)
    return QuantizedWeights(weight_format, codes.astype(np.uint8).reshape(weights.shape), scales)


def pack(weights: QuantizedWeights) -> Matrix:
    """The last panel is filled up with rows of zeros."""
    panels, blocks, _ = weights.format.packed_shape(*weights.codes.shape)
    # Four inputs' codes stay together, so they are moved as one uint32.
    fours = _whole_panels(weights.codes).view(np.uint32).reshape(panels, 2, WIDTH, blocks, VECTORS_IN_A_BLOCK)
    vectors = np.ascontiguousarray(fours.transpose(0, 3, 1, 4, 2)).view(np.uint8)
    parts = [_squeezed(vectors, weights.format.bits)]
    for numbers in weights.scales, weights.offsets:
        if numbers is not None:
            by_block = _whole_panels(numbers).reshape(panels, PANEL, -1).transpose(0, 2, 1)
            parts.append(np.ascontiguousarray(by_block).view(np.uint8))
    return Matrix(weights.format, np.concatenate([part.reshape(panels, blocks, -1) for part in parts], axis=2))


def _whole_panels(rows: NDArray[np.generic]) -> NDArray[np.generic]:
    missing = -len(rows) % PANEL
    return np.pad(rows, [(0, missing), (0, 0)]) if missing else np.ascontiguousarray(rows)


class BitField(NamedTuple):
    """Where some bits of a vector of codes are stored."""

    stored_vector: int
    stored_shift: int
    width: int
    code_shift: int


def bit_fields(bits: int, vector: int) -> list[BitField]:
    """Those that make up the codes of one of a block's 8 vectors."""
    if bits == 8:
        return [BitField(vector, 0, 8, 0)]
    low = BitField(vector // 2, 4 * (vector % 2), 4, 0)
    if bits == 4:
        return [low]
    stored_vector, stored_shift = divmod(vector * (bits - 4), 8)
    return [low, BitField(4 + stored_vector, stored_shift, bits - 4, 4)]


def _squeezed(vectors: Bytes, bits: int) -> Bytes:
    """(..., 8, 64) codes as (..., bits, 64) bytes."""
    if bits == 8:
        return vectors
    stored = np.zeros((*vectors.shape[:-2], bits, VECTOR_BYTES), np.uint8)
    for vector in range(VECTORS_IN_A_BLOCK):
        for field in bit_fields(bits, vector):
            its_bits = (vectors[..., vector, :] >> field.code_shift) & (2**field.width - 1)
            stored[..., field.stored_vector, :] |= its_bits << field.stored_shift
    return stored


def _unpacked(matrix: Matrix, indexes: NDArray[np.int64]) -> QuantizedWeights:
    weight_format, panels = matrix
    panel, output = np.divmod(indexes, PANEL)
    half, lane = np.divmod(output, WIDTH)
    all_fours = panels[..., : weight_format.code_bytes].view(np.uint32)
    stored = all_fours.reshape(*panels.shape[:2], 2, weight_format.bits, WIDTH)[panel, :, half, :, lane]
    fours = np.zeros((*stored.shape[:2], VECTORS_IN_A_BLOCK), np.uint32)
    for vector in range(VECTORS_IN_A_BLOCK):
        for field in bit_fields(weight_format.bits, vector):
            in_each_byte = (2**field.width - 1) * 0x01010101
            its_bits = (stored[..., field.stored_vector] >> field.stored_shift) & in_each_byte
            fours[..., vector] |= its_bits << field.code_shift

    all_numbers = panels[..., weight_format.code_bytes :].view(np.float16)
    numbers = all_numbers.reshape(*panels.shape[:2], -1, PANEL)[panel, :, :, output]
    scales = numbers[..., : weight_format.groups].reshape(len(indexes), -1)
    offsets = numbers[..., -1] if weight_format.has_offsets else None
    return QuantizedWeights(weight_format, fours.view(np.uint8).reshape(len(indexes), -1), scales, offsets)
