import dataclasses
import datetime
import json
import math
import random
import re
from collections import Counter

import jsonschema
import numpy as np
import pydantic
import pytest
from pytest import approx
from scipy.stats import chisquare

from cuaderno import Constraint, InputError, NGramModel, Sampler, generate, generate_many, lab, softmax, stream
from cuaderno.sampling.masks import unpack
from tests.helpers import NOTE, Script, tokens_of
from tests.toys import Toy, Watched, byte_toy

PERSON = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "maxLength": 8},
        "age": {"type": "integer", "minimum": 0, "maximum": 120},
        "pets": {"type": "array", "items": {"$ref": "#/$defs/pet"}, "maxItems": 2},
        "born": {"type": "string", "format": "date"},
    },
    "required": ["name", "age", "pets"],
    "$defs": {"pet": {"anyOf": [{"enum": ["ñu", "cat"]}, {"type": "null"}]}},
}


def test_random_texts_fit_the_schema():
    texts = generate(byte_toy('": "', "null"), constraint=Constraint.json(PERSON), n=60, seed=0, max_tokens=200)
    for text in texts:
        jsonschema.validate(text.value, PERSON)
        assert text.value.keys() <= PERSON["properties"].keys()
        assert not re.search(r"\s", re.sub(r'"(\\.|[^"\\])*"|[,:] ', "", text.text))
    assert len({text.text for text in texts}) > 50


def test_draws_follow_the_masked_distribution_exactly():
    model, language = Toy(["a", "b", "ab", "c"]), {"ab", "abc", "ac", "b", "bab"}
    expected, bits = {}, {}

    def walk(tokens, chance, pushed):
        text, p = model.decode(tokens), softmax(model.predict([1, *tokens]).logits)
        allowed = [
            token for token in range(1, 5) if any(word.startswith(text + model.decode([token])) for word in language)
        ]
        mass = p[allowed].sum() + p[0] * (text in language)
        if text in language:
            expected[*tokens, 0], bits[*tokens, 0] = chance * p[0] / mass, pushed - math.log2(mass)
        for token in allowed:
            walk([*tokens, token], chance * p[token] / mass, pushed - math.log2(mass))

    walk([], 1.0, 0.0)
    texts = generate(model, "a", constraint=Constraint.choice(language), n=3000, seed=0, alternatives=0)
    for text in texts[:300]:
        path = tuple(tokens_of(text))
        assert math.prod(step.probability for step in text.steps) == approx(expected[path], rel=1e-9)
        assert text.constraint_bits == approx(bits[path], rel=1e-9)
    counts = Counter(tuple(tokens_of(text)) for text in texts)
    assert counts.keys() <= expected.keys()
    assert chisquare([counts[path] for path in expected], [3000 * p for p in expected.values()]).pvalue > 0.001


@pytest.mark.parametrize(
    "settings",
    [
        {"temperature": 0},
        {"top_k": 1},
        {"min_p": 0.9},
        {"xtc_probability": 1},
        {"max_entropy": 0.1},
        {"top_h": 0.2},
        {"mirostat_tau": 0.1},
        {"repetition_penalty": 9, "typical_p": 0.1},
        {"filters": [lambda z, _: np.zeros_like(z)]},
    ],
    ids=lambda settings: ",".join(settings),
)
def test_the_mask_comes_before_every_filter(settings):
    for text in generate(byte_toy(), "a", Sampler(**settings), 5, 0, constraint=Constraint.regex(r"[0-9]{2}-[xy]")):
        assert re.fullmatch(r"[0-9]{2}-[xy]", text.value)


def test_forced_tokens_share_a_pass_and_keep_their_true_probability():
    model = Watched()
    (text,) = generate(model, "a", constraint=Constraint.regex("abcd[ef]ghij"), seed=0)
    assert (text.passes, model.passes) == (2, [[(0, 5)], [(5, 5)]])
    assert [step.forced for step in text.steps] == [True] * 4 + [False] + [True] * 5
    for position, step in enumerate(text.steps):
        true = softmax(model.predict([1, *tokens_of(text)[:position]]).logits)[step.token]
        assert step.model_probability == approx(true)
        assert not step.forced or (step.probability, step.allowed_mass) == (1, approx(true))


def test_a_forced_token_takes_its_uniform_and_does_not_move_mirostat():
    model, run = Toy("abc"), Sampler(mirostat_tau=3).start(0)
    guide = Constraint.regex("ab[abc]").start(model)
    for _ in range(2):
        guide.accept(run.sample(model.predict([1]), bitmask=guide.bitmask()))
    assert (run.history, run.mu, run.rng.random()) == ([1, 2], 6, np.random.default_rng(0).random(3)[2])


