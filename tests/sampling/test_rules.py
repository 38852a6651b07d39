"""Cases worked by hand, and faults that other samplers have had."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from cuaderno import Sampler, entropy, softmax, top_k, top_p
from tests.helpers import LARGEST_UNIFORM, LOGITS, Fixed

HALVES = np.log([0.5, 0.25, 0.125, 0.125])


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({"top_k": 3}, [0, 1, 2]),
        ({"top_k": 99}, [0, 1, 2, 3]),
        ({"top_p": 0.75}, [0, 1]),
        ({"top_p": 0.75 + 5e-7}, [0, 1]),
        ({"top_p": 0.75 + 2e-6}, [0, 1, 2]),
        ({"top_p": 0}, [0]),
        ({"top_p": 0, "min_keep": 3}, [0, 1, 2]),
        ({"min_p": 0.5}, [0, 1]),
        ({"epsilon": 0.25}, [0, 1]),
        ({"epsilon": 0.9}, [0]),
        ({"eta": 0.25}, [0, 1]),  # min(0.25, 0.5 × 2^-1.75 = 0.149)
        ({"eta": 0.16}, [0, 1, 2, 3]),  # 0.4 × 2^-1.75 = 0.119
        ({"typical_p": 0.2}, [1]),  # surprises of 1, 2, 3, 3 bits against an entropy of 1.75
        ({"typical_p": 0.7}, [0, 1]),
        ({"top_n_sigma": 1}, [0]),  # the deviation is 0.83 steps of ln 2
        ({"top_n_sigma": 1.3}, [0, 1]),
        ({"xtc_probability": 1, "xtc_threshold": 0.25}, [1, 2, 3]),
        ({"xtc_probability": 1}, [2]),
        ({"xtc_probability": 1, "xtc_threshold": 0.4}, [0, 1, 2, 3]),
        ({"temperature": 9, "top_p": 0.7}, [0, 1, 2]),
        ({"temperature": 9, "top_p": 0.7, "order": ["top_p"]}, [0, 1]),
    ],
)
def test_what_each_cut_keeps(settings, kept):
    assert np.flatnonzero(Sampler(**settings).distribution(HALVES)).tolist() == kept


@pytest.mark.parametrize(
    ("settings", "history", "logits"),
    [
        ({"logit_bias": {1: 3, 2: -np.inf}}, [], [2, 2, -np.inf]),
        ({"repetition_penalty": 2}, [0, 0, 1], [1, -2, 0]),
        ({"frequency_penalty": 0.5, "presence_penalty": 1}, [0, 0, 1], [0, -2.5, 0]),
        ({"presence_penalty": 1, "penalty_window": 1}, [0, 0, 1], [2, -2, 0]),
        ({"no_repeat_ngram": 2}, [0, 1, 0], [2, -np.inf, 0]),
        ({"dry_multiplier": 2}, [0, 0, 1, 2, 0, 0, 1], [2, -1, -3.5]),
        ({"dry_multiplier": 2, "dry_breakers": [0]}, [0, 0, 1, 2, 0, 0, 1], [2, -1, 0]),
        ({"dry_multiplier": 2}, [0] * 200_000, [-np.inf, -1, 0]),
    ],
)
def test_what_each_penalty_does(settings, history, logits):
    assert Sampler(**settings).distribution([2, -1, 0], history=history) == approx(softmax(logits))


def test_dynamic_temperature():
    p = Sampler(temperature=1, temperature_range=0.5, temperature_exponent=2).distribution(HALVES)
    assert p == approx(softmax(HALVES, 0.5 + (1.75 / 2) ** 2))


def test_mirostat_learns_from_the_renormalised_surprise():
    run = Sampler(mirostat_tau=1, mirostat_eta=0.5).start(Fixed(0.9))
    assert run.distribution(HALVES) == approx([2 / 3, 1 / 3, 0, 0])
    assert run.sample(HALVES) == 1
    assert run.mu == approx(2 - 0.5 * (np.log2(3) - 1))
    assert run.distribution(HALVES).tolist() == [1, 0, 0, 0]


def test_xtc_takes_its_coin_first_and_a_step_describes_the_branch():
    sampler = Sampler(xtc_probability=0.5, xtc_threshold=0.25)
    heads, tails = sampler.step(HALVES, Fixed(0.4, 0.0)), sampler.step(HALVES, Fixed(0.6, 0.0))
    assert (heads.token, heads.kept, heads.kept_mass, tails.token, tails.kept) == (1, 3, approx(0.5), 0, 4)
    assert sampler.distribution(HALVES) == approx([0.25, 0.375, 0.1875, 0.1875])


def test_a_run_remembers_its_tokens_and_repeats_from_a_seed():
    sampler = Sampler(no_repeat_ngram=1)
    first, second = sampler.start(7, history=[0]), sampler.start(7, history=[0])
    assert [first.sample(LOGITS) for _ in range(4)] == [second.step(LOGITS).token for _ in range(4)]
    assert sorted(first.history) == [0, 1, 2, 3, 4]


def test_trace_names_each_stage():
    sampler = Sampler(presence_penalty=1, temperature=0.5, top_k=2, order=["top_k"])
    trace = sampler.trace(LOGITS, history=[0], allowed=[0, 1, 2])
    assert list(trace) == ["model", "allowed", "penalties", "top_k", "temperature"]
    assert trace["model"] == approx(softmax(LOGITS))
    assert trace["temperature"].tolist() == [0.5, 0.5, 0, 0, 0]


def test_only_bools_are_a_mask_and_results_use_ids():
    assert np.flatnonzero(Sampler().distribution([1, 2, 3], allowed=[1, 0])).tolist() == [0, 1]
    assert np.flatnonzero(Sampler().distribution([1, 2, 3], allowed=[True, False, True])).tolist() == [0, 2]
    assert Sampler(top_k=1).sample([1, 1, 1], ids=[9, 4, 6]) == 9
    assert Sampler().step([1, 1, 1], ids=[9, 4, 6], allowed={6, 77}).token == 6


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i8"])
def test_what_a_masked_array_hides_is_never_drawn(dtype):
    logits = np.ma.array([9, 1, 1], mask=[True, False, False], dtype=dtype)
    assert Sampler(temperature=0).sample(logits) == Sampler(temperature=0).start().step(logits).token == 1
    for batch in (np.ma.stack([logits, logits]), [logits, logits]):
        assert Sampler(temperature=0).sample(batch).tolist() == [1, 1]
    assert softmax(logits).tolist() == Sampler().distribution(logits).tolist() == [0, 0.5, 0.5]
    assert entropy(np.ma.array([0.9, 0.5, 0.5], mask=logits.mask)) == 1


def test_a_run_can_be_wound_back_or_replayed():
    sampler = Sampler(mirostat_tau=2, xtc_probability=0.5, frequency_penalty=0.3)
    run = sampler.start(1)
    first, checkpoint = run.step(LOGITS), run.checkpoint()
    rest = [run.step(LOGITS) for _ in range(9)]
    run.rewind(checkpoint)
    replayed = sampler.start(1)
    replayed.replay(first.token, first.probability)
    assert [run.step(LOGITS) for _ in range(9)] == [replayed.step(LOGITS) for _ in range(9)] == rest


def test_half_precision_and_extreme_temperatures():
    for temperature in (1e-4, 1e-30, 1e-320):
        assert Sampler(temperature=temperature).distribution(np.float16([20, 19])).tolist() == [1, 0]
        assert softmax(np.float16([20, 19]), temperature).tolist() == [1, 0]
        assert Sampler(temperature=temperature, top_p=0.9).step(np.float32([9e3, 1e4])).token == 1
    assert Sampler(temperature=1e300).distribution(np.float32([3e38, -3e38, -np.inf])) == approx([0.5, 0.5, 0])


def test_every_float16_is_widened_exactly():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    halves = halves[halves < np.inf]
    assert np.array_equal(
        Sampler(temperature=999).distribution(halves), Sampler(temperature=999).distribution(halves.astype("f4"))
    )


def test_top_p_reaches_its_mass_despite_rounding():
    assert top_p([0.6, 0.3, 0.1], 0.7) == approx([2 / 3, 1 / 3, 0])
    assert top_p([0.6, 0.3, 0.1], 0.9) == approx([2 / 3, 1 / 3, 0])
    assert np.flatnonzero(Sampler(top_p=0.9).distribution(np.zeros(1024, "f4"))).tolist() == list(range(922))
    assert top_k([[0.25, 0.25, 0.5], [0.5, 0.5, 0]], 2) == approx(np.array([[1 / 3, 0, 2 / 3], [0.5, 0.5, 0]]))


@pytest.mark.parametrize("size", [3, 100_001])
@pytest.mark.parametrize("uniform", [0.0, LARGEST_UNIFORM])
def test_a_token_of_probability_zero_is_never_drawn(uniform, size):
    logits = np.where(np.arange(size) == size // 2, 0, -np.inf).astype("f4")
    assert Sampler().sample(logits, Fixed(uniform)) == size // 2


@pytest.mark.parametrize("bad", [np.nan, -np.nan, np.inf])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_a_nan_anywhere_is_an_error(bad, dtype):
    for place in (0, 63, 64, 77_777, 100_002):
        logits = np.zeros(100_003, dtype)
        logits[place] = bad
        for call in (Sampler(temperature=0).sample, Sampler(top_k=2).step, Sampler().distribution, softmax):
            with pytest.raises(ValueError, match=f"id {place} is (nan|inf)"):
                call(logits)
        with pytest.raises(ValueError, match=f"id {place} "):
            Sampler().sample(logits, allowed=[1])
        for edit in ({"logit_bias": {place: -np.inf}}, {"no_repeat_ngram": 1}, {"repetition_penalty": 2}):
            with pytest.raises(ValueError, match=f"id {place} "):
                Sampler(**edit).step(logits, history=[place])


def test_entropy_with_a_masked_logit_is_finite():
    assert entropy(softmax([0, 0, -np.inf])) == 1
    assert Sampler().step([0, 0, -np.inf]).model_entropy == 1


def test_any_container_and_stride_gives_the_same_draws():
    base = np.random.default_rng(0).integers(-8, 8, 999).astype("f4")
    frozen = base.copy()
    frozen.flags.writeable = False
    forms = [base.tolist(), pd.Series(base), np.repeat(base, 2)[::2], base[::-1].copy()[::-1], frozen]
    forms += [base.astype(kind) for kind in (">f4", "f2", "i8")]
    draws = [Sampler(top_p=0.95).sample(form, np.random.default_rng(1), 50).tolist() for form in [base, *forms]]
    assert draws == draws[:1] * len(draws)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Sampler(temperature=-1), "temperature must be a number, 0 or more; got -1"),
        (lambda: Sampler(top_k=0), "1 or more"),
        (lambda: Sampler(top_k=2.5), "whole number"),
        (lambda: Sampler(top_p=1.1), "from 0 to 1"),
        (lambda: Sampler(min_p=np.nan), "from 0 to 1"),
        (lambda: Sampler(dry_base=2), "dry_base does nothing without dry_multiplier"),
        (lambda: Sampler(order=["top_q"]), "top_q"),
        (lambda: Sampler(logit_bias={1: np.inf}), "id 1"),
        (lambda: Sampler.preset("wild"), "stable or creative"),
        (lambda: Sampler().sample([]), "at least one"),
        (lambda: Sampler().sample(np.empty(0)), "at least one"),
        (lambda: Sampler().sample(["a"]), "real numbers"),
        (lambda: Sampler().sample([-np.inf]), "no token is left"),
        (lambda: Sampler().sample(LOGITS, 42), r"start\(seed\)"),
        (lambda: Sampler().sample(LOGITS, allowed=[]), "no token is left"),
        (lambda: Sampler().sample(LOGITS, allowed=[False] * 5), "no token is left"),
        (lambda: Sampler().sample(LOGITS, allowed=[5]), "id 5"),
        (lambda: Sampler().sample(LOGITS, allowed=[True]), "one entry per token"),
        (lambda: Sampler().sample(LOGITS, allowed=np.array([0, 0, 1, 1, 0])), "for a mask give bools"),
        (lambda: Sampler().sample(LOGITS, allowed=[1, 1, 1, 1]), "for a mask give bools"),
        (lambda: Sampler().sample([LOGITS] * 2, allowed=np.eye(2, 5, dtype="u1")), "in row 0.*give bools"),
        (lambda: Sampler().sample(LOGITS, allowed=np.ma.masked_equal([1, 2], 2)), "allowed is a masked array"),
        (lambda: Sampler().sample(np.ma.masked_all(3)), "no token is left"),
        (lambda: Sampler().sample([1, 2], ids=[3, 3]), "distinct"),
        (lambda: Sampler(logit_bias={9: 1}).sample(LOGITS), "id 9"),
        (lambda: Sampler(presence_penalty=1).sample(LOGITS), "needs history"),
        (lambda: Sampler(presence_penalty=1).sample(LOGITS, history=[-1]), "id -1"),
        (lambda: Sampler(presence_penalty=1).start(history=[5]).step(LOGITS), "id 5"),
        (lambda: Sampler(mirostat_tau=3).sample(LOGITS), "start"),
        (lambda: Sampler().sample([[0, 0], [0, np.nan]]), "id 1 in row 1 is nan"),
        (lambda: Sampler().sample(np.array([[0, 0], [np.nan, 0]])), "id 0 in row 1 is nan"),
        (lambda: Sampler().sample([LOGITS] * 2, [np.random.default_rng()]), r"per row \(2\); got 1"),
        (lambda: entropy([0.5, 0.4]), "sum to 0.9"),
        (lambda: top_k([1.5, -0.5], 1), "id 1 is -0.5"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
