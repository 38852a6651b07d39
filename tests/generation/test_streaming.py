import numpy as np
import pytest

from cuaderno import NGramModel, Sampler, generate, stream
from cuaderno.generation import Stream
from cuaderno.generation.sequence import Sequence
from tests.helpers import Script

TEXTS = ["El gato come pan.", "El perro come carne.", "El gato duerme."]
GREEDY = Sampler(temperature=0)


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


@pytest.mark.parametrize(
    "arguments",
    [
        {"n": 0},
        {"max_tokens": 0},
        {"stop": [""]},
        {"rng": -1},
        {"chat": True},
        {"system": "x"},
        {"stop": 5},
        {"alternatives": -1},
    ],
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


def test_a_custom_models_masked_logits_are_never_drawn():
    model = Script("a", "b")
    model.predict = lambda tokens: np.ma.array([0.0, 9.0, 0.0], mask=[True, True, False])
    assert generate(model, max_tokens=3)[0].text == "bbb"


def test_completed_texts_come_in_order_and_are_let_go():
    model = NGramModel.from_notes()
    steps, completed = stream(model, n=300, rng=3, max_tokens=3), []
    for generation in steps.completed():
        completed.append(generation)
        assert sum(bool(held.steps) for held in steps.generations) <= 3 * 32
    assert (completed, steps.generations) == (generate(model, n=300, rng=3, max_tokens=3), [])


def test_sequences_need_not_share_a_prompt_or_a_length():
    model = NGramModel.from_notes()
    requests = [("la", 3), ("la energía de", 9), ("la", 5), ("", 2)]
    sequences = [
        Sequence(model, model.encode(prompt), Sampler().start(index), length, index=index)
        for index, (prompt, length) in enumerate(requests)
    ]
    alone = [
        generate(model, prompt, rng=index, max_tokens=length)[0] for index, (prompt, length) in enumerate(requests)
    ]
    assert Stream(model, sequences, len(sequences)).finish() == alone


def test_the_last_step_comes_with_its_finish_reason():
    steps = stream(Script("a", "b", "c"), max_tokens=2)
    assert [steps.generations[0].finish_reason for _ in steps] == [None, "length"]


def test_a_seed_sequence_gives_the_same_texts_again():
    model, seed = NGramModel.from_notes(), np.random.SeedSequence(1)
    assert generate(model, n=3, rng=seed) == generate(model, n=3, rng=seed)
    with pytest.raises(ValueError, match="RandomState"):
        generate(model, n=2, rng=np.random.RandomState(1))


def test_a_stream_that_is_closed_frees_its_cache():
    model = NGramModel.from_notes()
    cache = model.new_cache()
    model.new_cache = lambda sequences: cache
    steps = stream(model, sampler=GREEDY, n=3)
    next(steps)
    assert len(cache.sequences()) == 3
    steps.close()
    assert cache.sequences() == {}
