"""From a caller's packed mask, in words of 32 bits, to a `Row` of the tokens that it allows."""

import numpy as np

from cuaderno.sampling.inputs import Bitmask, Floats, Integers
from cuaderno.sampling.kernels.compiling import empty_array, internal, internal_no_alloc
from cuaderno.sampling.kernels.lane_masks import count_lanes
from cuaderno.sampling.kernels.row import Row, block_count, scan_masked
from cuaderno.sampling.kernels.selections import keep, select_at_least
from cuaderno.sampling.kernels.simd import LANES

_FEW_ALLOWED = 64  # so few are copied together at once, since that costs less than any later pass over the row


@internal
def masked_row(logits: Floats, bitmask: Bitmask) -> Row:
    """An empty `bitmask` allows every token."""
    mask = lane_masks(logits, bitmask) if len(bitmask) else empty_array(np.int64)
    row = scan_masked(logits, empty_array(np.int64), mask, 1.0)
    if len(mask) and row.max_logit > -np.inf and allows_at_most(mask, len(logits), _FEW_ALLOWED):
        return keep(row, select_at_least(row, -np.inf))
    return row


@internal
def lane_masks(logits: Floats, bitmask: Bitmask) -> Integers:
    """A lane mask for each block, not to be written. Tokens past the end of `bitmask` are not allowed.

    On a little-endian processor two words in a row are a lane mask as they stand, so most masks need no copy.
    """
    word_count = 2 * block_count(logits)
    if len(bitmask) >= word_count:
        return bitmask[:word_count].view(np.int64)
    words = np.zeros(word_count, np.int32)
    for word in range(len(bitmask)):
        words[word] = bitmask[word]
    return words.view(np.int64)


@internal_no_alloc
def allows_at_most(mask: Integers, tokens: int, most: int) -> bool:
    """The bits past the row's last token do not count."""
    count = 0
    for block in range(tokens // LANES):
        count += count_lanes(mask[block])
        if count > most:
            return False
    if tokens % LANES:
        count += count_lanes(mask[tokens // LANES] & ((1 << tokens % LANES) - 1))
    return count <= most


@internal_no_alloc
def has_lane(mask: Integers, position: int) -> bool:
    return bool(mask[position // LANES] >> (position % LANES) & 1)
