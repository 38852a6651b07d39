"""An open model as a writer: its reasoning is never its answer."""

import numpy as np
import pytest

from cuaderno.models import LanguageModel, Prediction
from cuaderno.writers import Request
from cuaderno.writers.local import LocalWriter


class Says(LanguageModel):
    """Writes `reply` a byte at a time, after a chat prompt that ends in `opening`."""

    end_tokens = (0,)
    has_chat_template = True

    def __init__(self, reply, opening=""):
        self._prompt = list(f"assistant: {opening}".encode())
        self._text = [*self._prompt, *reply.encode(), 0]

    def encode(self, text):
        return self._prompt

    def encode_chat(self, text, system):
        return self._prompt

    def decode(self, tokens):
        return bytes(tokens).decode(errors="replace")

    def predict(self, tokens):
        return Prediction(np.where(np.arange(256) == self._text[len(tokens)], 0.0, -np.inf))


def reply_of(model, one_line=True):
    (reply,) = LocalWriter(model).write([Request("titles", "A title?", 32, one_line=one_line)])
    return reply.text, reply.stop_reason


LONG_REASONING = "Let me see.\n" * 9


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (Says("The sea\nAnd more"), ("The sea", "stop")),
        (Says(f"<think>\n{LONG_REASONING}</think>\n\nThe sea\nAnd more"), ("The sea", "stop")),
        (Says(f"{LONG_REASONING}</think>The sea", opening="<think>\n"), ("The sea", "end")),
        (Says("The sea", opening="<think>\n\n</think>\n\n"), ("The sea", "end")),
        (Says(f"<think>{LONG_REASONING}"), ("", "reasoning")),
        (Says(LONG_REASONING, opening="<think>"), ("", "reasoning")),
    ],
)
def test_reasoning_is_left_out_and_given_room(model, expected):
    assert reply_of(model) == expected


@pytest.mark.full
@pytest.mark.parametrize("engine", ["model", "gguf"])
def test_thinking_is_turned_off_where_the_template_allows(tiny, engine):
    model = getattr(tiny, engine)("phi3")
    model.tokenizer.chat_template += "{% if enable_thinking is false %} at once{% else %}<think>{% endif %}"
    assert model.decode(LocalWriter(model)._prompt_tokens("hola")).endswith("[reply] at once")


@pytest.mark.full
def test_a_stored_result_is_tied_to_the_models_revision_and_back_end(smol, native_model):
    from cuaderno.models.revisions import revision_of

    assert LocalWriter(smol).identity == f"{smol.name} {revision_of(smol.name)}"
    assert LocalWriter(native_model).identity == LocalWriter(smol.name).identity != LocalWriter(smol).identity
    assert len(revision_of(smol.name)) == 40
    assert LocalWriter(Says("")).identity is None
