"""A model's reasoning is kept apart from its answer, and what limits the answer waits for it."""

import pytest

from cuaderno import Constraint, InputError, Sampler, for_transformers, generate, generate_many, likeliest, load_model
from tests.helpers import SMOL
from tests.toys import Intent

GREEDY = Sampler(temperature=0)


class Thinker(Intent):
    """Its prompt is one token, which opens the reasoning."""

    def __init__(self, *wanted):
        super().__init__(*wanted)
        self.pieces.append(b"<think>")
        self.vocabulary_size += 1

    def encode(self, text):
        return [self.vocabulary_size - 1]


@pytest.mark.parametrize(
    "limits", [{}, {"constraint": Constraint.json(list[int])}, {"ban": "cat"}, {"stop": "cat"}, {"min_tokens": 1}]
)
@pytest.mark.parametrize("size", [1, 2, 3, 5, 30])
def test_reasoning_is_kept_apart_however_it_is_cut_into_tokens(limits, size):
    reasoned = "A cat. </thin\n</think>\n\n"
    pieces = [reasoned[start : start + size] for start in range(0, len(reasoned), size)]
    (text,) = generate(Thinker(*pieces, "[4", "2]"), "", GREEDY, thinking=True, **limits)
    assert (text.reasoning, text.text, text.finish_reason) == ("A cat. </thin", "[42]", "end")
    assert (text.reasoning_tokens, text.to_dict()["reasoning"]) == (len(pieces), "A cat. </thin")
    assert text.constraint_bits < 0.01


def test_the_constraint_starts_after_the_reasoning():
    model, constraint = Thinker("Hm.", "</think>", "Well, no."), Constraint.json({"enum": [7]})
    ((text,),) = generate_many(model, [""], GREEDY, thinking=True, constraint=constraint)
    assert (text.reasoning, text.value, list(text.field_bits)) == ("Hm.", 7, ["$"])
    assert text.field_bits["$"] > 20


def test_an_answers_own_markers_are_left_out():
    (text,) = generate(Thinker(*"Hm.</think><response>Yes</response>"), "", GREEDY, thinking=True)
    assert (text.reasoning, text.text) == ("Hm.", "Yes")


def test_reasoning_that_is_cut_off_is_no_answer():
    (text,) = generate(Thinker(*"Hm, </think>1"), "", GREEDY, max_tokens=7, constraint=Constraint.json(int))
    assert (text.reasoning, text.text, text.finish_reason) == ("Hm, </t", "", "length")
    with pytest.raises(InputError, match="still reasoning"):
        _ = text.value


def test_what_cannot_think_says_so():
    with pytest.raises(InputError, match="thinking needs"):
        generate(Intent("a"), thinking=True)
    with pytest.raises(InputError, match="end the prompt with </think>"):
        likeliest(Thinker("a"), constraint=Constraint.json())


@pytest.mark.parametrize("switch", ["thinking", "speculate", "chat", "special_tokens"])
def test_a_switch_is_true_or_false(switch):
    with pytest.raises(InputError, match=f"{switch} must be True or False"):
        generate(Intent("a"), **{switch: "no"})


@pytest.mark.full
@pytest.mark.parametrize("engine", ["model", "gguf"])
@pytest.mark.parametrize(
    ("ending", "off", "on"),
    [
        ("{% if enable_thinking is false %}<think></think>{% else %}<think>{% endif %}", "<think></think>", "<think>"),
        ("{% if enable_thinking is false %}<think></think>{% endif %}", "<think></think>", "<think>"),
        ("<think>{{ '\n' }}", "<think>\n\n</think>\n\n", "<think>\n"),
    ],
)
def test_a_template_is_left_closed_or_open(tiny, engine, ending, off, on):
    model = getattr(tiny, engine)("phi3")
    with pytest.raises(InputError, match="leave thinking off"):
        generate(model, "hola", thinking=True)
    model.tokenizer.chat_template += ending
    assert model.decode(model.prompt_tokens("hola", True)).endswith(f"[reply]{off}")
    assert model.decode(model.prompt_tokens("hola", True, thinking=True)).endswith(f"[reply]{on}")


@pytest.mark.full
def test_a_real_model_in_the_library_the_adapter_and_the_chat(cuaderno, monkeypatch):
    import torch

    model = load_model(SMOL, backend="transformers", device="cpu")
    model.tokenizer.chat_template += "<think>"
    # This model never learned to think, so a bias leads it through a reasoning of one word.
    path = model.prompt_tokens("7 times 6?", True, thinking=True)
    reasoned = [token for text in (" Easy", "</", "think", ">") for token in model.encode(text)]
    biases = {tuple(reasoned[: length + 1]): 30.0 * (length + 1) for length in range(len(reasoned))}
    sampler, constraint = Sampler(temperature=0, logit_bias=biases), Constraint.regex("[0-9]{2}")

    (text,) = generate(model, "7 times 6?", sampler, constraint=constraint, thinking=True)
    assert (text.reasoning, len(text.value)) == ("Easy", 2)

    adapter = for_transformers(model.network, sampler, constraint=constraint)
    written = model.network.generate(torch.tensor([path]), **adapter, max_new_tokens=12)
    assert written[0, len(path) :].tolist() == [step.token for step in text.steps]

    monkeypatch.setattr("cuaderno.cli.flags.model_source.ModelSource.open", lambda _: model)
    flags = [word for ids, bias in biases.items() for word in ("--logit-bias", f"{'+'.join(map(str, ids))}={bias}")]
    result = cuaderno("chat", "--thinking", "-T", 0, "--max-tokens", 5, *flags, input="7 times 6?\n")
    assert "Easy\n\n" in result.stderr
    assert "think" not in result.output