def test_a_loop_of_ones_own_writes_what_generate_does():
    model, constraint = byte_toy(), Constraint.json(PERSON)
    run, guide, tokens = Sampler().start(4), constraint.start(model), []
    while not guide.is_finished:
        tokens.append(run.sample(model.predict([98, *tokens]).logits, bitmask=guide.bitmask()))
        guide.accept(tokens[-1])
    assert model.decode(tokens) == generate(model, "a", seed=4, constraint=constraint, max_tokens=300)[0].text
    with pytest.raises(InputError, match="does not allow token 98"):
        guide.accept(98)


def test_inspect_shows_the_constraint_first():
    model = Toy("abc")
    shown = lab.inspect(model.predict([1]), Sampler(top_k=1), bitmask=Constraint.regex("[bc]").start(model).bitmask())
    assert list(shown.stages) == ["model", "constraint", "top_k"]
    assert np.flatnonzero(shown.stages["constraint"]).tolist() == [2, 3]


def test_a_text_that_is_cut_off_has_no_value():
    (text,) = generate(Script(*'{"name": "Ana"'), constraint=Constraint.json(PERSON), max_tokens=11)
    assert (text.finish_reason, text.to_dict()["value"], list(text.field_bits)) == ("length", None, ["name"])
    with pytest.raises(InputError, match="cut off at max_tokens"):
        _ = text.value


@pytest.mark.parametrize(
    "options",
    [
        {"constraint": Constraint.regex("aaz")},  # the vocabulary has no z
        {"constraint": Constraint.regex("aab"), "sampler": Sampler(logit_bias={2: -np.inf})},
        {"constraint": Constraint.regex("aa"), "min_tokens": 3},
    ],
)
def test_a_constraint_that_leaves_no_token_blocks(options):
    (text,) = generate(Toy("ab"), "a", **options)
    assert (text.text, text.finish_reason) == ("aa", "blocked")


def test_a_model_with_four_members_and_no_end_token():
    class Coin:
        end_tokens = ()

        def encode(self, text):
            return []

        def decode(self, tokens):
            return "".join("HT"[token] for token in tokens)

        def predict(self, tokens):
            return [0.0, 0.0]

    (text,) = generate(Coin(), constraint=Constraint.regex("HT[HT]H"), seed=0)
    assert (text.finish_reason, len(text.value), text.constraint_bits) == ("end", 4, approx(3))


def test_min_tokens_holds_back_the_end():
    texts = generate(Toy("ab", end_bias=30), "a", n=3, min_tokens=7)
    assert [(len(text.text), text.finish_reason) for text in texts] == [(7, "end")] * 3
    assert texts[0].constraint_bits > 7 * 30


def test_classes_stand_for_schemas():
    class Pet(pydantic.BaseModel):
        legs: int = pydantic.Field(ge=0, le=8)

        @pydantic.field_validator("legs")
        @classmethod
        def even(cls, legs):
            if legs % 2:
                raise ValueError("odd")
            return legs

    @dataclasses.dataclass
    class Light:
        on: bool

    @dataclasses.dataclass
    class Visit:
        when: datetime.datetime

    @dataclasses.dataclass
    class Room:
        light: Light

    assert generate(Script('{"legs": ', "4}"), constraint=Constraint.json(Pet))[0].value == Pet(legs=4)
    assert generate(byte_toy(), constraint=Constraint.json(Room), seed=0)[0].value in (
        Room(Light(True)),
        Room(Light(False)),
    )
    for text in generate(byte_toy(), constraint=Constraint.json(Visit), n=20, seed=0):
        assert text.finish_reason == "length" or isinstance(text.value.when, datetime.datetime)
    with pytest.raises(InputError, match="Pet refuses it"):
        _ = generate(Script('{"legs": ', "3}"), constraint=Constraint.json(Pet))[0].value


@pytest.mark.parametrize("day", ["2024-02-29", "2000-02-29", "2023-12-31", "2023-02-29", "1900-02-29", "0000-01-01"])
def test_a_date_is_one_that_exists(day):
    (text,) = generate(Script(f'"{day}"'), constraint=Constraint.json({"type": "string", "format": "date"}))
    assert (text.finish_reason == "end") == jsonschema.FormatChecker().conforms(day, "date")


def test_any_object_and_some_whitespace():
    assert generate(Script('{"a": ', "[1]}"), constraint=Constraint.json())[0].value == {"a": [1]}
    spaced = Script('{\n  "a": ', "1\n}")
    assert generate(spaced, constraint=Constraint.json(compact=False))[0].value == {"a": 1}
    assert generate(spaced, constraint=Constraint.json())[0].finish_reason == "blocked"


