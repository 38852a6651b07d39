import json

import pytest
from pytest import approx

from cuaderno import InputError, Sampler, generate_many, lab
from tests.toys import Parrot, Watched

SAMPLERS = {"greedy": Sampler(temperature=0), "warm": Sampler(), "hot": Sampler(temperature=3)}


def test_heat_trades_likelihood_for_variety():
    result = lab.sweep(Parrot(), ["abcdef", "fedcba"], SAMPLERS, n=5, seed=1, max_tokens=30)
    frame = result.to_frame()
    assert frame["sampler"].tolist() == list(SAMPLERS)
    assert frame["variety"][0] == 0
    assert frame["variety"].is_monotonic_increasing
    assert frame["likelihood"].is_monotonic_decreasing

    warm = generate_many(Parrot(), ["abcdef", "fedcba"], n=5, seed=1, max_tokens=30, alternatives=0)
    assert result.points[1].results == warm
    assert frame["likelihood"][1] == approx(warm.to_frame()["log_probability"].sum() / warm.to_frame()["tokens"].sum())
    assert result.to_frame(texts=True).groupby("sampler").size().tolist() == [10] * 3
    assert json.loads(json.dumps(result.to_dict()))["samplers"][1]["texts"][0][0] == warm[0][0].text

    (curve,) = result.plot().get_lines()
    assert curve.get_xydata().tolist() == frame[["variety", "likelihood"]].to_numpy().tolist()


def test_a_prompt_is_read_once_for_all_samplers():
    model = Watched()
    lab.sweep(model, ["a" * 100, "b" * 100], max_tokens=1)
    assert model.tokens_read == 2 * (99 + 5 * 4)


def test_a_bad_prompt_is_named_by_its_own_index():
    with pytest.raises(InputError, match="prompt 1:"):
        lab.sweep(Parrot(), ["a", [99]])
