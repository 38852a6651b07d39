"""What an old processor does by hand gives the bits that a new one's instructions do."""

import numba
import numpy as np
import pytest

from cuaderno.simd import exact, halves


@pytest.fixture(params=["by hand", "as the processor can"])
def way(request, monkeypatch):
    if request.param == "by hand":
        monkeypatch.setattr(halves, "_has_instructions", lambda: False)
        monkeypatch.setattr(exact, "build_fma", exact._fma_in_float64)


def test_every_float16_and_every_tie_between_two(way):
    @numba.njit
    def there_and_back(floats, narrow, wide):
        for i in range(0, len(floats), 16):
            halves.store_halves(narrow, i, 1, exact.load(floats, i))
            exact.store(wide, i, halves.load_halves(narrow, i))

    every = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (every[1:] + every[:-1]) / 2
    near_ties = np.nextafter(ties, np.float32(0)), np.nextafter(ties, np.float32(np.inf))
    floats = np.concatenate([every, ties, *near_ties, np.float32([1e-30, 7e4, np.inf])])
    floats = np.concatenate([floats, -floats])
    narrow, wide = np.zeros(len(floats), np.uint16), np.zeros_like(floats)
    there_and_back(floats, narrow, wide)
    expected = floats.clip(-65504, 65504).astype(np.float16)
    assert np.array_equal(narrow, expected.view(np.uint16))
    assert np.array_equal(wide, expected)


def test_a_fused_multiply_add_rounds_once(way):
    @numba.njit
    def fused(a, b, c):
        exact.store(c, 0, exact.fma(exact.load(a, 0), exact.load(b, 0), exact.load(c, 0)))

    # a × b is a hair under half of c's last digit. Rounded to float64 first, the sum would be a tie.
    a, b = 1 + 2.0**-23, (1 - 2.0**-23) * 2.0**-24
    odd = 1 + 2.0**-23
    cases = [(a, b, odd, odd), (a, -b, odd, odd), (-a, b, -odd, -odd), (3, 5, -15, 0)] * 4
    *operands, expected = np.float32(cases).T.copy()
    fused(*operands)
    assert operands[2].tolist() == expected.tolist()
