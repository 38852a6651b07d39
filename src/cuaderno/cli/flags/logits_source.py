"""Where `inspect` and `compare` get their logits: typed, from a file, or from a model and a prompt."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import click

from cuaderno.cli.flags import options
from cuaderno.cli.flags.inputs import text_or_stdin
from cuaderno.cli.flags.model_source import ModelSource, model_options
from cuaderno.errors import InputError

if TYPE_CHECKING:
    from cuaderno.models import LanguageModel

Number = TypeVar("Number", int, float)

logits_options = options.together(
    click.argument("prompt", default=""),
    model_options,
    options.chat_option,
    options.special_tokens_option,
    click.option("--logits", metavar="X,…|FILE", help="Logits instead of a model: 2,1,0.5 or a .npy file."),
    click.option("--labels", metavar="WORD,…", help="A label for each of those logits."),
    click.option("--history", metavar="ID,…", help="The ids that penalties see. [default: the prompt's]"),
)
top_option = click.option(
    "--top", type=click.IntRange(1, 1000), default=10, show_default=True, metavar="N", help="Tokens to list."
)


class NextToken(NamedTuple):
    """The logits of the next token, and what the lab needs to name them and to apply penalties."""

    logits: Any
    ids: Any  # the token of each logit; None if they are 0, 1, 2…
    labels: Sequence[str] | Callable[[int], str] | None
    history: Sequence[int]


class LogitsSource:
    """Takes the values of `logits_options`."""

    def __init__(
        self,
        prompt: str,
        source: ModelSource,
        chat: bool,
        special_tokens: bool,
        logits: str | None,
        labels: str | None,
        history: str | None,
    ) -> None:
        if logits is not None and (prompt or source.is_given or chat or special_tokens):
            raise InputError("--logits takes the place of a model, so it goes with no prompt, --notes or --model")
        if labels is not None and logits is None:
            raise InputError("--labels names the values of --logits; a model has labels of its own")
        self.prompt = text_or_stdin(prompt)
        self.chat = chat
        self.special_tokens = special_tokens
        self.model = source.open() if logits is None else None
        self._logits = logits or ""
        self._labels = labels
        self._history = None if history is None else _parse_numbers("--history", history, int)

    @property
    def model_label(self) -> str | None:
        return self.model.label if self.model else None

    def to_dict(self) -> dict[str, Any]:
        return (self.model.described() if self.model else {"model": None, "backend": None}) | {"chat": self.chat}

    def next_token(self) -> NextToken:
        if self.model is None:
            return self._given()
        return self._predicted_by(self.model)

    def _given(self) -> NextToken:
        labels = None
        if self._labels is not None:
            labels = [label.strip() for label in self._labels.split(",")]
        return NextToken(_read_logits(self._logits), None, labels, self._history or ())

    def _predicted_by(self, model: "LanguageModel") -> NextToken:
        tokens = model.prompt_tokens(self.prompt, self.chat, special_tokens=self.special_tokens)
        logits, ids = model.predict(tokens)
        history = self._history
        if history is None:
            history = [token for token in tokens if token not in model.end_tokens]
        return NextToken(logits, ids, model.piece, history)


def _read_logits(argument: str) -> Any:
    if argument.lower().endswith(".npy"):
        return _load_npy(argument)
    return _parse_numbers("--logits", text_or_stdin(argument), float)


def _load_npy(path: str) -> Any:
    import numpy as np

    try:
        logits = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError):
        raise InputError(f"{path} is not a .npy file of numbers") from None
    is_batch_of_one = logits.ndim > 1 and logits.size == logits.shape[-1]
    return logits.reshape(-1) if is_batch_of_one else logits


def _parse_numbers(flag: str, text: str, kind: type[Number]) -> list[Number]:
    """Commas or spaces part the numbers. A list pasted from Python, or with a book's minus sign, is read too."""
    text = text.strip("[] \n").replace("−", "-")
    numbers = []
    for word in re.findall(r"[^,\s]+", text):
        try:
            numbers.append(kind(word))
        except ValueError:
            raise InputError(f"{flag} takes numbers with commas between them; got {word!r}") from None
    return numbers
