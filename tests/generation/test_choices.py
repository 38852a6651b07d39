"""`score` with a prompt, `choose` and `likeliest`, against probabilities worked out one token at a time."""

import itertools
import math
import re

import pytest
from pytest import approx

from cuaderno import Constraint, InputError, NGramModel, Notice, Sampler, choose, generate, likeliest, score, softmax
from tests.helpers import tokens_of
from tests.toys import Toy, Watched


def probability(model, prompt, tokens):
    context = model.encode(prompt)
    return math.prod(softmax(model.predict(context + tokens[:n]).logits)[token] for n, token in enumerate(tokens))


def test_score_with_a_prompt_covers_the_text_alone():
    model = Toy("abc")
    result = score(model, "cab", prompt="ba")
    assert ([step.text for step in result.steps], result.context) == (list("cab"), "ba")
    assert math.exp(result.log_probability) == approx(probability(model, "ba", [3, 1, 2]))
    long = "abc" * 100
    assert score(model, long, "ba").steps == score(model, "ba" + long).steps[1:]


def test_choose_scores_each_option_with_its_end():
    model, options = Toy("abc"), ["a", "ab", "abc", "c"]
    expected = {option: probability(model, "b", [*model.encode(option), 0]) for option in options}
    choice = choose(model, "b", options)
    assert choice.mass == approx(sum(expected.values()))
    assert choice.probabilities == approx({option: p / choice.mass for option, p in expected.items()})
    assert choice.best == max(expected, key=expected.get)
    assert choice.entropy == approx(-sum(p * math.log2(p) for p in choice.probabilities.values()))
    assert choose(model, "b", ["a"], end="c").mass == approx(probability(model, "b", [1, 3]))


def test_a_prompts_last_spaces_go_with_what_follows():
    model = Toy("ab \n")
    assert choose(model, "a  ", ["b"]).mass == approx(choose(model, "a", ["  b"]).mass)
    assert score(model, "b", "a ") == score(model, " b", "a")
    assert score(model, "b", "a\n").context == "a\n"


def test_choose_reads_the_prompt_once_for_any_number_of_options():
    model = Watched()
    options = ["".join(letters) for letters in itertools.product("abcde", repeat=3)]
    choice = choose(model, "abc" * 100, options)
    assert model.tokens_read == 300 + 3 * 125
    assert choice.log_probabilities["dab"] == approx(math.log(probability(model, "abc" * 100, [4, 1, 2, 0])))
    assert model.cache.sequences() == {}


def test_choose_on_notes():
    model = NGramModel.from_texts(["El gato come pan.", "El gato come pan.", "El gato come carne."])
    assert choose(model, "el gato come", ["pan", "carne.", "el"]).probabilities == approx(
        {"pan": 2 / 3, "carne.": 1 / 3, "el": 0}
    )
    with pytest.raises(InputError, match="alike"):
        choose(model, "el gato come", ["pan", "Pan"])
    with pytest.raises(InputError, match="every option impossible"):
        choose(model, "el gato come", ["gato"])


@pytest.mark.parametrize("options", [[], "ab", ["a", ""], [1]])
def test_bad_options(options):
    with pytest.raises(InputError, match="options must be a list"):
        choose(Toy("ab"), "a", options)


@pytest.mark.parametrize("constraint", [None, Constraint.regex("[ab]+cab?")])
def test_a_wide_beam_finds_the_likeliest_texts(constraint):
    model = Toy("abc", end_bias=1)
    texts = {}
    for length in range(5):
        for letters in itertools.product("abc", repeat=length):
            texts["".join(letters)] = probability(model, "a", [*model.encode("".join(letters)), 0])
    if constraint:
        texts = {text: p for text, p in texts.items() if re.fullmatch("[ab]+cab?", text)}
    found = likeliest(model, "a", 4, constraint, max_tokens=5, beams=100)
    found = [text for text in found if text.finish_reason == "end"]
    assert len(found) >= 3
    assert [text.text for text in found] == sorted(texts, key=texts.get, reverse=True)[: len(found)]
    assert [math.exp(text.log_probability) for text in found] == approx([texts[text.text] for text in found])


def test_two_spellings_are_one_text():
    found = likeliest(Toy(["a", "b", "ab"]), "a", 5, Constraint.choice(["ab", "b"]))
    assert sorted(text.value for text in found) == ["ab", "b"]


@pytest.mark.full
@pytest.mark.parametrize("name", ["smol", "gguf_model", "native_model", "native_gguf"])
def test_a_real_model(request, name):
    model, question = request.getfixturevalue(name), "What is the capital of France?"
    answers = ["The capital of France is Rome.", "The capital of France is Paris."]
    assert choose(model, question, answers).best == answers[1]
    (greedy,) = generate(model, question, Sampler(temperature=0), max_tokens=6)
    assert score(model, greedy.text, question).log_probability == approx(greedy.log_probability, abs=0.1)
    best, second = likeliest(model, question, 2, max_tokens=6)
    assert tokens_of(best) == tokens_of(greedy)
    assert best.log_probability > second.log_probability
    assert [text.value for text in likeliest(model, question, 3, Constraint.choice(answers))] == answers[::-1]
    with pytest.warns(Notice, match="' Paris'"):
        choose(model, "The capital is", ["Paris"], chat=False)
    spaced = choose(model, "The capital of France is ", ["London", "Paris"], chat=False, end="")
    assert spaced.probabilities["Paris"] > 0.9


@pytest.mark.full
@pytest.mark.parametrize("engine", ["model", "gguf"])
def test_sentencepiece_adds_no_space_to_a_scored_text(tiny, engine):
    model = getattr(tiny, engine)("phi3")
    for text in ("la luz", " la luz"):
        assert "".join(step.text for step in score(model, text, "de", chat=False).steps) == text
