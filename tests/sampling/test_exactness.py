"""Seeded random rows and settings against the reference."""

import os

import numpy as np
import pytest
from pytest import approx
from scipy.stats import chisquare

from cuaderno import Sampler, entropy, softmax, temperature_for_entropy, top_k, top_p
from tests import reference
from tests.helpers import LARGEST_UNIFORM, Fixed

ROUNDS = int(os.environ.get("CUADERNO_TEST_ROUNDS", 1))
SIZES = [1, 2, 5, 63, 64, 65, 511, 513, 1000, 4097, 8201, 50257]
SHAPES = {
    "peaked": lambda rng, n: rng.gumbel(size=n) * 2.5,
    "noise": lambda rng, n: rng.normal(size=n) * 0.3,
    "flat": lambda rng, n: np.full(n, 3.0),
    "ascending": lambda rng, n: np.sort(rng.normal(size=n) * 3),
    "bfloat16": lambda rng, n: ((rng.normal(size=n) * 3 + 9).astype("f4").view("u4") & 0xFFFF0000).view("f4"),
    "masked": lambda rng, n: np.where(rng.permutation(n) <= n // 200, rng.normal(size=n) * 2, -np.inf),
    "shifted": lambda rng, n: rng.normal(size=n) * 3 + 1e4,
    "one peak": lambda rng, n: np.where(rng.permutation(n) == 0, np.log(n), 0.0),
}
CHOICES = {
    "temperature": [0, 1e-30, 0.3, 0.8, 1.5, 4],
    "temperature_range": [0.1],
    "top_n_sigma": [0, 1, 2.5],
    "top_h": [0.05, 0.4, 1],
    "top_k": [1, 3, 40, 100, 700, 20000],
    "top_p": [0, 0.3, 0.9, 0.999, 1],
    "min_p": [0, 0.001, 0.1, 1],
    "typical_p": [0.2, 0.95],
    "epsilon": [3e-5, 0.01, 0.9],
    "eta": [3e-4, 0.3],
    "xtc_probability": [0.4, 1],
    "min_keep": [2, 7],
    "repetition_penalty": [0.8, 1.3],
    "frequency_penalty": [0.2],
    "presence_penalty": [-0.5],
    "dry_multiplier": [0.8],
}


def random_settings(rng):
    names = rng.choice(list(CHOICES), rng.integers(0, 5), replace=False)
    settings = {name: CHOICES[name][rng.integers(len(CHOICES[name]))] for name in names.tolist()}
    return settings | ({"order": rng.permutation(reference.ORDER)[:6].tolist()} if rng.random() < 0.3 else {})


def assert_exact(logits, settings, history, rng):
    sampler, untouched = Sampler(**settings), logits.copy()
    ours, wanted = sampler.distribution(logits, history=history), reference.distribution(logits, settings, history)
    if not np.array_equal(ours > 0, wanted > 0):  # allowed only where the decision is within 1e-6 of the edge
        wide, narrow = (reference.distribution(logits, settings, history, slack) for slack in (0, 2e-6))
        assert logits.dtype == np.float32, settings
        assert np.count_nonzero(wide) != np.count_nonzero(narrow), settings
        return
    assert np.abs(ours - wanted).sum() / 2 <= (1e-12 if logits.dtype == np.float64 else 1e-6), settings
    uniforms = [rng.random()]
    if "xtc_probability" in settings:  # its coin comes first, and a step describes the side that came up
        uniforms.insert(0, rng.random())
        came_up = float(uniforms[0] < settings["xtc_probability"])
        wanted = reference.distribution(logits, settings | {"xtc_probability": came_up}, history)
    step, model = sampler.step(logits, Fixed(*uniforms), history=history), softmax(logits)
    assert step.token == sampler.sample(logits, Fixed(*uniforms), history=history)
    assert step.token == sampler.start(Fixed(*uniforms), history=history).sample(logits)
    assert wanted[: step.token].sum() - 1e-6 <= uniforms[-1] <= wanted[: step.token + 1].sum() + 1e-6
    assert (step.probability, step.model_probability) == approx((wanted[step.token], model[step.token]), 1e-5)
    assert (step.entropy, step.model_entropy) == approx((entropy(wanted), entropy(model)), abs=2e-5)
    assert (step.kept, step.kept_mass) == (np.count_nonzero(wanted), approx(model[wanted > 0].sum(), 1e-5))
    best = np.argsort(-logits, kind="stable")[: min(5, np.isfinite(logits).sum())]
    assert [other.token for other in step.alternatives] == best.tolist()
    assert [other.probability for other in step.alternatives] == approx(wanted[best], 1e-5)
    assert np.array_equal(logits, untouched)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", SHAPES)
def test_random_settings_match_the_reference(shape, dtype):
    rng = np.random.default_rng(list(SHAPES).index(shape))
    for size in [*SIZES * 6 * ROUNDS, 100_353, 262_143, 262_144]:
        history = rng.integers(0, min(size, 4), 30).tolist()
        assert_exact(SHAPES[shape](rng, size).astype(dtype), random_settings(rng), history, rng)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", SHAPES)
def test_xtc_matches_the_reference_where_it_drops_something(shape, dtype):
    rng = np.random.default_rng(5)
    for size in SIZES * ROUNDS:
        logits = SHAPES[shape](rng, size).astype(dtype)
        threshold = softmax(logits).max() * rng.uniform(0.05, 0.9)
        settings = random_settings(rng) | {"xtc_probability": 0.6, "xtc_threshold": threshold}
        assert_exact(logits, settings, [0], rng)


def test_every_way_to_draw_takes_xtcs_coin_and_then_the_uniform():
    sampler, logits = Sampler(xtc_probability=0.3), np.log([0.4, 0.3, 0.2, 0.1])
    numbers = np.random.default_rng(6).random((50, 2))
    with_xtc, without = np.array([0, 0, 0, 1.0]), np.exp(logits)
    expected = [reference.draw(with_xtc if coin < 0.3 else without, uniform) for coin, uniform in numbers]
    batch, run = np.tile(logits, (50, 1)), sampler.start(6)
    assert sampler.sample(logits, np.random.default_rng(6), size=50).tolist() == expected
    assert sampler.sample(batch, np.random.default_rng(6)).tolist() == expected
    assert sampler.sample(batch, [Fixed(*pair) for pair in numbers]).tolist() == expected
    assert [step.token for step in sampler.step(batch, np.random.default_rng(6))] == expected
    assert [run.step(logits).token for _ in range(50)] == expected


@pytest.mark.parametrize("shape", SHAPES)
def test_the_lessons_cuts_are_the_samplers(shape):
    rng = np.random.default_rng(7)
    for size in SIZES * ROUNDS:
        logits = np.stack([SHAPES[shape](rng, size) for _ in range(2)]).astype(float)
        probabilities = softmax(logits)
        cuts = [(top_k(probabilities, k), Sampler(top_k=k)) for k in (1, 2, 40, 10**6)]
        cuts += [(top_p(probabilities, p), Sampler(top_p=p)) for p in (0, 0.3, 0.9, 0.999, 1)]
        for by_formula, sampler in cuts:
            by_kernels = sampler.distribution(logits)
            assert np.array_equal(by_formula > 0, by_kernels > 0), sampler
            assert np.abs(by_formula - by_kernels).max() < 1e-12, sampler


def test_history_controls_match_the_reference():
    rng = np.random.default_rng(1)
    for _ in range(400 * ROUNDS):
        settings = {"dry_multiplier": 0.3, "dry_base": 1.2, "dry_allowed_length": int(rng.integers(1, 4))}
        settings |= {"dry_breakers": [2][: rng.integers(2)], "no_repeat_ngram": int(rng.integers(1, 12))}
        settings |= {"repetition_penalty": 1.4, "penalty_window": int(rng.integers(1, 50)), "logit_bias": {1: -0.7}}
        history = rng.choice(3, rng.integers(0, 40), p=[0.6, 0.3, 0.1]).tolist()
        logits, ids = rng.normal(size=6), rng.permutation(6)
        assert_exact(logits, settings, history, rng)
        sparse = Sampler(**settings).distribution(logits[ids], history=history, ids=ids)
        assert sparse == approx(reference.distribution(logits, settings, history)[ids])


@pytest.mark.parametrize("settings", [{}, {"top_p": 0.9}, {"xtc_probability": 0.5, "xtc_threshold": 0.02}])
def test_draws_fit_the_distribution(settings):
    rng = np.random.default_rng(2)
    logits = rng.normal(size=301).astype(np.float32) * 1.2
    wanted = reference.distribution(logits, settings)
    counts = np.bincount(Sampler(**settings).sample(logits, rng, size=400_000), minlength=301)
    assert not counts[wanted == 0].any()
    assert chisquare(counts[wanted > 0], wanted[wanted > 0] * 400_000).pvalue > 0.001


def test_a_far_tail_keeps_its_mass():
    logits = np.full(262_144, -25.0, np.float32)
    logits[0] = 0
    tail = 1 - softmax(logits)[0]
    assert Sampler().sample(logits, Fixed(1 - 1.01 * tail)) == 0
    assert Sampler().sample(logits, Fixed(1 - tail / 2)) == approx(131_072, abs=100)
    assert Sampler().sample(logits[:2], Fixed(LARGEST_UNIFORM)) == 1


@pytest.mark.parametrize("shape", SHAPES)
def test_max_entropy_lands_just_under_the_bound_and_never_heats(shape):
    rng = np.random.default_rng(3)
    for size in SIZES * ROUNDS:
        logits = SHAPES[shape](rng, size).astype(np.float32)
        ties, natural = np.count_nonzero(logits == logits.max()), softmax(logits)
        for bound in (0, 0.0004, 0.5, 1, 2.7, 9):
            p = Sampler(max_entropy=bound, min_keep=3).distribution(logits)
            if entropy(natural) <= bound + 1e-9:
                assert p == approx(natural)
            elif np.log2(ties) > bound:
                assert np.flatnonzero(p).tolist() == np.flatnonzero(logits == logits.max())[: int(2**bound)].tolist()
            else:
                assert bound - 0.001 <= entropy(p) <= bound + 1e-9


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
@pytest.mark.parametrize("bits", [0, 0.01, 2, 9, np.log2(999)])
def test_temperature_for_entropy(bits, scale):
    rows = np.random.default_rng(4).normal(size=(7, 999)) * scale
    assert entropy(softmax(rows, temperature_for_entropy(rows, bits))).mean() == approx(bits, abs=0.001)


@pytest.mark.parametrize("bits", [0.5, 2.1, -1, np.nan])
def test_an_unreachable_entropy_gives_the_range(bits):
    with pytest.raises(ValueError, match=r"1\.000 to 2\.000 bits"):
        temperature_for_entropy([1, 1, 0, -1, -np.inf], bits)
