"""Checks and conversions of input for which NumPy would take longer than the draw itself."""

import numpy as np
from numpy.typing import NDArray

from cuaderno.sampling.kernels.compiling import kernel
from cuaderno.sampling.kernels.rows import Floats, Integers


@kernel
def first_repeated_or_negative(ids: Integers) -> int:
    """The position of the first id that is negative or came before, or -1."""
    bits = 3
    while 1 << bits < 4 * len(ids):
        bits += 1
    slots = np.empty(1 << bits, np.int64)  # a hash set
    for slot in range(len(slots)):
        slots[slot] = -1
    for position in range(len(ids)):
        token = ids[position]
        slot = int(np.int64(np.uint64(token) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - bits)))
        while slots[slot] >= 0 and slots[slot] != token:
            slot = (slot + 1) & (len(slots) - 1)
        if token < 0 or slots[slot] == token:
            return position
        slots[slot] = token
    return -1


@kernel
def widen_halves(halves: NDArray[np.uint16]) -> Floats:
    """float16, given as its bits, to float32."""
    singles = np.empty(len(halves), np.float32)
    for position in range(len(halves)):
        magnitude, sign = np.uint32(halves[position] & 0x7FFF), np.uint32(halves[position] & 0x8000)
        # Moving the bits up leaves the exponent 112 short, or 224 for an infinity or a NaN.
        bits = np.uint32((magnitude << 13) + ((224 if magnitude >= 0x7C00 else 112) << 23))
        value = np.float32(magnitude) * np.float32(2.0**-24) if magnitude < 0x400 else bits.view(np.float32)
        singles[position] = -value if sign else value
    return singles
