"""A transformers tokenizer, with each token's bytes."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

from cuaderno.errors import InputError
from cuaderno.models.decoding_tokenizer import DecodingTokenizer
from cuaderno.models.prompts import Messages


class TransformersTokenizer(DecodingTokenizer):
    def __init__(self, backend: Any, model: Any) -> None:
        """`backend` is transformers' tokenizer, and `model` the network that it belongs to."""
        if not hasattr(backend, "get_vocab"):
            raise InputError(f"tokenizer must be a transformers tokenizer; got {type(backend).__name__}")
        self.backend = backend
        self._lock = threading.Lock()
        self.name = model.name_or_path or type(model).__name__
        config = model.config.get_text_config()
        self.vocabulary_size = min(max(backend.get_vocab().values()) + 1, config.vocab_size)
        self.end_tokens = end_tokens_of(model.generation_config) | end_tokens_of(config) | end_tokens_of(backend)
        self.chat_template = _default_template(backend)
        super().__init__(backend.bos_token_id)

    def tokenize(self, text: str, *, parse_special: bool, add_special: bool) -> list[int]:
        with self._lock:  # the choice about special tokens is state inside the backend
            encoded = self.backend(
                text, add_special_tokens=add_special, split_special_tokens=not parse_special, verbose=False
            )
        return list(encoded["input_ids"])

    def render_chat(self, messages: Messages, variables: Mapping[str, Any]) -> str:
        rendered = self.backend.apply_chat_template(
            messages, chat_template=self.chat_template, tokenize=False, add_generation_prompt=True, **variables
        )
        return str(rendered)

    def for_llguidance(self) -> Any:
        from llguidance.hf import from_tokenizer

        if not self._has_bytes or not hasattr(self.backend, "backend_tokenizer"):
            raise self._cannot_give_bytes()
        size = max(self.backend.get_vocab().values()) + 1
        return from_tokenizer(self.backend, n_vocab=size, eos_token=min(self.end_tokens, default=self.start_token))

    def _name_of(self, token: int) -> str | None:
        name = self.backend.convert_ids_to_tokens(token)
        return name if isinstance(name, str) else None

    def _backend_decode(self, tokens: Sequence[int]) -> str:
        return str(self.backend.decode(list(tokens), clean_up_tokenization_spaces=False))


def _default_template(backend: Any) -> str:
    templates = backend.chat_template or ""
    return str(templates.get("default", "") if isinstance(templates, dict) else templates)


def end_tokens_of(source: Any) -> set[int]:
    """A config or a tokenizer declares none, one or a list."""
    declared = getattr(source, "eos_token_id", None)
    if declared is None:
        return set()
    return set(declared) if isinstance(declared, list | tuple) else {declared}
