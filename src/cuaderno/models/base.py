"""What the library asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NoReturn, Protocol, runtime_checkable

from cuaderno.errors import InputError
from cuaderno.language.messages import Message
from cuaderno.models.kv_cache import Extension, KVCache, Prediction, StatelessCache
from cuaderno.models.prompts import Messages, Prompt, as_messages, check_switch, is_conversation, is_token_ids
from cuaderno.sampling.inputs import Floats, as_array, as_ids

_SCORED_AT_ONCE = 128  # tokens whose logits are all held in memory


@runtime_checkable
class Model(Protocol):
    """The least that `generate`, `stream` and `score` need. Any object with these four members will do."""

    @property
    def end_tokens(self) -> Collection[int]: ...

    def encode(self, text: str) -> list[int]: ...

    def decode(self, tokens: Sequence[int]) -> str: ...

    def predict(self, tokens: Sequence[int]) -> Any:
        """The logits of the token after `tokens`, or a pair `(logits, ids)`."""


class LanguageModel(ABC):
    """A `Model` with the rest of what the library uses. A subclass overrides what it can do better."""

    name = "custom"
    backend: str | None = None  # what runs an open model: "native", "transformers" or "llama.cpp"
    end_tokens: Collection[int] = ()
    context_length: int | None = None
    vocabulary_size: int | None = None
    bos_token: int | None = None  # the token that `encode` puts before every text, if there is one
    has_chat_template = False
    # With LongRoPE, a sequence longer than this has all its positions encoded another way, and must be read anew.
    longrope_boundary: int | None = None

    @property
    def label(self) -> str:
        """For a report. The same weights give other logits on another back end."""
        return f"{self.name} ({self.backend})" if self.backend else self.name

    def described(self) -> dict[str, Any]:
        return {"model": self.name, "backend": self.backend}

    # Text to tokens

    @abstractmethod
    def encode(self, text: str) -> list[int]: ...

    def encode_chat(self, text: str, system: str | None) -> list[int]:
        """`text` as a user's turn in the chat template, ready for the reply."""
        raise InputError(Message("no_template", model=self.name))

    def encode_conversation(self, messages: Messages) -> list[int]:
        """Several turns in the chat template. If the last is the assistant's, it is left open."""
        roles = ["system" if message["role"] == "developer" else message["role"] for message in messages]
        if self.has_chat_template and roles not in (["user"], ["system", "user"]):
            raise InputError(f"{self.name} takes one user's message; override encode_conversation for more")
        return self.encode_chat(messages[-1]["content"], messages[0]["content"] if len(messages) > 1 else None)

    def encode_for_thinking(self, messages: Messages) -> list[int]:
        """Like `encode_conversation`, and ending in what opens the model's reasoning, such as "<think>"."""
        raise InputError(f"{self.name} has no chat template that knows how to think; leave thinking off")

    def encode_with_special_tokens(self, text: str) -> list[int]:
        """For a text in which "<|end|>" and its like are meant as tokens, such as a chat template applied by hand."""
        return self.encode(text)

    def encode_whole(self, text: str) -> tuple[list[int], list[str] | None]:
        """A finished text's tokens; and their texts, if decoding them would not give those back."""
        return self.encode(text), None

    def encode_as(self, text: str, chat: bool, system: str | None, special_tokens: bool) -> list[int]:
        if chat and special_tokens:
            raise InputError("special tokens are for a text that has its template already, so they do not go with chat")
        if chat:
            return self.encode_chat(text, system)
        return self.encode_with_special_tokens(text) if special_tokens else self.encode(text)

    def encode_continuation(self, prompt: Sequence[int], text: str, starts_a_reply: bool) -> list[int]:
        """The tokens of `text` where it follows `prompt`, and so without what `encode` opens every text with."""
        tokens = self.encode(text)
        opening = self.encode("")
        rest = tokens[len(opening) :]
        has_opening = tokens[: len(opening)] == opening and self.decode(rest).split() == text.split()
        return rest if has_opening else tokens

    def uses_chat(self, prompt: Prompt, chat: bool | None, special_tokens: bool = False) -> bool:
        """Unless `chat` says: a conversation takes the chat template, and so does a text if the model has one."""
        check_switch("chat", chat)
        check_switch("special_tokens", special_tokens)
        if chat is not None:
            return chat
        if isinstance(prompt, str):
            return self.has_chat_template and not special_tokens
        return is_conversation(prompt)

    def prompt_tokens(
        self,
        prompt: Prompt,
        chat: bool,
        system: str | None = None,
        *,
        special_tokens: bool = False,
        thinking: bool = False,
    ) -> list[int]:
        """A prompt that leaves room for a token more, or an error: it is never cut."""
        if system is not None and not chat:
            raise InputError("a system message needs a model with a chat template, and chat rather than raw text")
        if isinstance(prompt, str) and thinking and chat:
            prompt = as_messages(prompt, None)
        if isinstance(prompt, str):
            self.refuse_if_far_too_long(f"{system or ''}{prompt}")
            tokens = self.encode_as(prompt, chat, system, special_tokens)
        elif is_conversation(prompt):
            if special_tokens or not chat:
                raise InputError(
                    "messages always take the chat template, so they go with neither raw nor special tokens"
                )
            messages = as_messages(prompt, system)
            self.refuse_if_far_too_long("".join(message["content"] for message in messages))
            tokens = self.encode_for_thinking(messages) if thinking else self.encode_conversation(messages)
        else:
            tokens = self._given_ids(prompt, chat)
        self.check_room(len(tokens))
        return tokens

    def _given_ids(self, prompt: Any, chat: bool) -> list[int]:
        if isinstance(prompt, Mapping) and "input_ids" in prompt:  # as a tokenizer returns them
            prompt = prompt["input_ids"]
        if not is_token_ids(prompt):
            is_several = isinstance(prompt, list | tuple) and isinstance(prompt[0], str | list)
            hint = ". For several prompts, use generate_many" if is_several else ""
            raise InputError(f"the prompt must be text, a list of messages or token ids; got {prompt!r:.60}{hint}")
        if chat:
            raise InputError("token ids are taken as they are, so they do not go with chat")
        ids = as_array(prompt, "the prompt")
        if ids.ndim == 2 and len(ids) == 1:  # as a tokenizer returns a tensor
            ids = ids[0]
        if not ids.size:
            raise InputError("the prompt has no tokens; for an empty prompt, give an empty text")
        tokens: list[int] = as_ids(ids, "the prompt", self.vocabulary_size).tolist()
        return tokens

    def check_room(self, length: int) -> None:
        if self.context_length and length >= self.context_length:
            self._refuse_prompt(str(length))

    def refuse_if_far_too_long(self, text: str) -> None:  # noqa: B027
        """A chance to refuse a huge prompt before the cost of encoding all of it."""

    def _refuse_prompt(self, length: str) -> NoReturn:
        raise InputError(Message("context", length=length, model=self.name, most=self.context_length))

    # Tokens to text

    @abstractmethod
    def decode(self, tokens: Sequence[int]) -> str: ...

    def piece(self, token: int) -> str:
        """A label for one token by itself."""
        return self.decode([token])

    def token_bytes(self, token: int) -> bytes | None:
        """The UTF-8 bytes that a token adds to a text. None, for every token, if that depends on its neighbours."""
        return None

    @property
    def drops_leading_space(self) -> bool:
        """Whether a text's first token has a space in its bytes that is not part of the text, as in SentencePiece."""
        return False

    # Tokens to logits

    @abstractmethod
    def predict(self, tokens: Sequence[int]) -> Prediction:
        """The prediction after `tokens`."""

    def new_cache(self, sequences: int = 1) -> KVCache:
        """An empty cache. `sequences` is how many it is likely to hold at once: a hint, not a limit."""
        return StatelessCache(self.predict)

    def predict_each(self, tokens: Sequence[int]) -> Iterator[Prediction]:
        """The prediction after each token in turn, as one pass over all of them would give it."""
        cache = self.new_cache()
        sequence_id = cache.new_sequence()
        try:
            for chunk in self.in_chunks(tokens, _SCORED_AT_ONCE):
                yield from cache.extend([Extension(sequence_id, chunk, logits_to_keep=len(chunk))])[0]
        finally:
            cache.drop(sequence_id)

    def forget_prefixes(self) -> None:  # noqa: B027
        """Frees what the model keeps of earlier calls' tokens, if it keeps any."""

    def is_past_longrope_boundary(self, length: int) -> bool:
        return self.longrope_boundary is not None and length > self.longrope_boundary

    def in_chunks(self, tokens: Sequence[int], size: int) -> list[Sequence[int]]:
        """A whole sequence, cut up to be read. The first chunk reaches past a LongRoPE boundary that it crosses."""
        first_size = size
        if self.longrope_boundary is not None and len(tokens) > self.longrope_boundary:
            first_size = max(size, self.longrope_boundary + 1)
        later_starts = range(first_size, len(tokens), size)
        return [tokens[:first_size], *(tokens[start : start + size] for start in later_starts)]

    def attention(self, tokens: Sequence[int], queries: int) -> Floats:
        """The weights of the last `queries` tokens, as (layers, heads, queries, tokens)."""
        raise InputError(Message("no_attention", model=self.name))

    def attention_after(self, cache: KVCache, sequence_id: int, tokens: Sequence[int], queries: int) -> Floats:
        """Like `attention`, for a text that starts with a sequence in this model's cache and goes on with `tokens`."""
        return self.attention([*cache.sequences()[sequence_id], *tokens], queries)
