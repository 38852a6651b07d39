"""A transformers tokenizer, with each token's bytes."""

import re
import threading
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from transformers.convert_slow_tokenizer import bytes_to_unicode

from cuaderno.errors import InputError
from cuaderno.models.prompts import Messages
from cuaderno.models.tokenizer import Tokenizer

# A byte-level tokenizer (GPT-2, Llama 3) names a token by its bytes, each written as a printable character.
_BYTE_OF_CHARACTER = {character: byte for byte, character in bytes_to_unicode().items()}  # type: ignore[no-untyped-call]
# A byte-fallback tokenizer (Llama 2, Gemma) has a token for each single byte.
_BYTE_TOKEN = re.compile(r"<0x([0-9A-Fa-f]{2})>")
_SAMPLE_TEXT = "Un año, antidisestablishmentarianism.\n  🦉𝔸 ¿x_1?"


class TransformersTokenizer(Tokenizer):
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

        bos = backend.bos_token_id
        adds_bos = self.tokenize("a", parse_special=False, add_special=True)[:1] == [bos]
        self.bos_token = bos if adds_bos else None
        self.start_token = min(self.end_tokens, default=0) if bos is None else bos

        self._bytes_of = cache(self._find_bytes)
        self._anchor = self._as_text("a")
        sample = self._as_text(_SAMPLE_TEXT)
        from_bytes = b"".join(map(self._bytes_of, sample)).decode(errors="replace")
        from_backend = self._backend_decode(sample)
        self.drops_leading_space = from_bytes == " " + from_backend
        # A few old tokenizers mark the ends of words, so that a token's text depends on the one before it.
        self._has_bytes = self.drops_leading_space or from_bytes == from_backend

    def tokenize(self, text: str, *, parse_special: bool, add_special: bool) -> list[int]:
        with self._lock:  # the choice about special tokens is state inside the backend
            encoded = self.backend(
                text, add_special_tokens=add_special, split_special_tokens=not parse_special, verbose=False
            )
        return list(encoded["input_ids"])

    def token_bytes(self, token: int) -> bytes | None:
        return self._bytes_of(token) if self._has_bytes else None

    def decode(self, tokens: Sequence[int]) -> str:
        return super().decode(tokens) if self._has_bytes else self._backend_decode(tokens)

    def render_chat(self, messages: Messages, variables: Mapping[str, Any]) -> str:
        rendered = self.backend.apply_chat_template(
            messages, chat_template=self.chat_template, tokenize=False, add_generation_prompt=True, **variables
        )
        return str(rendered)

    def for_llguidance(self) -> Any:
        from llguidance.hf import from_tokenizer

        if not self._has_bytes or not hasattr(self.backend, "backend_tokenizer"):
            raise InputError(f"a constraint needs each token's bytes, which the tokenizer of {self.name} cannot give")
        size = max(self.backend.get_vocab().values()) + 1
        return from_tokenizer(self.backend, n_vocab=size, eos_token=min(self.end_tokens, default=self.start_token))

    def _find_bytes(self, token: int) -> bytes:
        name = self.backend.convert_ids_to_tokens(token)
        if not isinstance(name, str):  # a gap in the vocabulary
            return b""
        # Decoded after another token, since a text's first token may lose its space.
        text = self._backend_decode([*self._anchor, token]).removeprefix(self._backend_decode(self._anchor))
        if "\ufffd" not in text:
            return text.encode()
        # It is part of a character, so only its name tells its bytes.
        single_byte = _BYTE_TOKEN.fullmatch(name)
        if single_byte:
            return bytes.fromhex(single_byte[1])
        if all(character in _BYTE_OF_CHARACTER for character in name):
            return bytes(_BYTE_OF_CHARACTER[character] for character in name)
        return text.encode()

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
