"""What open models share, on any back end: a subword tokenizer, a chat template and a KV cache."""

import threading
from abc import abstractmethod
from collections.abc import Sequence

from cuaderno.models.base import LanguageModel
from cuaderno.models.kv_cache import Extension, KVCache, Prediction
from cuaderno.models.prompts import Messages, as_messages
from cuaderno.models.reasoning import opener_in
from cuaderno.models.tokenizer import Tokenizer

_COUNTED_AT_ONCE = 100_000  # characters of a huge prompt; a tokenizer takes some 500 bytes of memory for each


class NeuralModel(LanguageModel):
    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.name = tokenizer.name
        self.revision: str | None = None  # of the files as they were loaded; None for a network of the user's
        self.parameter_count = 0
        self.vocabulary_size: int = tokenizer.vocabulary_size
        self.end_tokens = tokenizer.end_tokens
        self.bos_token = tokenizer.bos_token
        self.has_chat_template = bool(tokenizer.chat_template)
        self.lock = threading.RLock()  # one pass at a time, since each uses every core

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text)

    def encode_chat(self, text: str, system: str | None) -> list[int]:
        if not self.has_chat_template:
            return super().encode_chat(text, system)
        return self.tokenizer.encode_chat(as_messages(text, system))

    def encode_conversation(self, messages: Messages) -> list[int]:
        if not self.has_chat_template:
            return super().encode_conversation(messages)
        return self.tokenizer.encode_chat(messages)

    def encode_for_thinking(self, messages: Messages) -> list[int]:
        if opener_in(self.tokenizer.chat_template) is None:
            return super().encode_for_thinking(messages)
        return self.tokenizer.encode_chat(messages, thinking=True)

    def encode_continuation(self, prompt: Sequence[int], text: str, starts_a_reply: bool) -> list[int]:
        # After "[/INST]" and its like, a model was trained to start its reply with a space.
        may_add_space = starts_a_reply and not self.piece(prompt[-1])[-1:].isspace()
        return self.tokenizer.encode_continuation(text, may_add_space)

    def encode_with_special_tokens(self, text: str) -> list[int]:
        return self.tokenizer.encode_with_special_tokens(text)

    def refuse_if_far_too_long(self, text: str) -> None:
        if not self.context_length or len(text) <= _COUNTED_AT_ONCE:
            return
        # Cutting the text adds a token or two at each cut, so only a count well over the context is proof.
        proof = 2 * self.context_length
        count = 0
        for start in range(0, len(text), _COUNTED_AT_ONCE):
            count += len(self.encode_with_special_tokens(text[start : start + _COUNTED_AT_ONCE]))
            if count > proof:
                self._refuse_prompt(f"over {proof}")

    def decode(self, tokens: Sequence[int]) -> str:
        return self.tokenizer.decode(tokens)

    def piece(self, token: int) -> str:
        return self.tokenizer.piece(token)

    def token_bytes(self, token: int) -> bytes | None:
        return self.tokenizer.token_bytes(token)

    @property
    def drops_leading_space(self) -> bool:
        return self.tokenizer.drops_leading_space

    @abstractmethod
    def new_own_cache(self, sequences: int = 1) -> KVCache:
        """The engine's cache."""

    def new_cache(self, sequences: int = 1) -> KVCache:
        overrides_predict = getattr(self.predict, "__func__", None) is not NeuralModel.predict
        return super().new_cache(sequences) if overrides_predict else self.new_own_cache(sequences)

    def predict(self, tokens: Sequence[int]) -> Prediction:
        cache = self.new_own_cache()
        sequence_id = cache.new_sequence()
        try:
            return cache.extend([Extension(sequence_id, tokens)])[0][0]
        finally:
            cache.drop(sequence_id)
