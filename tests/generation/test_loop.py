import math

import numpy as np
import pytest
from pytest import approx

from cuaderno import NGramModel, Notice, Sampler, generate, score, stream
from tests.helpers import Script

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


def test_a_generation_and_its_score_agree():
    model = NGramModel.from_texts(TEXTS)
    (text,) = generate(model, sampler=GREEDY)
    assert (text.text, text.finish_reason, len(text.steps), text.mean_entropy) == ("el gato come pan", "end", 5, 0)
    scored = score(model, text.text)
    assert scored.log_probability == approx(math.log(2 / 3 / 2 / 2))
    assert text.perplexity == approx(scored.perplexity) == approx(6 ** (1 / 5))


def test_an_impossible_token_is_listed():
    scored = score(NGramModel.from_texts(TEXTS), "el gato carne")
    assert (scored.perplexity, scored.impossible) == (math.inf, ["carne"])
    assert scored.perplexity_known == approx(1.5 ** (1 / 3))


def test_sample_i_is_the_same_whatever_n_is():
    model = NGramModel.from_notes()
    many = generate(model, n=40, rng=3)
    assert generate(model, n=3, rng=3) == many[:3]
    assert generate(model, rng=np.random.default_rng(3)) == many[:1]
    assert len({text.text for text in many}) > 30


def test_penalties_see_only_what_was_generated_and_can_block():
    model = NGramModel.from_texts(["a b a b a c"])
    (text,) = generate(model, "a b a", Sampler(temperature=0, no_repeat_ngram=1, logit_bias={4: -np.inf}))
    assert (text.text, text.finish_reason) == (" b a", "blocked")


@pytest.mark.parametrize(
    ("pieces", "stop", "shown", "finish"),
    [
        (["a E", "N", "D b"], "END", ["a ", "", ""], "stop"),
        (["a ", "EN"], "END", ["a ", "EN", ""], "end"),
        (["EN", "EN", "D"], "END", ["EN", "", ""], "stop"),
        (["xab", "c"], ["bc", "abc"], ["x", ""], "stop"),
        ([b"a\xc3", b"\xb1o"], (), ["a", "ño", ""], "end"),
        ([b"\xf0", b"\x9f", b"\xa6", b"\x89"] * 4, (), ["", "", "", "🦉"] * 4 + [""], "end"),
        ([b"a", b"\xc3"], (), ["a", "", ""], "end"),
    ],
)
def test_streaming_shows_no_stop_string_and_no_half_character(pieces, stop, shown, finish):
    assert [step.text for _, step in stream(Script(*pieces), stop=stop)] == shown
    assert generate(Script(*pieces), stop=stop)[0].finish_reason == finish


def test_held_text_appears_when_the_limit_is_reached():
    (text,) = generate(Script("a ", "EN", "D"), stop="END", max_tokens=2)
    assert (text.text, text.finish_reason) == ("a EN", "length")


def test_a_text_longer_than_the_context_is_scored_in_windows():
    model, seen = Script("a", "b"), []
    model.context_length, model.encode = 4, lambda text: [1] * len(text)
    model.predict = lambda tokens: seen.append(len(tokens)) or np.zeros(3)
    scored = score(model, "a" * 11)
    assert (len(scored.steps), scored.perplexity, scored.windowed, max(seen)) == (10, approx(3), True, 4)
    with pytest.raises(ValueError, match=r"has 9 tokens .* holds 4"):
        generate(model, "a" * 9)


@pytest.mark.parametrize(
    "arguments", [{"n": 0}, {"max_tokens": 0}, {"stop": [""]}, {"rng": -1}, {"chat": True}, {"system": "x"}]
)
def test_bad_arguments_fail_before_the_first_token(arguments):
    with pytest.raises(ValueError, match=f"{next(iter(arguments))}|seed"):
        stream(NGramModel.from_texts(TEXTS), **arguments)


def test_a_model_may_reuse_its_buffer():
    model, buffer = Script("a", "b", "c"), np.zeros(4)

    def repeat_the_last(tokens):
        buffer[:] = [-np.inf, *(0 if tokens[-1] in (0, token) else -np.inf for token in (1, 2, 3))]
        return buffer

    model.predict = repeat_the_last
    assert {text.text for text in generate(model, n=19, rng=0, max_tokens=3)} == {"aaa", "bbb", "ccc"}
