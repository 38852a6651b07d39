"""From tokens to text as they come. A character that spans tokens belongs to the token that completes it."""

import codecs
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Protocol

from cuaderno.sampling.steps import Step

_LONGEST_CHARACTER = 4  # in bytes, and so in tokens
_UTF8_DECODER = codecs.getincrementaldecoder("utf-8")


class Vocabulary(Protocol):
    """What a `LanguageModel` and a `Tokenizer` both know of their tokens' text."""

    @property
    def end_tokens(self) -> Collection[int]: ...

    @property
    def drops_leading_space(self) -> bool: ...

    def token_bytes(self, token: int) -> bytes | None: ...

    def decode(self, tokens: Sequence[int]) -> str: ...

    def piece(self, token: int) -> str: ...


class Detokenizer(ABC):
    """Follows one sequence, from the end of its prompt."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    @abstractmethod
    def add(self, token: int) -> str:
        """The characters that `token` completes."""

    def add_step(self, step: Step) -> None:
        """Gives a step and its alternatives their text. An end token has none."""
        vocabulary = self._vocabulary
        step.text = "" if step.token in vocabulary.end_tokens else self.add(step.token)
        for alternative in step.alternatives:
            alternative.text = vocabulary.piece(alternative.token)


def detokenizer_for(
    vocabulary: Vocabulary, prompt: Sequence[int] = (), keep_leading_space: bool = False
) -> Detokenizer:
    """A constraint sees a token's bytes as they are, so under one the text must keep them all."""
    if vocabulary.token_bytes(0) is None:
        return _FromDecode(vocabulary, prompt)
    return _FromBytes(vocabulary, prompt, vocabulary.drops_leading_space and not keep_leading_space)


class _FromBytes(Detokenizer):
    def __init__(self, vocabulary: Vocabulary, prompt: Sequence[int], drops_leading_space: bool) -> None:
        super().__init__(vocabulary)
        self._decoder = _UTF8_DECODER(errors="replace")
        self._space_to_drop = drops_leading_space
        for token in prompt[-_LONGEST_CHARACTER:]:  # the prompt may end inside a character
            self.add(token)

    def add(self, token: int) -> str:
        data = self._vocabulary.token_bytes(token) or b""
        if self._space_to_drop and data:
            self._space_to_drop = False
            data = data.removeprefix(b" ")
        return self._decoder.decode(data)


class _FromDecode(Detokenizer):
    """For a model that has only `decode`: the latest tokens are decoded together, and what is new is kept."""

    def __init__(self, vocabulary: Vocabulary, prompt: Sequence[int]) -> None:
        super().__init__(vocabulary)
        self._window = list(prompt[-_LONGEST_CHARACTER:])
        self._shown = len(_whole_characters(vocabulary.decode(self._window)))

    def add(self, token: int) -> str:
        self._window.append(token)
        decoded = self._vocabulary.decode(self._window)
        whole = _whole_characters(decoded)
        new = whole[self._shown :]
        self._shown = max(self._shown, len(whole))
        # The window is cut back now and then, between characters, so that a token's cost does not grow.
        if len(self._window) > 2 * _LONGEST_CHARACTER and whole == decoded:
            self._window = self._window[-_LONGEST_CHARACTER:]
            self._shown = len(self._vocabulary.decode(self._window))
        return new


def _whole_characters(decoded: str) -> str:
    """An unfinished character decodes as U+FFFD."""
    return decoded.rstrip("\ufffd")
