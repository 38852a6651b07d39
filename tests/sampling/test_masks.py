"""Packed masks and biases, which take short cuts through the kernels, against the reference."""

import numpy as np
import pytest
from pytest import approx

from cuaderno import InputError, Sampler, softmax
from cuaderno.sampling.masks import pack
from tests import reference
from tests.helpers import Fixed
from tests.sampling.test_exactness import ROUNDS, SHAPES, SIZES, assert_exact, random_settings


@pytest.mark.parametrize("shape", SHAPES)
def test_a_mask_is_the_same_as_minus_infinity(shape):
    rng = np.random.default_rng(8)
    for size in SIZES * 4 * ROUNDS:
        logits = SHAPES[shape](rng, size).astype(np.float32)
        allowed = rng.random(size) < rng.choice([0.0005, 0.05, 0.5, 0.98])
        allowed[rng.choice(np.flatnonzero(logits > -np.inf))] = True
        bitmask = pack(allowed)
        bitmask[-1] |= -1 << (size - 1) % 32 + 1 if size % 32 else 0  # bits past the end mean nothing
        sampler, uniforms = Sampler(**random_settings(rng)), rng.random(2)
        masked = np.where(allowed, logits, -np.inf)

        wanted = sampler.distribution(masked, history=[0])
        assert np.abs(sampler.distribution(logits, history=[0], bitmask=bitmask) - wanted).max() <= 2e-6, sampler
        step = sampler.step(logits, Fixed(*uniforms), history=[0], bitmask=bitmask)
        plain, model = sampler.step(masked, Fixed(*uniforms), history=[0]), softmax(logits)
        assert step.token == sampler.sample(logits, Fixed(*uniforms), history=[0], allowed=allowed)
        assert allowed[step.token]
        assert (step.kept, step.entropy) == (plain.kept, approx(plain.entropy, abs=1e-4))
        assert (step.allowed_mass, step.model_probability) == approx((model[allowed].sum(), model[step.token]), 1e-5)
        assert step.kept_mass == approx(plain.kept_mass * step.allowed_mass, 1e-4)
        assert step.forced == (allowed.sum() == 1)
        assert all(allowed[other.token] or other.probability == 0 for other in step.alternatives)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_bias_before_a_cut_matches_the_reference(shape, dtype):
    rng = np.random.default_rng(9)
    cuts = [
        {"top_k": 40},
        {"top_k": 2, "temperature": 0.01},
        {"temperature": 0},
        {"min_p": 0.1, "top_p": 0.8, "min_keep": 3},
    ]
    for size in SIZES[3:] * ROUNDS:
        for cut in cuts:
            logits = SHAPES[shape](rng, size).astype(dtype)
            best = np.argsort(-logits, kind="stable")[:3].tolist()
            bias = {best[0]: rng.choice([-np.inf, -2.5]), best[2]: 0.0, int(rng.integers(size)): 7.25}
            if np.isfinite(logits).sum() > 1:
                assert_exact(logits, cut | {"logit_bias": bias}, [], rng)


def test_a_bias_cannot_bring_back_a_masked_token():
    sampler, logits = Sampler(top_k=1, logit_bias={5: 9.0, 6: 1.0}), np.zeros(100, np.float32)
    assert sampler.sample(logits, allowed=[2, 6]) == 6
    assert sampler.step(logits, allowed=[2, 3]).token == 2


def test_a_sequence_biases_its_last_token_after_the_others():
    sampler = Sampler(logit_bias={(1, 2): -2.0, (0, 1, 2): -1.0, 2: 0.5, (3,): 1.0})
    for history, bias in (([], 0.5), ([1], -1.5), ([0, 1], -2.5), ([1, 0], 0.5)):
        expected = reference.probabilities(np.array([0, 0, bias, 1.0]))
        assert sampler.distribution(np.zeros(4), history=history) == approx(expected)
    with pytest.raises(InputError, match="a sequence in logit_bias needs history"):
        sampler.sample(np.zeros(4))


def test_the_forms_of_a_bitmask():
    greedy, logits = Sampler(temperature=0), np.arange(70.0)
    bitmask = pack(logits < 41)
    assert [greedy.sample(logits, bitmask=form) for form in (bitmask[None], bitmask[:2], bitmask.view(np.uint32))] == [
        40
    ] * 3
    assert greedy.sample([logits, logits], bitmask=np.stack([bitmask, pack(logits < 3)])).tolist() == [40, 2]
    assert greedy.sample([1, 2, 3], ids=[7, 40, 200], bitmask=bitmask) == 40


@pytest.mark.parametrize("settings", [{}, {"top_k": 3, "logit_bias": {1: -np.inf}}])
@pytest.mark.parametrize(
    ("bad_logit", "bitmask", "cause"),
    [
        (0, np.ones(70, bool), "int32 words"),
        (0, np.ones(70, np.int32), "needs 3 words"),
        (0, np.zeros(3, np.int32), "no token is left"),
        (np.nan, np.int32([1, 0, 0]), "id 1 is nan"),
        (np.inf, np.int32([1, 0, 0]), "id 1 is inf"),
    ],
)
def test_bad_input(settings, bad_logit, bitmask, cause):
    logits = np.zeros(70, np.float32)
    logits[1] = bad_logit
    for method in (Sampler(**settings).sample, Sampler(**settings).step, Sampler(**settings).distribution):
        with pytest.raises(InputError, match=cause):
            method(logits, bitmask=bitmask)
