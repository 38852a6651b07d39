"""The tokenizer and the chat template inside a GGUF file."""

import ctypes
import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import llama_cpp as llama

from cuaderno.models import chat_template
from cuaderno.models.gguf.weights import metadata
from cuaderno.models.prompts import Messages
from cuaderno.models.tokenizer import Tokenizer

_ROOM_FOR_SPECIAL_TOKENS = 8


class GGUFTokenizer(Tokenizer):
    always_starts_with_bos = True

    def __init__(self, name: str, model_handle: Any, owner: object) -> None:
        """`owner` is whatever frees `model_handle`. It is held, so that the handle outlives this tokenizer."""
        self.name = name
        self._owner = owner
        self.vocab = llama.llama_model_get_vocab(model_handle)
        self.chat_template = metadata(model_handle, "tokenizer.chat_template")
        self._bytes: dict[int, bytes] = {}

        size = llama.llama_vocab_n_tokens(self.vocab)
        while llama.llama_vocab_get_text(self.vocab, size - 1) == f"[PAD{size - 1}]".encode():
            size -= 1  # the converter's filler for ids beyond the tokenizer
        self.vocabulary_size = size

        self._bos = llama.llama_vocab_bos(self.vocab)  # -1 if there is none
        adds_bos = self._bos >= 0 and llama.llama_vocab_get_add_bos(self.vocab)
        self.bos_token = self._bos if adds_bos else None
        self.start_token = self._bos if self._bos >= 0 else min(self.end_tokens, default=0)

    @cached_property
    def end_tokens(self) -> set[int]:  # type: ignore[override]
        return {token for token in range(self.vocabulary_size) if llama.llama_vocab_is_eog(self.vocab, token)}

    def tokenize(self, text: str, *, parse_special: bool, add_special: bool) -> list[int]:
        data = text.encode()
        tokens = (llama.llama_token * (len(data) + _ROOM_FOR_SPECIAL_TOKENS))()
        count = llama.llama_tokenize(self.vocab, data, len(data), tokens, len(tokens), add_special, parse_special)
        if count < 0:  # that many are needed: a tokenizer may spell a space with three byte tokens
            tokens = (llama.llama_token * -count)()
            count = llama.llama_tokenize(self.vocab, data, len(data), tokens, len(tokens), add_special, parse_special)
        return tokens[:count]

    def token_bytes(self, token: int) -> bytes:
        if token not in self._bytes:
            size = -llama.llama_token_to_piece(self.vocab, token, None, 0, 0, True)  # with no room, it gives -size
            buffer = ctypes.create_string_buffer(size)
            llama.llama_token_to_piece(self.vocab, token, buffer, size, 0, True)
            self._bytes[token] = buffer.raw
        return self._bytes[token]

    def render_chat(self, messages: Messages, variables: Mapping[str, Any]) -> str:
        roles = {"bos_token": self._bos, "eos_token": llama.llama_vocab_eos(self.vocab)}
        special_tokens = {role: self.piece(token) if token >= 0 else "" for role, token in roles.items()}
        return chat_template.render(self.chat_template, messages, special_tokens | dict(variables))

    def for_llguidance(self) -> Any:
        from llguidance.llamacpp import lltokenizer_from_vocab

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # llguidance calls an old name, for every token
            return lltokenizer_from_vocab(self.vocab, eos_token=min(self.end_tokens, default=self.start_token))
