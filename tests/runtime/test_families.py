"""Tiny random models of each family, and real tokenizers, beside transformers and llama.cpp."""

import numpy as np
import pytest

from cuaderno import load_model
from cuaderno.models.ngram import SAMPLE_NOTES
from tests.helpers import SMOL
from tests.made_up_models import all_logits, relative_error

pytestmark = pytest.mark.full

SIZES = {"hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 32}
NO_HEAD_DIM = SIZES | {"hidden_size": 128}
GRANITE = {"attention_multiplier": 0.05, "embedding_multiplier": 3.0, "residual_multiplier": 0.4, "logits_scaling": 2.0}
LLAMA3 = {"rope_type": "llama3", "rope_theta": 1e3, "factor": 8.0, "original_max_position_embeddings": 64}
ATTENTION_ONLY = {"layer_types": ["attention"] * 2, "num_local_experts": 0, "position_embedding_type": "rope"}
SLIDING = {"use_sliding_window": True, "sliding_window": 20, "max_window_layers": 1}
CASES = {
    "llama": ("llama", SIZES),
    "llama with biases": ("llama", SIZES | {"attention_bias": True, "mlp_bias": True, "num_key_value_heads": 4}),
    "llama 3": ("llama", SIZES | {"rope_parameters": LLAMA3 | {"low_freq_factor": 1.0, "high_freq_factor": 4.0}}),
    "llama, stretched": ("llama", SIZES | {"rope_parameters": {"rope_type": "linear", "factor": 4.0}}),
    "mistral": ("mistral", SIZES | {"sliding_window": 20, "head_dim": 96}),
    "qwen2": ("qwen2", NO_HEAD_DIM | {"tie_word_embeddings": True}),
    "qwen2, sliding": ("qwen2", NO_HEAD_DIM | SLIDING),
    "qwen3": ("qwen3", SIZES | {"head_dim": 128}),
    "granite": ("granite", NO_HEAD_DIM | GRANITE),
    "granite 4": (
        "granitemoehybrid",
        NO_HEAD_DIM | GRANITE | ATTENTION_ONLY | {"shared_intermediate_size": 64, "mamba_d_head": 32},
    ),
}
TOKENS = np.random.default_rng(0).integers(3, 300, 150).tolist()
TEXTS = [
    SAMPLE_NOTES.read_text(encoding="utf-8")[:3000],
    "  I'M 12345.678 años\r\n\r\n\tdef f(x):  \n    return x**2  # 🦉漢字 <|im_end|> </s> <s> <|end_of_text|>",
    " ",
]
CHAT = [{"role": "system", "content": "Sé breve."}, {"role": "user", "content": "¿Y <b>esto</b>?"}]


def saved(tiny, case):
    family, changes = CASES[case]
    return tiny.folder(family, spread=0.12, **changes)


@pytest.mark.parametrize("case", CASES)
def test_logits_are_those_of_transformers(tiny, case):
    ours, theirs = (load_model(saved(tiny, case), backend=name, device="cpu") for name in ("native", "transformers"))
    assert relative_error(all_logits(ours, TOKENS), all_logits(theirs, TOKENS)) < 0.06
    assert relative_error(ours.attention(TOKENS, 40), theirs.attention(TOKENS, 40)) < 0.08
    assert (ours.parameter_count, ours.context_length) == (theirs.parameter_count, theirs.context_length)


@pytest.mark.parametrize("case", ["llama", "llama 3", "llama, stretched", "llama with biases", "qwen3", "granite"])
def test_so_are_those_of_what_llama_cpps_converter_writes(tiny, case):
    from_gguf = load_model(tiny.converted(saved(tiny, case)), backend="native")
    expected = all_logits(load_model(saved(tiny, case), dtype="float32", device="cpu"), TOKENS)
    assert relative_error(all_logits(from_gguf, TOKENS), expected) < 0.06


def test_what_the_runtime_lacks_goes_to_the_other_back_end(tiny, gguf_path):
    yarn = tiny.folder("llama", **SIZES, rope_parameters={"rope_type": "yarn", "factor": 4.0})
    floats = tiny.converted(saved(tiny, "llama"))
    names = [saved(tiny, "llama"), yarn, tiny.folder("gpt2"), gguf_path, floats]
    backends = [load_model(name, device="cpu").backend for name in names]
    assert backends == ["native", "transformers", "transformers", "native", "llama.cpp"]


def assert_tokenizers_agree(ours, theirs):
    for text in TEXTS:
        assert ours.encode(text) == theirs.encode(text)
        assert ours.encode_with_special_tokens(text) == theirs.encode_with_special_tokens(text)
    assert ours.encode_conversation(CHAT) == theirs.encode_conversation(CHAT)
    assert (ours.vocabulary_size, ours.bos_token) == (theirs.vocabulary_size, theirs.bos_token)
    # llama.cpp also ends a text at the marks of code completion.
    assert {theirs.piece(token) for token in ours.end_tokens ^ theirs.end_tokens} <= {"<reponame>"}
    some = [*range(0, ours.vocabulary_size, 7), ours.vocabulary_size - 1]
    assert list(map(ours.token_bytes, some)) == list(map(theirs.token_bytes, some))


@pytest.mark.parametrize("name", [SMOL, "local", None])
def test_a_folders_tokenizer_is_that_of_transformers(tiny, name):
    name = name or saved(tiny, "llama")
    assert_tokenizers_agree(load_model(name, backend="native"), load_model(name, dtype="bfloat16", device="cpu"))


def test_a_gguf_files_tokenizer_is_llama_cpps(tiny, native_gguf, gguf_model):
    assert_tokenizers_agree(native_gguf, gguf_model)
    sentencepiece = tiny.converted(saved(tiny, "llama"))
    assert_tokenizers_agree(*(load_model(sentencepiece, backend=name) for name in ("native", "llama.cpp")))


def test_a_real_model_is_as_near_float32_as_llama_cpps_q8_0(smol, native_model, native_gguf, gguf_model):
    tokens = smol.encode(TEXTS[0])[:200]
    expected = all_logits(smol, tokens)
    errors = [relative_error(all_logits(each, tokens), expected) for each in (native_model, native_gguf, gguf_model)]
    assert max(errors[:2]) < 1.2 * errors[2]
