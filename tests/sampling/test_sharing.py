"""Batches, threads, processes and pickles."""

import dataclasses
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from cuaderno import Sampler

ROWS = (np.random.default_rng(0).normal(size=(12, 60_001)) * 3).astype("f4")


def generators():
    return [np.random.default_rng(seed) for seed in range(len(ROWS))]


@pytest.mark.parametrize("settings", [{"top_p": 0.9}, {"xtc_probability": 0.5}, {"frequency_penalty": 9.0}])
def test_a_row_in_a_batch_draws_as_it_would_alone(settings):
    sampler = Sampler(**settings)
    histories = [row.argsort()[-index - 1 :] for index, row in enumerate(ROWS)]
    given = histories if "frequency_penalty" in settings else [None] * len(ROWS)
    batch = {"history": histories} if "frequency_penalty" in settings else {}
    alone = [sampler.sample(r, g, history=h) for r, g, h in zip(ROWS, generators(), given, strict=True)]
    assert sampler.sample(ROWS, generators(), **batch).tolist() == alone
    assert [step.token for step in sampler.step(ROWS, generators(), **batch)] == alone
    rng = np.random.default_rng(1)
    in_turn = [sampler.sample(row, rng, history=history) for row, history in zip(ROWS, given, strict=True)]
    assert sampler.sample(ROWS, np.random.default_rng(1), **batch).tolist() == in_turn
    assert np.array_equal(sampler.distribution(ROWS, **batch)[3], sampler.distribution(ROWS[3], history=given[3]))


def draws(sampler, seed=None):
    return sampler.sample(ROWS, None if seed is None else np.random.default_rng(seed)).tolist()


def test_threads_share_a_sampler():
    sampler = Sampler(top_p=0.9)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(draws, [sampler] * 30, range(30))) == [draws(sampler, seed) for seed in range(30)]


@pytest.mark.parametrize("method", [m for m in ("fork", "spawn") if m in multiprocessing.get_all_start_methods()])
def test_workers_repeat_a_seed_and_share_no_unseeded_stream(method):
    sampler = Sampler(top_p=0.9)
    expected = draws(sampler, 5)
    with multiprocessing.get_context(method).Pool(2, maxtasksperchild=1) as pool:
        seeded, first, second = pool.starmap(draws, [(sampler, 5), (sampler,), (sampler,)], chunksize=1)
    assert seeded == expected
    assert first != second


def test_a_sampler_is_a_frozen_value():
    sampler = Sampler(top_k=3, logit_bias={1: 2}, order=["top_k"])
    sampler.sample([1, 2])
    assert {pickle.loads(pickle.dumps(sampler)), Sampler(**sampler.to_dict()), eval(repr(sampler))} == {sampler}
    assert Sampler.preset("creative", min_p=None, top_k=9).replace(top_k=None).min_p is None
    with pytest.raises(dataclasses.FrozenInstanceError):
        sampler.top_k = 4


def test_a_pickled_run_goes_on_where_it_was():
    run = Sampler(mirostat_tau=3, presence_penalty=1).start(1)
    run.step(ROWS[0])
    copy = pickle.loads(pickle.dumps(run))
    assert [copy.step(row) for row in ROWS] == [run.step(row) for row in ROWS]


def test_importing_and_help_load_nothing_heavy():
    program = """
import sys, cuaderno, cuaderno.cli.app as cli
try: cli.app(["generate", "--help"])
except SystemExit: print(sorted({"numpy", "numba", "matplotlib", "torch", "anthropic", "rich"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.endswith("[]\n")


def test_a_run_keeps_its_history_when_the_caller_reuses_the_array():
    tokens = np.array([0], np.int64)
    run = Sampler(presence_penalty=5).start(0, history=tokens)
    tokens[0] = 1
    assert run.history == [0]
    assert run.distribution([0.0, 0.0]) == pytest.approx([0.0066929, 0.9933071], abs=1e-6)
