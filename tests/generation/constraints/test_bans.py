import re

import pytest
from pytest import approx

from cuaderno import Constraint, InputError, NGramModel, Sampler, generate, softmax
from cuaderno.models import Prediction
from tests.helpers import Script
from tests.toys import Toy

PIECES = [
    "a",
    "b",
    "A",
    "B",
    " ",
    "ab",
    " ab",
    "b ",
    "b.",
    ".A",
    "aba",
    "_",
    "ñ",
    "Ñ",
    b"\xc3",
    b"\xb1",
    b"\x91",
    " a b ",
]


def has(phrase, text):
    return re.search(rf"(?<![^\W_]){re.escape(phrase)}(?![^\W_])", text, re.IGNORECASE)


@pytest.mark.parametrize("ban", [["ab"], ["a b", "B"], ["Ñ", "añ"], [".a"]])
def test_no_spelling_gets_round_a_ban(ban):
    options = {"n": 150, "seed": 0, "max_tokens": 12, "alternatives": 0}
    assert all(any(has(phrase, text.text) for text in generate(Toy(PIECES), "a", **options)) for phrase in ban)
    texts = [text.text for text in generate(Toy(PIECES), "a", ban=ban, **options)]
    assert not [text for text in texts for phrase in ban if has(phrase, text)]
    assert any(ban[0].lower() in text.lower() for text in texts)  # inside a longer word


@pytest.mark.parametrize("stop", ["b", "A ab", "ñ", "ba b"])
def test_a_stop_string_cuts_no_word_down_to_a_banned_one(stop):
    ban = ["a", "ab"]
    texts = generate(Toy(PIECES), "a", n=200, seed=0, max_tokens=12, alternatives=0, ban=ban, stop=stop)
    assert not [text.text for text in texts for phrase in ban if has(phrase, text.text)]


@pytest.mark.parametrize("pieces", [["abc ab"], ["abc", " ab"], list("abc ab")])
def test_a_stop_string_that_would_leave_a_banned_word_is_not_finished(pieces):
    (text,) = generate(Script(*pieces), ban="ab", stop="c ab")
    assert text.finish_reason == "blocked"
    assert not has("ab", text.text)


def test_a_ban_counts_in_the_allowed_mass():
    model = Toy([" cat", " cats", " dog", " CAT."])
    (text,) = generate(model, [1], ban="cat", max_tokens=2, seed=0)
    assert text.steps[0].allowed_mass == approx(softmax(model.predict([1]).logits)[[0, 2, 3]].sum())


@pytest.mark.parametrize(
    ("pieces", "reason"),
    [
        ([" cat", "alyst"], "end"),
        ([" bob", "cat"], "end"),
        ([" cat", "ñ".encode()[:1], "ñ".encode()[1:]], "end"),
        ([" cat"], "blocked"),
        ([" c", "At", "…".encode()[:2], "…".encode()[2:]], "blocked"),
        (["我", "的猫", "很"], "blocked"),
    ],
)
def test_whole_words(pieces, reason):
    model = Toy(pieces)  # for its tokens' bytes
    model.predict = lambda tokens: Prediction(Script(*pieces).predict(tokens))
    assert generate(model, [0], ban=["cat", "猫"])[0].finish_reason == reason


@pytest.mark.parametrize(
    ("phrase", "text", "in_json"),
    [
        ("don't", "I don’t.", False),
        ("rich tapestry", "a rich\n \xa0tapestry.", False),
        ("café", "un cafe\u0301.", False),
        ("theta", r"$\theta$", False),
        (r"\theta", r"$\theta$", False),
        ("cat", r'"one\ncat"', True),
        ("cat", r'"one\u0001cat"', True),
        ('say "hi"', r'"I say \"hi\" now"', True),
    ],
)
def test_what_a_reader_takes_for_the_same_words(phrase, text, in_json):
    constraint = Constraint.json({"type": "string"}) if in_json else None
    for size in range(1, len(text) + 1):
        script = Script(*(text[start : start + size] for start in range(0, len(text), size)))
        assert generate(script, constraint=constraint, ban="other")[0].finish_reason == "end"
        assert generate(script, constraint=constraint, ban=phrase)[0].finish_reason == "blocked", size


def test_banned_choices_are_left_out_and_a_forced_word_is_never_written():
    model, cities = Toy(["Par", "is", "Lyon"]), Constraint.choice(["Paris", "Lyon"])
    assert {text.value for text in generate(model, [1], n=9, seed=0, constraint=cities, ban="paris")} == {"Lyon"}
    (text,) = generate(model, [1], constraint=Constraint.choice(["Paris"]), ban="paris")
    assert (text.text, text.finish_reason) == ("Par", "blocked")


def test_a_ban_and_a_constraint_together():
    texts = generate(Toy(["a", "b", "c"]), "a", n=30, seed=0, constraint=Constraint.regex("[ab]c?"), ban=["A", "bc"])
    assert {text.value for text in texts if text.finish_reason == "end"} == {"ac", "b"}


def test_a_ban_on_the_ngram_model():
    model = NGramModel.from_texts(["El gato come.", "El perro come."])
    assert {text.text for text in generate(model, n=20, seed=0, ban=["Gato"])} == {"el perro come"}


@pytest.mark.parametrize("ban", [[""], [" "], [12], 3])
def test_bad_bans(ban):
    with pytest.raises(InputError, match="words or phrases"):
        generate(Toy("a"), "a", ban=ban)


@pytest.mark.full
@pytest.mark.parametrize("name", ["smol", "gguf_model", "native_model", "native_gguf"])
def test_a_real_model(request, name):
    model, question = request.getfixturevalue(name), "What is the capital of France?"
    (text,) = generate(model, question, Sampler(temperature=0), ban=["PARIS"], max_tokens=16)
    assert "paris" not in text.text.lower()
    assert min(step.allowed_mass for step in text.steps) < 0.3
