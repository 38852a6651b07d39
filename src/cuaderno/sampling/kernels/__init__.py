"""The compiled passes over a vocabulary. Each file builds on those before it:

compiling.py                              how a function is compiled and cached
simd.py, lane_masks.py, exponential.py    arithmetic on a block of 64 logits at once
row.py                                    the tokens still in play: their weights, their entropy, one draw
selections.py, cuts.py                    where a cut falls, and keeping what is above it
masks.py                                  a caller's packed mask, as a row's
entropy_search.py                         the temperature for an entropy
drawing.py                                what Python calls: the filters, then a draw

penalties.py and input_checks.py are plain loops that stand apart.
"""

import numba

from cuaderno.errors import CuadernoError

# The kernels reach into Numba's private API, which may change with any release. pyproject.toml has the same bounds.
OLDEST_NUMBA = (0, 61)
FIRST_UNTESTED_NUMBA = (0, 69)


def check_numba_version(version: tuple[int, int]) -> None:
    if not OLDEST_NUMBA <= version < FIRST_UNTESTED_NUMBA:
        requirement = "numba>={}.{},<{}.{}".format(*OLDEST_NUMBA, *FIRST_UNTESTED_NUMBA)
        raise CuadernoError(
            f'the sampler does not run on Numba {version[0]}.{version[1]}. Run: pip install "{requirement}"'
        )


check_numba_version(numba.version_info.short)
