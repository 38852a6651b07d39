"""However llama-cpp-python calls the adapter, it writes what `generate` writes from the same seed."""

import json

import pytest

from cuaderno import Constraint, InputError, Sampler, for_llama_cpp, generate
from tests.helpers import tokens_of

pytestmark = pytest.mark.full
PROMPT = "The three primary colours are"
SAMPLER = Sampler(temperature=1.4, presence_penalty=0.5)


@pytest.fixture(scope="module")
def loaded(gguf_path):
    from llama_cpp import Llama

    return Llama(str(gguf_path), flash_attn=True, verbose=False)


@pytest.fixture
def llama(loaded):
    loaded.reset()  # a reused prefix alters a quantised model's logits
    return loaded


def completion(llama, keywords, **options):
    llama.reset()
    return llama.create_completion(PROMPT, **{"max_tokens": 8} | options, **keywords)["choices"][0]["text"]


def test_the_same_keywords_start_anew_in_every_call(gguf_model, llama):
    adapter, (expected,) = for_llama_cpp(SAMPLER, 5), generate(gguf_model, PROMPT, SAMPLER, 1, 5, 8, chat=False)
    keywords = dict(adapter)
    for _ in range(2):
        assert completion(llama, keywords, top_k=1, mirostat_mode=2) == expected.text
        assert adapter.steps == expected.steps


@pytest.mark.parametrize("streamed", [False, True])
def test_a_chat_completion(gguf_model, llama, streamed):
    adapter, (expected,) = for_llama_cpp(SAMPLER, 5), generate(gguf_model, PROMPT, SAMPLER, 1, 5, 8)
    reply = llama.create_chat_completion(
        [{"role": "user", "content": PROMPT}], max_tokens=8, stream=streamed, **adapter
    )
    parts = [chunk["choices"][0]["delta"] for chunk in reply] if streamed else [reply["choices"][0]["message"]]
    assert "".join(part.get("content", "") for part in parts) == expected.text
    assert adapter.steps == expected.steps


def test_a_grammar_masks_before_every_filter(gguf_model, llama):
    from llama_cpp import LlamaGrammar

    adapter = for_llama_cpp(Sampler(top_k=2), 5)
    assert completion(llama, adapter, grammar=LlamaGrammar.from_string('root ::= [0-9] "!"'))[1:] == "!"
    digits = gguf_model.encode("0123456789")
    logits = gguf_model.predict(gguf_model.encode(PROMPT)).logits
    first = Sampler(top_k=2).start(5).step(logits, allowed=digits)
    assert (adapter.steps[0].token, adapter.steps[0].probability) == (first.token, first.probability)
    assert adapter.steps[0].model_probability == first.model_probability


def test_a_chats_json_schema_holds(llama):
    schema = {"type": "object", "properties": {"red": {"type": "boolean"}}, "required": ["red"]}
    reply = llama.create_chat_completion(
        [{"role": "user", "content": "Is a rose red?"}],
        response_format={"type": "json_object", "schema": schema},
        max_tokens=40,
        **for_llama_cpp(Sampler(top_k=3), 1),
    )
    assert json.loads(reply["choices"][0]["message"]["content"]).keys() == {"red"}


def test_the_hosts_logit_bias_is_added_before_the_draw(gguf_model, llama):
    bias = {gguf_model.encode(" purple")[0]: 8.0}
    (expected,) = generate(gguf_model, PROMPT, SAMPLER.replace(logit_bias=bias), 1, 5, 8, chat=False)
    adapter = for_llama_cpp(SAMPLER, 5)
    assert completion(llama, adapter, logit_bias=bias) == expected.text
    assert [step.token for step in adapter.steps] == tokens_of(expected)
    assert "purple" in expected.text


def test_with_the_hosts_own_speculation(tiny):
    from llama_cpp import Llama
    from llama_cpp.llama_speculative import LlamaPromptLookupDecoding

    model = tiny.gguf("phi3", original_max_position_embeddings=600)
    sampler, prompt = (
        Sampler(temperature=0.3, frequency_penalty=0.1, logit_bias={2: -99}),
        "la luz de la luz de la luz de",
    )
    llama = Llama(model.name, verbose=False, draft_model=LlamaPromptLookupDecoding(num_pred_tokens=4))
    adapter = for_llama_cpp(sampler, 5)
    llama.create_completion(prompt, max_tokens=20, **adapter)
    (expected,) = generate(model, prompt, sampler, 1, 5, len(adapter.steps), chat=False)
    assert len(adapter.steps) >= 20
    assert [(step.token, step.text) for step in adapter.steps] == [(step.token, step.text) for step in expected.steps]


def test_an_error_reaches_the_caller_and_the_host_works_on(llama):
    adapter = for_llama_cpp(Sampler(logit_bias={10**7: 1}))
    with pytest.raises(InputError, match="outside the vocabulary"):
        llama.create_chat_completion([{"role": "user", "content": PROMPT}], **adapter)
    assert "colours" in completion(llama, {"temperature": 0})
    assert adapter.steps == []


def test_a_constraint_and_a_ban(llama):
    adapter = for_llama_cpp(SAMPLER, seed=5, constraint=Constraint.regex(" (red|blue), [0-9]"), ban="Red")
    for options in ({}, {"logit_bias": {7: 1.0}}):
        assert completion(llama, adapter, **options)[:-1] == " blue, "
        assert 0 < adapter.steps[0].allowed_mass < 0.5
