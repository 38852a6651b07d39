"""Real small models, beside their own engines."""

import json
import shutil

import numpy as np
import pytest
from pytest import approx

from cuaderno import Sampler, for_llama_cpp, for_transformers, generate, lab, load_model, score, stream
from tests.helpers import GPT2, SMOL

pytestmark = pytest.mark.full
GREEDY, PROMPT = Sampler(temperature=0), "The three primary colours are"


def tokens_of(generation):
    return [step.token for step in generation.steps]


def plain(name):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    return AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32), AutoTokenizer.from_pretrained(name)


@pytest.fixture(scope="module")
def llama(gguf_path):
    from llama_cpp import Llama

    return Llama(str(gguf_path), verbose=False)


@pytest.fixture(params=["smol", "gguf_model"])
def model(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("name", [SMOL, GPT2, "ibm-granite/granite-4.0-350m"])
def test_greedy_and_score_are_transformers_own(name):
    ours, (theirs, tokenizer) = load_model(name, device="cpu"), plain(name)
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


def test_a_seed_repeats_and_cached_rows_agree_with_uncached(model):
    request = {"n": 4, "rng": 1, "max_tokens": 12, "chat": False, "stop": [",", " the"]}
    texts = generate(model, PROMPT, **request)
    assert texts == generate(model, PROMPT, **request)
    assert len({len(text.steps) for text in texts}) > 1  # so rows were dropped along the way
    quantised = model.name.endswith(".gguf")
    for text in texts:
        logits = model.predict(model.encode(PROMPT) + tokens_of(text)[:-1]).logits
        uncached = Sampler().distribution(logits)[text.steps[-1].token]
        assert text.steps[-1].model_probability == approx(uncached, rel=0.3 if quantised else 1e-3)


def test_a_reused_prefix_gives_the_same_logits(model):
    first, second = model.encode(PROMPT + " red and blue"), model.encode(PROMPT + " green")
    model.start(first, 1, 8, reuse=True).advance([0], [5])
    reused = model.start(second, 1, 8, reuse=True).first.logits
    assert reused == approx(model.predict(second).logits, abs=0.6 if model.name.endswith(".gguf") else 1e-3)


def test_two_streams_can_take_turns(model):
    prompts = "1, 2, 3, 4,", "a, b, c, d,"
    apart = [generate(model, prompt, GREEDY, n=2, max_tokens=6, chat=False) for prompt in prompts]
    streams = [stream(model, prompt, GREEDY, n=2, max_tokens=6, chat=False) for prompt in prompts]
    list(zip(*streams, strict=True))
    assert [[t.text for t in s.generations] for s in streams] == [[t.text for t in texts] for texts in apart]


def test_special_token_text_stays_text(model):
    (end,) = model._tokenize("<|im_end|>", specials=True, bos=False)
    assert end in model.end_tokens
    assert end not in model.encode("a <|im_end|> b")
    tokens = model.encode_chat("a <|im_end|> b", "<|im_end|>")
    assert tokens.count(end) == model.encode_chat("a b", "c").count(end)
    assert "a <|im_end|> b" in model.decode(tokens)


def test_a_long_prompt_is_refused_with_both_numbers(model):
    with pytest.raises(ValueError, match=r"has 9\d{3} tokens .* holds 8192"):
        generate(model, "word " * 9000)


def test_attention(smol, gguf_model):
    result = lab.attention(smol, PROMPT, layer=3, head=1)
    assert "".join(result.tokens) == PROMPT
    assert result.weights.sum(axis=1) == approx(1)
    assert not np.triu(result.weights, 1).any()
    assert smol.attention(smol.encode(PROMPT), 2)[3, 1] == approx(result.weights[-2:], abs=1e-5)
    with pytest.raises(ValueError, match="cannot give attention"):
        lab.attention(gguf_model, PROMPT)


def test_a_models_config_adds_no_filter_padding_or_code(tmp_path, smol):
    from transformers import AutoModelForCausalLM, LlamaConfig

    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    network = AutoModelForCausalLM.from_config(LlamaConfig(vocab_size=99_000, **sizes))
    network.generation_config.update(do_sample=True, top_k=1, eos_token_id=[7, 8])
    network.save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="tokenizer"):
        load_model(tmp_path)
    smol.tokenizer.save_pretrained(tmp_path)
    model = load_model(tmp_path)
    assert {7, 8} <= model.end_tokens
    assert {step.kept for step in generate(model, "a", max_tokens=3)[0].steps} == {len(smol.tokenizer)}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    (tmp_path / "own.py").write_text("raise SystemExit")
    with pytest.raises(ValueError, match="remote code is never run"):
        load_model(tmp_path)


