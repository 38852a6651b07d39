"""Every figure in the lesson."""

import numpy as np
import pytest
from pytest import approx

from cuaderno import Sampler, attention, entropy, perplexity, softmax, top_k, top_p
from cuaderno.lab.examples import KEYS, QUERIES, VALUES
from tests.helpers import LOGITS


@pytest.mark.parametrize(
    ("temperature", "probabilities", "bits"),
    [
        (0.2, [0.993, 0.007, 0.001, 0.000, 0.000], 0.066),
        (0.5, [0.826, 0.112, 0.041, 0.018, 0.002], 0.895),
        (1, [0.559, 0.205, 0.125, 0.084, 0.028], 1.756),
        (2, [0.372, 0.226, 0.176, 0.144, 0.083], 2.156),
    ],
)
def test_table_2_and_its_entropies(temperature, probabilities, bits):
    for p in (softmax(LOGITS, temperature), Sampler(temperature=temperature).distribution(LOGITS)):
        assert p.round(3).tolist() == probabilities
        assert round(entropy(p), 3) == bits
        assert p[0] / p[4] == approx(np.exp(3 / temperature))


def test_the_ceiling_and_the_effective_choices():
    assert round(entropy([0.2] * 5), 3) == 2.322
    assert round(perplexity(softmax(LOGITS)), 1) == 3.4


def test_both_cuts():
    p = softmax(LOGITS)
    assert p.cumsum().round(3).tolist() == [0.559, 0.764, 0.889, 0.972, 1.0]
    assert top_k(p, 2).round(3).tolist() == [0.731, 0.269, 0, 0, 0]
    assert top_p(p, 0.9).round(3).tolist() == [0.575, 0.211, 0.128, 0.086, 0]
    assert round(1 - Sampler(top_k=2).step(LOGITS).kept_mass, 3) == 0.236
    assert round(1 - Sampler(top_p=0.9).step(LOGITS).kept_mass, 3) == 0.028


@pytest.mark.parametrize("one_by_one", [False, True])
def test_table_3(one_by_one):
    rng = np.random.default_rng(2026)
    for sampler, counts, theory, observed in [
        (Sampler(temperature=0), [1000, 0, 0, 0, 0], 0, 0),
        (Sampler(top_k=2), [744, 256, 0, 0, 0], 0.840, 0.821),
        (Sampler(top_p=0.9), [587, 211, 112, 90, 0], 1.617, 1.591),
        (Sampler(), [571, 204, 115, 77, 33], 1.756, 1.736),
    ]:
        draws = [sampler.sample(LOGITS, rng) for _ in range(1000)] if one_by_one else sampler.sample(LOGITS, rng, 1000)
        assert np.bincount(draws, minlength=5).tolist() == counts
        assert round(entropy(sampler.distribution(LOGITS)), 3) == theory
        assert round(entropy(np.array(counts) / 1000), 3) == observed


def test_attention():
    output, weights = attention(QUERIES, KEYS, VALUES)
    assert weights.round(3).tolist() == [
        [0.242, 0.345, 0.170, 0.242],
        [0.133, 0.323, 0.159, 0.385],
        [0.180, 0.364, 0.151, 0.305],
        [0.095, 0.275, 0.162, 0.468],
    ]
    assert output.round(3).tolist() == [[0.614, 0.465], [0.692, 0.593], [0.672, 0.514], [0.707, 0.668]]


def test_causal_attention_sees_no_later_token():
    _, weights = attention(QUERIES, KEYS, VALUES, causal=True)
    assert weights[0].tolist() == [1, 0, 0, 0]
    assert weights[1] == approx([0.133 / 0.456, 0.323 / 0.456, 0, 0], abs=2e-3)
    assert attention(QUERIES[2:], KEYS, VALUES, causal=True)[1] == approx(weights[2:])
