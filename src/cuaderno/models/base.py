"""What the generation loop asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

from cuaderno.errors import InputError
from cuaderno.sampling.inputs import Floats, as_array

SCORED_AT_ONCE = 128  # tokens whose logits are all held


class Prediction(NamedTuple):
    logits: Any
    ids: Any = None  # each logit's token, if they cover only some tokens


@runtime_checkable
class Model(Protocol):
    """The least that `generate`, `stream` and `score` need. Any object with these four members will do."""

    @property
    def end_tokens(self) -> Collection[int]: ...

    def encode(self, text: str) -> list[int]: ...

    def decode(self, tokens: Sequence[int]) -> str: ...

    def predict(self, tokens: Sequence[int]) -> Any:
        """The logits of the token after `tokens`, or a pair `(logits, ids)`."""


class Rows(Protocol):
    """Sequences that share a prompt and grow a token at a time."""

    first: Prediction

    def advance(self, parents: Sequence[int], tokens: Sequence[int]) -> list[Prediction]:
        """New row i is the old row `parents[i]` plus `tokens[i]`. A row that is no one's parent is dropped."""


class LanguageModel(ABC):
    """A `Model` with the rest of what the library uses. A subclass overrides what it can do better."""

    name = "custom"
    end_tokens: Collection[int] = ()
    context_length: int | None = None
    vocabulary_size: int | None = None
    has_chat_template = False

    @abstractmethod
    def encode(self, text: str) -> list[int]: ...

    @abstractmethod
    def decode(self, tokens: Sequence[int]) -> str: ...

    @abstractmethod
    def predict(self, tokens: Sequence[int]) -> Prediction: ...

    def piece(self, token: int) -> str:
        """A label for one token by itself."""
        return self.decode([token])

    def encode_chat(self, text: str, system: str | None) -> list[int]:
        raise InputError(f"{self.name} has no chat template, so it can only continue raw text")

    def encode_whole(self, text: str) -> tuple[list[int], list[str] | None]:
        """A finished text's tokens; and their texts, if decoding them would not give those back."""
        return self.encode(text), None

    def start(self, prompt: Sequence[int], rows: int, new_tokens: int, reuse: bool = False) -> Rows:
        """Reads the prompt once for up to `rows` rows.

        With `reuse`, it may start from what it last read. That is quicker, and alters the logits' last digits.
        """
        return _Uncached(self, prompt)

    def predict_each(self, tokens: Sequence[int]) -> Iterator[Prediction]:
        """The prediction after each token in turn."""
        rows = self.start(tokens[:1], 1, len(tokens))
        yield rows.first
        for token in tokens[1:]:
            yield from rows.advance([0], [token])

    def attention(self, tokens: Sequence[int], queries: int) -> Floats:
        """The weights of the last `queries` tokens, as (layers, heads, queries, tokens)."""
        raise InputError(f"{self.name} cannot give attention weights; use a transformers model, such as local")

    def prompt_tokens(self, prompt: str, chat: bool, system: str | None = None) -> list[int]:
        """A prompt that leaves room for a token more, or an error: it is never cut."""
        if not isinstance(prompt, str):
            raise InputError(f"the prompt must be text; got {type(prompt).__name__}")
        if system is not None and not chat:
            raise InputError("a system message needs a model with a chat template, and chat rather than raw text")
        tokens = self.encode_chat(prompt, system) if chat else self.encode(prompt)
        self.check_room(len(tokens))
        return tokens

    def check_room(self, length: int) -> None:
        if self.context_length and length >= self.context_length:
            raise InputError(
                f"the prompt has {length} tokens and the context of {self.name} holds {self.context_length}, "
                "the reply included; shorten the prompt"
            )


def as_language_model(model: Model) -> LanguageModel:
    if isinstance(model, LanguageModel):
        return model
    if not isinstance(model, Model):
        raise InputError(
            f"a model needs end_tokens, encode, decode and predict; got {type(model).__name__}. "
            "To use one by name, call load_model(name)"
        )
    return _Wrapped(model)


def shared_prefix(first: Sequence[int], second: Sequence[int]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))


class _Wrapped(LanguageModel):
    def __init__(self, model: Model) -> None:
        self._model = model
        self.name = getattr(model, "name", type(model).__name__)
        self.end_tokens = model.end_tokens
        self.context_length = getattr(model, "context_length", None)

    def encode(self, text: str) -> list[int]:
        return list(self._model.encode(text))

    def decode(self, tokens: Sequence[int]) -> str:
        return self._model.decode(tokens)

    def predict(self, tokens: Sequence[int]) -> Prediction:
        result = self._model.predict(list(tokens))
        paired = isinstance(result, tuple) and len(result) == 2 and hasattr(result[0], "__len__")
        logits, ids = result if paired else (result, None)
        # Copies, since a model may write every row into the same buffer.
        return Prediction(as_array(logits, "logits").copy(), None if ids is None else as_array(ids, "ids").copy())


class _Uncached:
    def __init__(self, model: LanguageModel, prompt: Sequence[int]) -> None:
        self._predict = model.predict
        self._rows = [list(prompt)]
        self.first = model.predict(prompt)

    def advance(self, parents: Sequence[int], tokens: Sequence[int]) -> list[Prediction]:
        forks = len(set(parents)) < len(parents)
        self._rows = [self._rows[parent].copy() if forks else self._rows[parent] for parent in parents]
        for row, token in zip(self._rows, tokens, strict=True):
            row.append(token)
        return [self._predict(row) for row in self._rows]
