import numpy as np
import pytest
from pytest import approx

from cuaderno import NGramModel, Notice, Sampler, generate

TEXTS = ["El gato come pan.", "El perro come carne.", "El gato duerme."]
GREEDY = Sampler(temperature=0)


def followers(model, prompt):
    logits, ids = model.predict(model.encode(prompt))
    return [(model.piece(token), approx(p)) for token, p in zip(ids, np.exp(logits), strict=True)]


def test_followers_come_in_the_order_first_seen_with_their_frequencies():
    model = NGramModel.from_texts(["z b", "a z a", "z a"])
    assert followers(model, "z") == [("b", 1 / 3), ("a", 2 / 3)]
    assert followers(model, "") == followers(model, "z a.") == [("z", 2 / 3), ("a", 1 / 3)]


def test_it_backs_off_to_the_longest_context_seen():
    model = NGramModel.from_texts(TEXTS, order=5)
    assert followers(model, "el gato come") == followers(model, "pan gato come") == [("pan", 1)]
    assert followers(model, "pan come") == [("pan", 0.5), ("carne", 0.5)]
    with pytest.warns(Notice, match='"loro"'):
        assert followers(model, "el loro") == followers(NGramModel.from_texts(TEXTS, order=1), "el")


def test_a_formula_is_one_word():
    assert followers(NGramModel.from_texts(["Vale $E[X] + 1. B$ siempre."]), "vale") == [("$E[X] + 1. B$", 1)]


def test_greedy_loops_on_the_samples_and_temperature_matters():
    model = NGramModel.from_notes()
    (text,) = generate(model, sampler=GREEDY, max_tokens=30)
    assert (text.finish_reason, len(set(text.text.split()))) == ("length", 3)
    cold, hot = (generate(model, sampler=Sampler(temperature=t), n=40, rng=0) for t in (0.4, 1.6))
    assert np.mean([t.mean_entropy for t in hot]) > np.mean([t.mean_entropy for t in cold]) + 0.4