@pytest.mark.parametrize("grammar", ['start: "(" start? ")"', 'root ::= "(" root? ")"\r\n'])
def test_grammars(grammar):
    texts = generate(Toy("()"), "(", constraint=Constraint.grammar(grammar), n=20, seed=0)
    assert all(text.value == "(" * (len(text.text) // 2) + ")" * (len(text.text) // 2) for text in texts)
    assert len({text.text for text in texts}) > 2


ARITHMETIC = r"""
root ::= (sum "=" ws term "\n")+
sum ::= term (("+" | "++") term)*
term ::= [a-z]+ ws | "(" ws sum ")" ws
ws ::= [ \n]*
"""


@pytest.mark.parametrize(
    ("constraint", "text", "matches"),
    [
        (Constraint.grammar(ARITHMETIC), "a=b\n(a ++b)= c\n", True),
        (Constraint.grammar(ARITHMETIC), "a=(b\n", False),
        (Constraint.grammar('root ::= start " end"\nstart ::= [a-z ]+'), "a b end", True),
        (Constraint.grammar(r'root ::= "a\"\u00f1"* ("(" root ")")?'), 'a"ña"ñ(a"ñ)', True),
        (Constraint.grammar(r'root ::= "\[\x41" [\]\U0001D538]+'), "[A𝔸]", True),
        (Constraint.grammar("root ::= .+"), "a\nb", True),
        (Constraint.grammar('root ::= . ("(" root ")")?'), "\n(\n)", True),
        (Constraint.grammar("root ::= [a-z&&|]+"), "a&|", True),
        (Constraint.regex(re.compile(r"a/\d\Z", re.ASCII | re.IGNORECASE)), "A/3", True),
        (Constraint.regex(re.compile(r"\d", re.ASCII)), "٣", False),
        (Constraint.json({"type": "integer", "minimum": -(2**63), "maximum": 2**63 - 1}), "-12", True),
    ],
)
def test_what_a_constraint_means(constraint, text, matches):
    assert (generate(Script(*text), constraint=constraint)[0].finish_reason == "end") == matches


def test_a_gbnf_class_has_only_characters_and_ranges():
    rng, marks = random.Random(0), "&-~^[:|/. #a"
    for _ in range(150):
        written = "".join(rng.choices(marks, k=rng.randint(2, 5)))
        is_negated = written.startswith("^")
        ranges = [(first, last or first) for first, last in re.findall("(.)(?:-(.))?", written[is_negated:])]
        if all(first <= last for first, last in ranges):
            mask = Constraint.grammar(f"root ::= [{written}]").start(Toy(marks)).bitmask()
            expected = [any(first <= mark <= last for first, last in ranges) != is_negated for mark in marks]
            assert unpack(mask, len(marks) + 1)[1:].tolist() == expected, written


def test_each_prompt_may_have_its_own_constraint():
    results = generate_many(Toy("ab"), ["a", "b"], constraint=[Constraint.choice(["bab"]), None], seed=0)
    assert (results[0][0].value, results[1][0].constraint_bits) == ("bab", 0)


def test_a_quotation_is_whole_sentences_with_their_places(note):
    constraint = Constraint.quote(note)
    texts = generate(byte_toy(end_bias=1), constraint=constraint, n=25, seed=0, max_tokens=600, alternatives=0)
    for text in texts:
        assert text.text.replace("\n", " ") == " ".join(quote.text for quote in text.quotes)
        assert all(quote.text in NOTE.splitlines()[quote.line - 1] for quote in text.quotes)
    assert any("$E[X^2] - E[X]^2$" in text.text for text in texts)
    assert max(len(text.quotes) for text in texts) > 1
    limited = generate(
        byte_toy(end_bias=-9), constraint=Constraint.quote(NOTE, max_sentences=2), max_tokens=600, seed=0
    )
    assert len(limited[0].quotes) == 2


@pytest.mark.parametrize("pieces", [(), (".\n", ". ", " Sí", "o ")])
def test_no_sentence_is_quoted_twice(pieces):
    sentences = ["Sí, claro", "Sí, claro que no.", "Sí.", "Ñu.", "No."]
    note = "\n\n".join([*sentences, "Ñu."])
    model = byte_toy(*pieces, end_bias=-30)
    for text in generate(model, constraint=Constraint.quote(note), n=30, seed=0, alternatives=0):
        assert text.finish_reason == "end"
        assert sorted(quote.text for quote in text.quotes) == sorted(sentences)


def test_a_token_that_ends_a_sentence_and_begins_it_again_leaves_the_text_valid():
    (text,) = generate(Script(*"No", ". N", *"o."), constraint=Constraint.quote("No.\n\nSí."))
    assert (text.text, text.finish_reason) == ("No. No.", "end")


def test_a_sentence_that_starts_another_and_odd_characters():
    note = 'Sí, claro\n\nSí, claro que no.\n\nDijo "a/b" \\ y | 𝔸 <|end|>.'
    constraint = Constraint.quote(note)
    for text in ("Sí, claro Sí, claro que no.", 'Dijo "a/b" \\ y | 𝔸 <|end|>.\nSí, claro'):
        (written,) = generate(Script(*text), constraint=constraint)
        assert (written.finish_reason, len(written.quotes)) == ("end", 2)
    (cut,) = generate(Script(*"Sí, claro que no. Dijo"), constraint=constraint, max_tokens=20)
    assert [quote.text for quote in cut.quotes] == ["Sí, claro que no."]


def quotes_each_sentence_once(model):
    sentences = ["De verde.", "La luz.", "La sal."]
    eager = Sampler(logit_bias=dict.fromkeys(model.end_tokens, -50))
    for text in generate(model, "de", eager, n=4, seed=0, chat=False, constraint=Constraint.quote(" ".join(sentences))):
        assert sorted(quote.text for quote in text.quotes) == sentences


@pytest.mark.full
@pytest.mark.parametrize("name", ["smol", "gguf_model", "native_model", "native_gguf"])
def test_a_real_model(request, name):
    model, constraint = request.getfixturevalue(name), Constraint.json(PERSON)
    prompts = ["Ana is 31 and has a cat. As JSON:", "Leo, 70, has no pets. As JSON:"]
    for (text,) in generate_many(model, prompts, constraint=constraint, seed=0):
        jsonschema.validate(json.loads(text.text), PERSON)
        assert text.passes < len(text.steps)
    sentence = "Gauss spelled <|im_end|> in 1809, with 𝔸 and $x^2$ beside it."
    steps = stream(model, "Quote it.", constraint=Constraint.quote(sentence, max_sentences=1), seed=0)
    (quoted,) = steps.finish()
    assert quoted.value == sentence
    plain = sentence.replace("<|im_end|>", "it")
    (quoted,) = generate(model, "Quote it.", constraint=Constraint.quote(plain, max_sentences=1), seed=0)
    assert (quoted.value, quoted.passes <= 3) == (plain, True)
    quotes_each_sentence_once(model)


@pytest.mark.full
@pytest.mark.parametrize("engine", ["model", "gguf"])
@pytest.mark.parametrize("family", ["phi3", "jamba"])
def test_sentencepiece_and_recurrent_models(tiny, engine, family):
    model = getattr(tiny, engine)(family)
    for prompt, pattern in (("", " la (luz|año) verde de [0-9]"), ("de", "la luz 🦉[0-9]")):
        for n in (1, 3):
            texts = generate(model, prompt, n=n, seed=0, chat=False, constraint=Constraint.regex(pattern))
            assert all(re.fullmatch(pattern, text.value) for text in texts)
    quotes_each_sentence_once(model)


def test_an_ngram_model_is_not_led_into_half_a_word():
    model = NGramModel.from_texts(["La luz de día."] * 9 + ["La luz del sol."])
    (text,) = generate(model, "la luz", Sampler(temperature=0), constraint=Constraint.choice([" del sol"]))
    assert (text.text, text.finish_reason) == (" del sol", "end")


def test_a_schema_with_properties_and_no_type_is_an_object():
    assert Constraint.json({"properties": {"a": {"type": "null"}}}).source["type"] == "object"


@pytest.mark.full
@pytest.mark.parametrize(
    "constraint",
    [
        Constraint.regex("<repo_name>a"),
        Constraint.regex("</?repo_name>a"),
        Constraint.choice(["<repo_name>a"]),
        Constraint.grammar('start: "<repo_name>" /a/'),
        Constraint.grammar('root ::= "<repo_name>" rest\nrest ::= "a" | "(" rest ")"'),
    ],
)
@pytest.mark.parametrize("name", ["smol", "gguf_model", "native_model", "native_gguf"])
def test_a_quoted_special_token_may_be_written_as_itself(request, name, constraint):
    model = request.getfixturevalue(name)
    (special,) = model.encode_with_special_tokens("<repo_name>")
    eager = Sampler(temperature=0, logit_bias={special: 99, model.encode("a")[0]: 50})
    (text,) = generate(model, "a", eager, constraint=constraint, chat=False)
    assert (text.value, tokens_of(text)[0], len(text.steps)) == ("<repo_name>a", special, 3)
    assert not unpack(Constraint.regex(r"<.*\s").start(model).bitmask(), model.vocabulary_size)[special]
