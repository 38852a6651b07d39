"""The fields of each request that the page sends, and their limits."""

import json
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from cuaderno.errors import InputError
from cuaderno.sampling.notation import parse_setting
from cuaderno.sampling.sampler import Sampler
from cuaderno.sampling.settings import CONTROLS

LIMITS = {
    "request_bytes": 1_000_000,
    "prompt_characters": 8000,
    "text_tokens": 4096,  # of a branch
    "new_tokens": 2000,  # in one go
    "attention_tokens": 1200,
    "example_rows": 8,
}

_Text = Annotated[str, Meta(max_length=LIMITS["prompt_characters"])]
_Whole = Annotated[int, Meta(ge=0, le=2**53)]  # JavaScript's numbers are exact up to there
_Probability = Annotated[float, Meta(ge=0, le=1.001)]  # rounding can take a certain token just over 1
_Path = Annotated[list[tuple[int, _Probability]], Meta(max_length=LIMITS["text_tokens"])]
_MatrixRow = Annotated[list[float], Meta(max_length=LIMITS["example_rows"])]
_Matrix = Annotated[list[_MatrixRow], Meta(max_length=LIMITS["example_rows"])]


class Setup(Struct):
    """It has no fields."""


class AboutText(Struct):
    """What every request about a text has."""

    source: _Text = ""  # "lesson", "ngram" or "model"
    prompt: _Text = ""
    chat: bool = False
    path: _Path = field(default_factory=list)  # the tokens after the prompt, each with the probability of its draw
    settings: dict[str, Any] = field(default_factory=dict)  # the sampler's, written as their flags are

    def sampler(self) -> Sampler:
        if unknown := self.settings.keys() - CONTROLS.keys():
            raise InputError(f"there is no setting {min(unknown)!r}")
        return Sampler(**{name: parse_setting(name, str(text), name) for name, text in self.settings.items()})


class Look(AboutText):
    lang: _Text = ""
    draw: bool = False
    seed: _Whole | None = None


class Generate(AboutText):
    seed: _Whole = 0
    max_tokens: Annotated[int, Meta(ge=1, le=LIMITS["new_tokens"])] = 64
    choice: _Whole | None = None  # the token that starts a branch


class Attention(AboutText):
    upto: Annotated[int, Meta(ge=1)] | None = None  # how many tokens to read; the last of them is the one that looks
    layer: _Whole | None = None  # None is the mean of all
    head: _Whole | None = None


class Recipe(AboutText):
    seed: _Whole = 0
    max_tokens: _Whole | None = None  # with it the recipe generates; without, it inspects the next token


class ExampleAttention(Struct):
    q: _Matrix
    k: _Matrix
    v: _Matrix
    causal: bool = False


class Notebook(Struct):
    note: _Whole | None = None  # an index into the library's notes; without it, the note is `text`
    text: str = ""
    use_model: bool = False
    seed: _Whole | None = None


Shape = TypeVar("Shape", bound=Struct)


def parse(body: bytes, shape: type[Shape]) -> Shape:
    # json reads the text, since a browser can send half of an emoji, which msgspec's own reader refuses.
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InputError("the request must be a JSON object")
    given = {_valid_unicode(name): _valid_unicode(value) for name, value in fields.items() if value is not None}
    try:
        return msgspec.convert(given, shape)
    except msgspec.ValidationError as error:
        raise InputError(_field_first(str(error))) from None


def _valid_unicode(value: Any) -> Any:
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _field_first(message: str) -> str:
    """msgspec's "Expected `int` >= 0 - at `$.seed`" becomes "seed: expected int >= 0"."""
    problem, _, name = message.replace("`", "").partition(" - at $.")
    return f"{name or 'the request'}: {problem[0].lower()}{problem[1:]}"
