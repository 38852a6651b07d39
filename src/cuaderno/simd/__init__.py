"""Vectors and compiling for Numba.

compiling.py, disk_cache.py                  how a function is compiled and cached
vectors.py, lane_masks.py, exponential.py    arithmetic on a block of 64 floats at once
exact.py, halves.py                          arithmetic that gives the same bits on every processor
processor.py, dot_products.py                what each processor has, and its products of 8-bit integers
memory.py                                    addresses, prefetching, and counters that threads share
"""

import numba

from cuaderno.errors import CuadernoError

# The kernels reach into Numba's private API, which may change with any release. pyproject.toml has the same bounds.
OLDEST_NUMBA = (0, 62)
FIRST_UNTESTED_NUMBA = (0, 69)


def check_numba_version(version: tuple[int, int]) -> None:
    if not OLDEST_NUMBA <= version < FIRST_UNTESTED_NUMBA:
        requirement = "numba>={}.{},<{}.{}".format(*OLDEST_NUMBA, *FIRST_UNTESTED_NUMBA)
        raise CuadernoError(
            f'the sampler does not run on Numba {version[0]}.{version[1]}. Run: pip install "{requirement}"'
        )


check_numba_version(numba.version_info.short)
