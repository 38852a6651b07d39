"""Comparing one embedding with many stored ones."""

import numpy as np
from numpy.typing import NDArray

from cuaderno.runtime.formats import Floats
from cuaderno.simd.compiling import kernel
from cuaderno.simd.exact import WIDTH, filled, fma, load
from cuaderno.simd.halves import load_halves
from cuaderno.simd.vectors import reduce_sum


def cosines(stored: bytes, vector: Floats) -> Floats:
    """Between unit vectors. `stored` has them one after another, in float16.

    BLAS would need them in float32, sum in an order of its own, and leave its threads spinning on the cores.
    """
    assert len(vector) % WIDTH == 0
    rows = np.frombuffer(stored, np.uint16).reshape(-1, len(vector))
    results = np.empty(len(rows), np.float32)
    _dot_each(rows, np.ascontiguousarray(vector, np.float32), results)
    return results


@kernel
def _dot_each(rows: NDArray[np.uint16], vector: Floats, results: Floats) -> None:
    for row in range(len(rows)):
        total = filled(0.0)
        for i in range(0, len(vector), WIDTH):
            total = fma(load_halves(rows[row], i), load(vector, i), total)
        results[row] = reduce_sum(total)
