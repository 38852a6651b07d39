"""A tokenizer of the `tokenizers` library, with its chat template."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import tokenizers

from cuaderno.models import chat_template
from cuaderno.models.decoding_tokenizer import DecodingTokenizer
from cuaderno.models.prompts import Messages


class TokenizerParts(NamedTuple):
    backend: tokenizers.Tokenizer
    special_tokens: dict[str, str]  # by the names that templates know them by, such as "eos_token"
    end_tokens: set[int]
    chat_template: str
    always_starts_with_bos: bool = False


class NativeTokenizer(DecodingTokenizer):
    def __init__(self, name: str, parts: TokenizerParts, logits: int) -> None:
        """`logits` is how many the model gives."""
        self.name = name
        self.backend = parts.backend
        self.end_tokens = parts.end_tokens
        self.chat_template = parts.chat_template
        self.always_starts_with_bos = parts.always_starts_with_bos
        self._special_tokens = parts.special_tokens
        self._lock = threading.Lock()
        # Listing the whole vocabulary would be slow, so its highest id is looked for from the model's last one down.
        highest = next((i for i in reversed(range(logits)) if self.backend.id_to_token(i) is not None), 0)
        self._size = max(highest, self.backend.get_vocab_size(False) - 1, *self.backend.get_added_tokens_decoder()) + 1
        self.vocabulary_size = min(self._size, logits)
        bos = parts.special_tokens.get("bos_token")
        super().__init__(None if bos is None else self.backend.token_to_id(bos))

    def tokenize(self, text: str, *, parse_special: bool, add_special: bool) -> list[int]:
        with self._lock:  # the choice about special tokens is state inside the backend
            self.backend.encode_special_tokens = not parse_special
            return list(self.backend.encode(text, add_special_tokens=add_special).ids)

    def render_chat(self, messages: Messages, variables: Mapping[str, Any]) -> str:
        return chat_template.render(self.chat_template, messages, self._special_tokens | dict(variables))

    def for_llguidance(self) -> Any:
        from llguidance import LLTokenizer

        if not self._has_bytes:
            raise self._cannot_give_bytes()
        end = min(self.end_tokens, default=self.start_token)
        return LLTokenizer(self.backend.to_str(), n_vocab=self._size, eos_token=end)

    def _name_of(self, token: int) -> str | None:
        name: str | None = self.backend.id_to_token(token)
        return name

    def _backend_decode(self, tokens: Sequence[int]) -> str:
        return str(self.backend.decode(list(tokens), skip_special_tokens=False))
