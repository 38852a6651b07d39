"""A subword tokenizer and its chat template, whichever engine runs them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from cuaderno.errors import InputError
from cuaderno.models.prompts import Messages
from cuaderno.models.reasoning import template_variables, with_reasoning
from cuaderno.models.roles import ways_to_put

# Stands for a message's text while the template around it is rendered. No template alters private-use characters.
_PLACEHOLDER = "\ue000text\ue000"
_REMEMBERED_CONVERSATIONS = 256


class Tokenizer(ABC):
    name: str
    vocabulary_size: int  # less any padding that the model has beyond the tokenizer
    end_tokens: set[int]
    bos_token: int | None  # the token that it puts before every text, if there is one
    start_token: int  # what an empty prompt starts from
    chat_template: str
    drops_leading_space = False
    always_starts_with_bos = False  # llama.cpp adds BOS to a chat too, so the template of a GGUF file may leave it out

    @abstractmethod
    def tokenize(self, text: str, *, parse_special: bool, add_special: bool) -> list[int]:
        """With `parse_special`, text such as "<|end|>" becomes that token. `add_special` adds BOS and its like."""

    @abstractmethod
    def token_bytes(self, token: int) -> bytes | None:
        """The UTF-8 bytes that a token adds to a text. None, for every token, if that depends on its neighbours."""

    @abstractmethod
    def render_chat(self, messages: Messages, variables: Mapping[str, Any]) -> str:
        """The template's text for these messages, up to where the reply starts."""

    @abstractmethod
    def for_llguidance(self) -> Any:
        """This tokenizer as an `LLTokenizer`. It takes about a second."""

    def decode(self, tokens: Sequence[int]) -> str:
        text = b"".join(self.token_bytes(token) or b"" for token in tokens).decode(errors="replace")
        return text.removeprefix(" ") if self.drops_leading_space else text

    def piece(self, token: int) -> str:
        """A label for one token. Part of a character shows as its bytes."""
        data = self.token_bytes(token)
        return self.decode([token]) if data is None else data.decode(errors="backslashreplace")

    def encode(self, text: str) -> list[int]:
        return self.tokenize(_valid_unicode(text), parse_special=False, add_special=True) or [self.start_token]

    def encode_with_special_tokens(self, text: str) -> list[int]:
        tokens = self.tokenize(_valid_unicode(text), parse_special=True, add_special=False)
        return self._as_chat_prompt(tokens) or [self.start_token]

    def encode_chat(self, messages: Messages, thinking: bool = False) -> list[int]:
        """The template's own special tokens are tokens, and any that the messages spell stay text."""
        messages = self._as_the_template_takes_them(messages, thinking)
        contents = [_valid_unicode(message["content"]) for message in messages]
        contents_as_text = [self._as_text(content) for content in contents]
        if contents_as_text == [self._as_template(content) for content in contents]:
            return self._as_chat_prompt(self._as_template(self._rendered(messages, thinking)))

        # A message spells a special token, so the messages and the template around them are tokenized apart.
        placeholders = [message | {"content": _PLACEHOLDER} for message in messages]
        opening, *closings = self._rendered(placeholders, thinking).split(_PLACEHOLDER)
        if len(closings) != len(contents):
            raise InputError(f"the text spells a special token, which the template of {self.name} cannot keep as text")
        tokens = self._as_template(opening)
        for content, closing in zip(contents_as_text, closings, strict=True):
            tokens += content + self._as_template(closing)
        return self._as_chat_prompt(tokens)

    def encode_continuation(self, text: str, may_add_space: bool) -> list[int]:
        """For a text that follows other tokens. SentencePiece puts a space before any text that it is given alone."""
        tokens = self._as_text(_valid_unicode(text))
        if may_add_space and not text.startswith(" "):
            return tokens
        line_break = self._as_text("\n")
        after_line_break = self._as_text(f"\n{text}")
        has_space_added = self.token_bytes(line_break[0]) == b" " if line_break else False
        if has_space_added and after_line_break[: len(line_break)] == line_break:
            return after_line_break[len(line_break) :]
        return tokens

    def _as_chat_prompt(self, tokens: list[int]) -> list[int]:
        lacks_bos = self.always_starts_with_bos and tokens[:1] != [self.bos_token]
        return [self.bos_token, *tokens] if lacks_bos and self.bos_token is not None else tokens

    def _as_text(self, text: str) -> list[int]:
        return self.tokenize(text, parse_special=False, add_special=False)

    def _as_template(self, text: str) -> list[int]:
        return self.tokenize(text, parse_special=True, add_special=False)

    def _as_the_template_takes_them(self, messages: Messages, thinking: bool) -> Messages:
        """Many templates drop a message whose role they lack, without a word, and others refuse it."""
        if any(message.get("tool_calls") for message in messages) and "tool_calls" not in self.chat_template:
            raise InputError(f"the chat template of {self.name} would drop the tool calls in this conversation")
        if all(message["role"] in ("user", "assistant") for message in messages):
            return messages
        ways = ways_to_put(messages, self.chat_template)
        kind = self.chat_template, thinking, *(message["role"] for message in messages)
        known = self._way_for
        way = known.get(kind)
        if way is None:
            way = self._first_way_that_is_kept(ways, thinking)
            if len(known) < _REMEMBERED_CONVERSATIONS:
                known[kind] = way
        return ways[way]

    @cached_property
    def _way_for(self) -> dict[tuple[Any, ...], int]:
        """By a conversation's roles. A batch has few kinds, and rendering one again for each prompt is slow."""
        return {}

    def _first_way_that_is_kept(self, ways: list[Messages], thinking: bool) -> int:
        for index, messages in enumerate(ways[:-1]):
            with suppress(InputError):
                self._refuse_if_one_is_dropped(messages, thinking)
                return index
        self._refuse_if_one_is_dropped(ways[-1], thinking)
        return len(ways) - 1

    def _refuse_if_one_is_dropped(self, messages: Messages, thinking: bool) -> None:
        marked = [message | {"content": f"\ue000{index}\ue000"} for index, message in enumerate(messages)]
        rendered = self._rendered(marked, thinking)
        for message in marked:
            # A template may leave out what the assistant said on its way to calling a tool.
            if message["content"] not in rendered and message["role"] != "assistant":
                raise InputError(f"the chat template of {self.name} would drop a {message['role']} message")

    def _rendered(self, messages: Messages, thinking: bool) -> str:
        """Up to where the model goes on: in a new reply, or in the last message if that is its own."""
        *earlier, last = messages
        if last["role"] != "assistant":
            return with_reasoning(self._rendered_for_a_reply(messages, thinking), self.chat_template, thinking)
        # A template closes a message and may trim it, so the text is put in afterwards.
        rendered = self._rendered_for_a_reply([*earlier, last | {"content": _PLACEHOLDER}], thinking)
        before, found, _ = rendered.rpartition(_PLACEHOLDER)
        if not found:
            raise InputError(f"the chat template of {self.name} cannot continue an assistant's message")
        return before + last["content"]

    def _rendered_for_a_reply(self, messages: Messages, thinking: bool) -> str:
        from jinja2 import TemplateError  # slow to import, and the n-gram model needs none

        try:
            return self.render_chat(messages, template_variables(self.chat_template, thinking))
        except (TemplateError, TypeError, ValueError) as error:
            raise InputError(f"the chat template of {self.name} refuses this conversation: {error}") from error


def _valid_unicode(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"the text is not valid Unicode at character {error.start}") from None
    return text