def test_a_model_without_attention_layers(tmp_path, smol):
    from transformers import AutoModelForCausalLM, MambaConfig

    config = MambaConfig(vocab_size=len(smol.tokenizer), hidden_size=16, num_hidden_layers=2)
    AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
    smol.tokenizer.save_pretrained(tmp_path)
    model = load_model(tmp_path)
    text = generate(model, PROMPT, n=2, rng=0, max_tokens=4, chat=False)[1]
    uncached = Sampler().distribution(model.predict(model.encode(PROMPT) + tokens_of(text)[:-1]).logits)
    assert text.steps[-1].model_probability == approx(uncached[text.steps[-1].token], rel=1e-3)
    with pytest.raises(ValueError, match="attention weights"):
        lab.attention(model, PROMPT)


def test_bad_models_are_named(tmp_path, gguf_path):
    with shutil.copy(gguf_path, tmp_path / "cut.gguf").open("r+b") as file:
        file.truncate(20_000_000)
    (tmp_path / "text.gguf").write_text("hello")
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert", "architectures": ["BertForMaskedLM"]}))
    for name, message in [
        (tmp_path / "cut.gguf", "cut off.*not within the file bounds"),
        (tmp_path / "text.gguf", "not a GGUF file"),
        (tmp_path / "none.gguf", "no such file"),
        (tmp_path, "BertForMaskedLM, which does not predict"),
        ("no/such/model", "check the name"),
    ]:
        with pytest.raises(ValueError, match=message):
            load_model(name)


def test_the_transformers_adapter_draws_what_generate_draws(smol):
    theirs, tokenizer = plain(SMOL)
    theirs.generation_config.update(do_sample=True, top_k=2, repetition_penalty=5.0, suppress_tokens=[28])
    sampler, inputs = Sampler(temperature=1.4, presence_penalty=0.5), tokenizer(PROMPT, return_tensors="pt")
    for n in (1, 3):
        adapter = for_transformers(theirs, sampler, 5, n=n)
        expected = [tokens_of(text) for text in generate(smol, PROMPT, sampler, n, 5, max_tokens=8, chat=False)]
        for _ in range(2):
            assert theirs.generate(**inputs, **adapter, max_new_tokens=8)[:, -8:].tolist() == expected
            assert [[step.token for step in row] for row in adapter.rows] == expected
    assert adapter.steps[0].kept == len(tokenizer)


def test_the_llama_cpp_adapter_draws_what_generate_draws(gguf_model, llama):
    sampler = Sampler(temperature=1.4)
    adapter, (expected,) = for_llama_cpp(sampler, 5), generate(gguf_model, PROMPT, sampler, 1, 5, 8, chat=False)
    for _ in range(2):
        llama.reset()
        assert llama.create_completion(PROMPT, max_tokens=8, **adapter)["choices"][0]["text"] == expected.text
        assert [step.token for step in adapter.steps] == tokens_of(expected)
    with pytest.raises(ValueError, match="outside the vocabulary"):
        llama.create_completion(PROMPT, **for_llama_cpp(Sampler(logit_bias={10**7: 1})))


def test_the_transformers_adapter_keeps_the_steps_of_a_row_that_ends_early():
    theirs, tokenizer = plain(SMOL)
    theirs.generation_config.update(eos_token_id=(comma := tokenizer.convert_tokens_to_ids(",")), pad_token_id=0)
    adapter = for_transformers(theirs, Sampler(), 1, n=4)
    inputs = tokenizer(PROMPT, return_tensors="pt")
    rows = theirs.generate(**inputs, **adapter, max_new_tokens=8)[:, inputs["input_ids"].shape[1] :].tolist()
    assert [[step.token for step in row] for row in adapter.rows] == [[t for t in row if t] for row in rows]
    assert any(row[-1] == 0 and comma in row for row in rows)
