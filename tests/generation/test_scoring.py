import math

import numpy as np
import pytest
from pytest import approx

from cuaderno import NGramModel, Sampler, generate, score
from tests.helpers import Script

TEXTS = ["El gato come pan.", "El perro come carne.", "El gato duerme."]
GREEDY = Sampler(temperature=0)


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


def test_a_text_longer_than_the_context_is_scored_in_windows():
    model, seen = Script("a", "b"), []
    model.context_length, model.encode = 4, lambda text: [1] * len(text)
    model.predict = lambda tokens: seen.append(len(tokens)) or np.zeros(3)
    scored = score(model, "a" * 11)
    assert (len(scored.steps), scored.perplexity, scored.windowed, max(seen)) == (10, approx(3), True, 4)
    with pytest.raises(ValueError, match=r"has 9 tokens .* holds 4"):
        generate(model, "a" * 9)


@pytest.mark.parametrize("context_length", [1, 2, 3, 4, 5, 50])
def test_each_token_is_predicted_once_from_the_tokens_just_before_it(context_length):
    model = Script(*"abcdefghijklmnopqrst")
    model.context_length, model.encode = context_length, lambda text: list(range(20))
    model.predict = lambda tokens: np.where(np.arange(21) == tokens[-1] + 1, 0.0, -np.inf)
    assert [step.surprise for step in score(model, "").steps] == [0] * 19


def test_a_tiny_probability_keeps_a_finite_surprise():
    model = Script("a")
    model.encode, model.predict = lambda text: [0, 1], lambda tokens: [0.0, -2000.0]
    assert score(model, "a").steps[0].surprise == approx(2000 / math.log(2))
