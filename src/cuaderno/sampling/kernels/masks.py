"""From a caller's packed mask, in words of 32 bits, to a `Row` of the tokens that it allows."""

import numpy as np

from cuaderno.sampling.inputs import Bitmask, Floats, Integers
from cuaderno.sampling.kernels.compiling import internal, internal_no_alloc
from cuaderno.sampling.kernels.lane_masks import count_lanes
from cuaderno.sampling.kernels.row import ALL_LANES, Row, block_count, scan_masked
from cuaderno.sampling.kernels.selections import SHORT_ROW, keep, select_at_least
from cuaderno.sampling.kernels.simd import LANES


@internal
def masked_row(logits: Floats, bitmask: Bitmask) -> Row:
    """An empty `bitmask` allows every token."""
    none = np.empty(0, np.int64)
    mask = lane_masks(logits, bitmask) if len(bitmask) else none
    row = scan_masked(logits, none, mask, 1.0)
    if len(mask) and row.max_logit > -np.inf and count_allowed(mask) <= SHORT_ROW:
        return keep(row, select_at_least(row, -np.inf))
    return row


@internal
def lane_masks(logits: Floats, bitmask: Bitmask) -> Integers:
    """A lane mask for each block. Tokens past the end of a `bitmask` are not allowed, unless it is empty."""
    mask = np.empty(block_count(logits), np.int64)
    for block in range(len(mask)):
        mask[block] = 0 if len(bitmask) else ALL_LANES
    words = mask.view(np.int32)  # on a little-endian processor, the lower half of each comes first
    for word in range(min(len(words), len(bitmask))):
        words[word] = bitmask[word]
    lanes_in_last_block = len(logits) % LANES
    if lanes_in_last_block:
        mask[len(mask) - 1] &= (1 << lanes_in_last_block) - 1
    return mask


@internal_no_alloc
def count_allowed(mask: Integers) -> int:
    count = 0
    for block in range(len(mask)):
        count += count_lanes(mask[block])
    return count


@internal_no_alloc
def has_lane(mask: Integers, position: int) -> bool:
    return bool(mask[position // LANES] >> (position % LANES) & 1)
