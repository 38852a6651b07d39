"""Tokens' bytes, special tokens and chat templates, in both engines."""

import numpy as np
import pytest
from pytest import approx

from cuaderno import InputError, Sampler, generate, score
from cuaderno.generation.detokenizer import detokenizer_for
from tests.helpers import tokens_of

pytestmark = pytest.mark.full
GREEDY = Sampler(temperature=0)
SPANNING = "Un búho: 🦉🦉🦉🦉🦉, 漢字漢字漢字漢字 y ñ\ufffdñ."


@pytest.fixture(params=["smol", "gguf_model", "native_model", "native_gguf"])
def byte_level(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["model", "gguf"])
def byte_fallback(request, tiny):
    return getattr(tiny, request.param)("phi3")


def assert_texts_join_up(model):
    tokens = model.encode(SPANNING)
    start = model.decode(tokens).index("Un")
    for cut in range(len(tokens)):
        detokenizer, from_the_start = detokenizer_for(model, tokens[:cut]), detokenizer_for(model)
        before = "".join(map(from_the_start.add, tokens[:cut]))
        assert (before + "".join(map(detokenizer.add, tokens[cut:])))[start:] == SPANNING
    assert "".join(step.text for step in score(model, SPANNING).steps).endswith(SPANNING[2:])


def test_byte_level_tokens_give_back_their_text(byte_level):
    assert_texts_join_up(byte_level)


def test_byte_fallback_tokens_give_back_their_text(byte_fallback):
    assert_texts_join_up(byte_fallback)
    owl = byte_fallback.encode("🦉")[-4:]
    assert [byte_fallback.token_bytes(token) for token in owl] == [b"\xf0", b"\x9f", b"\xa6", b"\x89"]
    assert byte_fallback.piece(owl[0]) == r"\xf0"


def test_a_tokenizer_that_marks_word_ends_has_no_bytes_and_still_gives_text(tiny):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
    from transformers import PreTrainedTokenizerFast

    from cuaderno.models.transformers.tokenizer import TransformersTokenizer

    backend = Tokenizer(models.BPE(end_of_word_suffix="</w>"))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.WhitespaceSplit(), decoders.BPEDecoder()
    trainer = trainers.BpeTrainer(vocab_size=40, end_of_word_suffix="</w>", show_progress=False)
    backend.train_from_iterator(["a la luz antigua, establishment"], trainer)
    tokenizer = TransformersTokenizer(PreTrainedTokenizerFast(tokenizer_object=backend), tiny.network("llama"))
    assert tokenizer.token_bytes(0) is None
    assert "".join(map(detokenizer_for(tokenizer).add, tokenizer.encode("la lista"))) == "la lista"


def test_special_token_text_stays_text(byte_level):
    (end,) = byte_level.encode_with_special_tokens("<|im_end|>")
    assert end in byte_level.end_tokens
    assert end not in byte_level.encode("a <|im_end|> b")
    tokens = byte_level.encode_chat("a <|im_end|> b", "<|im_end|>")
    assert tokens.count(end) == byte_level.encode_chat("a b", "c").count(end)
    assert "a <|im_end|> b" in byte_level.decode(tokens)


def test_a_template_applied_by_hand_gives_the_chats_own_text(byte_level):
    question = "Name a colour."
    by_hand = byte_level.decode(byte_level.encode_chat(question, None))
    (expected,) = generate(byte_level, question, GREEDY, max_tokens=6)
    (meant,) = generate(byte_level, by_hand, GREEDY, max_tokens=6, special_tokens=True)
    assert tokens_of(meant) == tokens_of(expected)
    assert score(byte_level, by_hand, special_tokens=True).steps == score(byte_level, question, chat=True).steps
    with pytest.raises(InputError, match="do not go with chat"):
        generate(byte_level, by_hand, chat=True, special_tokens=True)


@pytest.mark.parametrize("text", ["hola", "un </s> falso"])
@pytest.mark.parametrize("opening", ["", "{{ bos_token }}"])
def test_a_gguf_chat_prompt_starts_with_one_bos(tiny, opening, text):
    model = tiny.gguf("phi3")
    model.tokenizer.chat_template = opening + model.tokenizer.chat_template
    tokens = model.encode_chat(text, None)
    assert (tokens[0], tokens.count(1), tokens.count(2)) == (1, 1, 1)


def test_every_window_of_a_score_starts_with_bos(byte_fallback):
    byte_fallback.context_length = 8
    text = "La luz del año pasado era verde"
    tokens = byte_fallback.encode(text)
    surprises = [step.surprise for step in score(byte_fallback, text).steps]
    # The first window has tokens 0 to 7. The second has BOS, tokens 5 to 7 as context, and then 8 to 11.
    second_window = [1, *tokens[5:9]]
    expected = Sampler().distribution(byte_fallback.predict(second_window).logits)[tokens[9]]
    assert len(surprises) == len(tokens) - 1
    assert surprises[8] == approx(-np.log2(expected), abs=1e-2)


def test_a_long_prompt_is_refused_with_both_numbers(byte_level):
    with pytest.raises(InputError, match=r"has 9\d{3} tokens .* holds 8192"):
        generate(byte_level, "word " * 9000)


@pytest.mark.parametrize("arguments", [{"prompt": "word " * 10**6}, {"prompt": "a", "system": "word " * 10**6}])
def test_a_huge_prompt_is_refused_without_encoding_it_all(byte_level, monkeypatch, arguments):
    encoded, tokenize = [], byte_level.tokenizer.tokenize
    monkeypatch.setattr(
        byte_level.tokenizer, "tokenize", lambda text, **how: encoded.append(text) or tokenize(text, **how)
    )
    with pytest.raises(InputError, match=r"has over 16384 tokens .* holds 8192"):
        generate(byte_level, **arguments)
    assert sum(map(len, encoded)) <= 100_000
