"""Real small models, beside their own engines."""

import numpy as np
import pytest
from pytest import approx

from cuaderno import Sampler, generate, lab, load_model, score, stream
from tests.helpers import GPT2, SMOL, tokens_of

pytestmark = pytest.mark.full
GREEDY, PROMPT = Sampler(temperature=0), "The three primary colours are"


def plain(name):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    return AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32), AutoTokenizer.from_pretrained(name)


@pytest.fixture(scope="module")
def llama(gguf_path):
    from llama_cpp import Llama

    return Llama(str(gguf_path), flash_attn=True, verbose=False)


@pytest.fixture(params=["smol", "gguf_model", "native_model", "native_gguf"])
def model(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("name", [SMOL, GPT2, "ibm-granite/granite-4.0-350m"])
def test_greedy_and_score_are_transformers_own(name):
    ours, (theirs, tokenizer) = load_model(name, backend="transformers", device="cpu"), plain(name)
    inputs = tokenizer(PROMPT, return_tensors="pt")
    if ours.has_chat_template:
        turn = [{"role": "user", "content": PROMPT}]
        inputs = tokenizer.apply_chat_template(turn, add_generation_prompt=True, return_tensors="pt")
    expected = theirs.generate(**inputs, do_sample=False, max_new_tokens=10)[0, inputs["input_ids"].shape[1] :]
    (text,) = generate(ours, PROMPT, GREEDY, max_tokens=10)
    assert (tokens_of(text), text.text) == (expected.tolist(), tokenizer.decode(expected, skip_special_tokens=True))
    long = " ".join(f"El año {1900 + 7 * i} llovió." for i in range(18))
    ids = tokenizer(long, return_tensors="pt")["input_ids"]
    assert ids.shape[1] > 128
    assert np.log(score(ours, long).perplexity) == approx(theirs(ids, labels=ids).loss.item(), abs=1e-4)


def test_greedy_is_llama_cpps_own(gguf_model, llama):
    (text,) = generate(gguf_model, PROMPT, GREEDY, max_tokens=24, chat=False)
    assert text.text == llama.create_completion(PROMPT, temperature=0, max_tokens=24)["choices"][0]["text"]
    reply = llama.create_chat_completion([{"role": "user", "content": PROMPT}], temperature=0, max_tokens=12)
    assert generate(gguf_model, PROMPT, GREEDY, max_tokens=12)[0].text == reply["choices"][0]["message"]["content"]


def test_both_engines_score_alike(smol, gguf_model):
    text = " ".join(f"Line {i} of the list is about the sea." for i in range(20))
    assert score(gguf_model, text).perplexity == approx(score(smol, text).perplexity, rel=0.05)


def test_a_seed_repeats_while_texts_end_at_different_times(model):
    request = {"n": 4, "rng": 1, "max_tokens": 12, "chat": False, "stop": [",", " the"]}
    texts = generate(model, PROMPT, **request)
    assert len({len(text.steps) for text in texts}) > 1
    assert texts == generate(model, PROMPT, **request)


def test_a_quantised_models_logits_are_llama_cpps_own(gguf_model, llama):
    """Both read the prompt in one pass and then a token at a time, so not even the last digit may differ."""
    (text,) = generate(gguf_model, PROMPT, rng=1, max_tokens=12, chat=False)
    llama.reset()
    llama.eval(gguf_model.encode(PROMPT))
    for step in text.steps:
        logits = np.ctypeslib.as_array(llama._ctx.get_logits_ith(-1), (llama.n_vocab(),))
        assert step.model_probability == approx(Sampler().distribution(logits)[step.token], rel=1e-5)
        llama.eval([step.token])


def test_two_streams_can_take_turns(model):
    prompts = "1, 2, 3, 4,", "a, b, c, d,"
    apart = [generate(model, prompt, GREEDY, n=2, max_tokens=6, chat=False) for prompt in prompts]
    streams = [stream(model, prompt, GREEDY, n=2, max_tokens=6, chat=False) for prompt in prompts]
    list(zip(*streams, strict=True))
    assert [[t.text for t in s.generations] for s in streams] == [[t.text for t in texts] for texts in apart]


def test_attention(smol, gguf_model):
    result = lab.attention(smol, PROMPT, layer=3, head=1)
    assert "".join(result.tokens) == PROMPT
    assert result.weights.sum(axis=1) == approx(1)
    assert not np.triu(result.weights, 1).any()
    assert smol.attention(smol.encode(PROMPT), 2)[3, 1] == approx(result.weights[-2:], abs=1e-5)
    with pytest.raises(ValueError, match="cannot give attention"):
        lab.attention(gguf_model, PROMPT)
