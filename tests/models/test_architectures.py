"""Each family, with random weights, against transformers' own uncached forward pass."""

import numpy as np
import pytest
from pytest import approx

from cuaderno import InputError, generate, lab, load_model, score
from tests.helpers import tokens_of

pytestmark = pytest.mark.full
FAMILIES = """
llama gpt2 opt gpt_neox bloom mpt openai-gpt mixtral mistral gemma2 gemma3_text phi3 mamba mamba2 jamba bamba
falcon_h1 granitemoehybrid nemotron_h lfm2 qwen3_next qwen3_5_text
""".split()
PROMPT = "La luz del año pasado era verde"  # with 12 tokens more, it crosses Phi-3's LongRoPE boundary
# How far a log-probability may be off. llama.cpp keeps its keys and values in float16.
TOLERANCE = {"transformers": 2e-4, "gguf": 1e-2}
CASES = [*((family, "transformers") for family in FAMILIES), ("phi3", "gguf"), ("jamba", "gguf")]


def uncached(network, tokens):
    from tests.tiny_models import uncached_log_probabilities

    return uncached_log_probabilities(network, tokens)


def load(tiny, family, engine):
    return tiny.gguf(family) if engine == "gguf" else tiny.model(family)


def assert_steps_are_the_networks(model, network, prompt, generations, tolerance):
    for generation in generations:
        tokens = model.encode(prompt)
        for step in generation.steps:
            expected = uncached(network, tokens)[-1, step.token]
            assert np.log(step.model_probability) == approx(expected, abs=tolerance), len(tokens)
            tokens.append(step.token)


@pytest.mark.parametrize(("family", "engine"), CASES)
def test_generation(tiny, family, engine):
    model, network = load(tiny, family, engine), tiny.network(family)
    one, three = (generate(model, PROMPT, n=n, rng=0, max_tokens=12, chat=False) for n in (1, 3))
    assert len({generation.text for generation in three}) == 3
    assert tokens_of(one[0]) == tokens_of(three[0])
    assert_steps_are_the_networks(model, network, PROMPT, one + three, TOLERANCE[engine])


@pytest.mark.parametrize(("family", "engine"), CASES)
def test_a_prompt_of_several_chunks(tiny, family, engine):
    model, network = load(tiny, family, engine), tiny.network(family)
    prompt = " ".join([PROMPT] * 33)
    assert 512 < len(model.encode(prompt)) < 598
    generations = generate(model, prompt, rng=0, max_tokens=2, chat=False)
    assert_steps_are_the_networks(model, network, prompt, generations, TOLERANCE[engine])


@pytest.mark.parametrize("repeats", [1, 9])
@pytest.mark.parametrize(("family", "engine"), CASES)
def test_score(tiny, family, engine, repeats):
    model, text = load(tiny, family, engine), " ".join([PROMPT] * repeats)
    tokens = model.encode(text)
    expected = uncached(tiny.network(family), tokens)[np.arange(len(tokens) - 1), tokens[1:]]
    assert np.log([step.probability for step in score(model, text).steps]) == approx(expected, abs=TOLERANCE[engine])


def test_a_longrope_text_does_not_depend_on_how_many_are_written(tiny):
    model = tiny.gguf("phi3", original_max_position_embeddings=600)
    alone, among_many = (generate(model, PROMPT, n=n, rng=0, max_tokens=40, chat=False)[0] for n in (1, 32))
    assert tokens_of(alone) == tokens_of(among_many)


def test_mpts_context_is_known(tiny):
    with pytest.raises(InputError, match="holds 600"):
        generate(tiny.model("mpt"), PROMPT * 50)


@pytest.mark.parametrize("queries", [3, 12])
@pytest.mark.parametrize("family", ["llama", "mistral", "gemma2", "jamba"])
def test_attention_is_the_networks_own(tiny, family, queries):
    import torch

    model = tiny.model(family)
    tokens = model.encode(PROMPT)
    with torch.inference_mode():
        network = tiny.network(family, attn_implementation="eager")
        layers = network(torch.tensor([tokens]), output_attentions=True, use_cache=False).attentions
    expected = torch.cat([layer for layer in layers if layer is not None])[:, :, -queries:]
    assert model.attention(tokens, queries) == approx(expected.numpy(), abs=1e-5)


@pytest.mark.parametrize("family", ["mistral", "gemma2", "gemma3_text"])
def test_no_token_looks_past_a_sliding_window(tiny, family):
    from tests.tiny_models import WINDOW

    weights = lab.attention(tiny.model(family), PROMPT, layer=0).weights
    assert np.count_nonzero(weights, axis=1).tolist() == [min(row + 1, WINDOW) for row in range(len(weights))]


def test_a_model_without_attention_layers_says_so(tiny):
    with pytest.raises(InputError, match="attention weights"):
        lab.attention(tiny.model("mamba"), PROMPT)


def test_a_model_that_sees_later_tokens_is_refused(tmp_path):
    from transformers import XLNetConfig

    XLNetConfig(architectures=["XLNetLMHeadModel"]).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="does not predict the next token"):
        load_model(tmp_path)
