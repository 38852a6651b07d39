"""Quantising, packing, and the product of packed weights."""

import gguf
import numpy as np
import pytest
from pytest import approx

from cuaderno.runtime.activations import RowCount
from cuaderno.runtime.files.ggml_types import EXACT_TYPES
from cuaderno.runtime.formats import INT4, INT8, pack, quantize
from cuaderno.runtime.graph import Graph
from cuaderno.runtime.kernels import cosines, quantizing
from cuaderno.runtime.kernels.linear import linear

OUTPUTS, INPUTS = 70, 512


def random_rows(kind):
    """Any codes at all, with scales of a usual size."""
    rng, block = np.random.default_rng(0), EXACT_TYPES[kind].block
    weights_in_a_block = gguf.GGML_QUANT_SIZES[gguf.GGMLQuantizationType[kind]][0]
    rows = rng.integers(0, 256, (OUTPUTS, INPUTS // weights_in_a_block * block.itemsize), np.uint8)
    for field in sorted({"scale", "offset"} & set(block.names)):
        rows.view(block)[field] = rng.uniform(0.001, 0.01, rows.view(block).shape)
    return rows


def product(inputs, matrix):
    rows, graph = RowCount(len(inputs)), Graph(threads=2)
    floats, quantized, outputs = rows.floats(INPUTS), rows.quantized(INPUTS), rows.floats(96)
    graph.add(quantizing.quantize, floats, quantized)
    graph.add(linear, quantized, matrix, np.zeros(96, np.float32), outputs)
    floats.values[: len(inputs)], rows.used[0] = inputs, len(inputs)
    graph.run()
    return outputs.values[: len(inputs), :OUTPUTS]


@pytest.mark.parametrize("kind", EXACT_TYPES)
def test_a_ggml_type_keeps_its_weights_through_packing_and_the_product(kind):
    rows = random_rows(kind)
    expected = gguf.dequantize(rows, gguf.GGMLQuantizationType[kind])
    matrix = pack(EXACT_TYPES[kind].quantized(rows))
    weights = matrix.rows(np.arange(OUTPUTS))
    # Only the K types' scales are rounded, to float16.
    assert np.abs(weights - expected).max() <= (2**-10 if "K" in kind else 0) * np.abs(expected).max()

    # Whole numbers up to 127 are quantised exactly. Rows of the extremes would show any sum that overflows.
    inputs = np.random.default_rng(1).integers(-127, 128, (13, INPUTS)).astype(np.float32)
    inputs[:, ::32], inputs[0], inputs[1] = 127, 127, -127
    for count in range(1, 14):
        exact = inputs[:count].astype(float) @ weights.T.astype(float)
        assert product(inputs[:count], matrix) == approx(exact, abs=1e-5 * np.abs(exact).max())


@pytest.mark.parametrize("code", [0, 255])
@pytest.mark.parametrize("kind", ["Q8_0", "Q4_0", "Q5_0", "Q6_K"])
def test_the_extreme_codes_overflow_no_sum(kind, code):
    weights = EXACT_TYPES[kind].quantized(random_rows(kind))
    weights.codes[...] = code >> (8 - weights.format.bits)
    inputs = np.repeat([[127.0], [-127.0]], INPUTS, axis=1)
    assert product(inputs, pack(weights)) == approx(inputs @ weights.as_floats().T, rel=1e-3, abs=1)


@pytest.mark.parametrize("weight_format", [INT8, INT4])
def test_each_weight_is_rounded_to_a_near_code(weight_format):
    weights = np.random.default_rng(0).normal(size=(OUTPUTS, INPUTS)).astype(np.float32)
    weights[0], weights[1] = 0, 1e-12
    steps = np.abs(weights).reshape(OUTPUTS, -1, 32).max(axis=2).repeat(32, axis=1) / weight_format.zero_point
    errors = np.abs(quantize(weights, weight_format).as_floats() - weights)
    assert (errors <= 1.1 * steps + 1e-11).all()
    assert errors[2:].mean() < 0.26 * steps[2:].mean()


def test_inputs_of_zero_give_zero_and_a_nan_is_not_lost():
    inputs = np.zeros((2, INPUTS))
    inputs[1, 40] = np.nan
    zeros, spoilt = product(inputs, pack(EXACT_TYPES["Q8_0"].quantized(random_rows("Q8_0"))))
    assert (zeros == 0).all() and np.isnan(spoilt).all()


def test_cosines_are_taken_from_float16():
    rng = np.random.default_rng(0)
    stored, vector = rng.normal(size=(9, 48)).astype(np.float16), rng.normal(size=48).astype(np.float32)
    assert cosines.cosines(stored.tobytes(), vector) == approx(stored.astype(float) @ vector, abs=1e-5)
