"""A subword tokenizer and its chat template, whichever engine runs them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from cuaderno.errors import InputError

Messages = list[dict[str, str]]

# Stands for a message's text while the template around it is rendered. No template alters private-use characters.
_PLACEHOLDER = "\ue000text\ue000"


class Tokenizer(ABC):
    name: str
    vocabulary_size: int  # less any padding that the model has beyond the tokenizer
    end_tokens: set[int]
    bos_token: int | None  # the token that it puts before every text, if there is one
    start_token: int  # what an empty prompt starts from
    chat_template: str
    drops_leading_space = False

    @abstractmethod
    def tokenize(self, text: str, *, parse_special: bool, add_special: bool) -> list[int]:
        """With `parse_special`, text such as "<|end|>" becomes that token. `add_special` adds BOS and its like."""

    @abstractmethod
    def token_bytes(self, token: int) -> bytes | None:
        """The UTF-8 bytes that a token adds to a text. None, for every token, if that depends on its neighbours."""

    @abstractmethod
    def render_chat(self, messages: Messages, variables: Mapping[str, Any]) -> str:
        """The template's text for these messages, up to where the reply starts."""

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

    def encode_chat(self, text: str, system: str | None, variables: Mapping[str, Any]) -> list[int]:
        """The template's own special tokens are tokens, and any that the messages spell stay text."""
        contents = {"user": text} if system is None else {"system": system, "user": text}
        contents_as_text = [self._as_text(_valid_unicode(content)) for content in contents.values()]
        contents_as_template = [self._as_template(content) for content in contents.values()]
        if contents_as_text == contents_as_template:
            return self._as_chat_prompt(self._as_template(self._rendered(contents, variables)))

        # A message spells a special token, so the messages and the template around them are tokenized apart.
        placeholders = dict.fromkeys(contents, _PLACEHOLDER)
        opening, *closings = self._rendered(placeholders, variables).split(_PLACEHOLDER)
        if len(closings) != len(contents):
            raise InputError(f"the text spells a special token, which the template of {self.name} cannot keep as text")
        tokens = self._as_template(opening)
        for content, closing in zip(contents_as_text, closings, strict=True):
            tokens += content + self._as_template(closing)
        return self._as_chat_prompt(tokens)

    def _as_chat_prompt(self, tokens: list[int]) -> list[int]:
        """A rendered template is the whole prompt, unless the engine's convention is to add to it."""
        return tokens

    def _as_text(self, text: str) -> list[int]:
        return self.tokenize(text, parse_special=False, add_special=False)

    def _as_template(self, text: str) -> list[int]:
        return self.tokenize(text, parse_special=True, add_special=False)

    def _rendered(self, contents: dict[str, str], variables: Mapping[str, Any]) -> str:
        from jinja2 import TemplateError  # it comes with the extras

        messages = [{"role": role, "content": content} for role, content in contents.items()]
        try:
            return self.render_chat(messages, variables)
        except (TemplateError, ValueError) as error:
            raise InputError(f"the chat template of {self.name} refuses this conversation: {error}") from error


def _valid_unicode(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"the text is not valid Unicode at character {error.start}") from None
    return text
