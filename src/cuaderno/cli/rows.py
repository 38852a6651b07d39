"""Where `inspect` and `compare` get their logits: typed, from a file, or from a model and a prompt."""

import re
from pathlib import Path
from typing import Any

import click

from cuaderno.cli import options
from cuaderno.cli.output import describe_source, remark
from cuaderno.errors import InputError

row_options = options.together(
    click.argument("prompt", default=""),
    options.model_options,
    options.chat_option,
    click.option("--logits", metavar="X,…|FILE", help="Logits instead of a model: 2,1,0.5 or a .npy file."),
    click.option("--labels", metavar="WORD,…", help="A label for each of those logits."),
    click.option("--history", metavar="ID,…", help="The ids that penalties see. [default: the prompt's]"),
    click.option(
        "--top", type=click.IntRange(1, 1000), default=10, show_default=True, metavar="N", help="Tokens to list."
    ),
)


class Source:
    def __init__(
        self,
        prompt: str,
        notes: tuple[Path, ...],
        ngram: int | None,
        model: str | None,
        chat: bool,
        logits: str | None,
        labels: str | None,
        history: str | None,
    ) -> None:
        if logits is not None and (prompt or notes or ngram or model or chat):
            raise InputError("--logits takes the place of a model, so it goes with no prompt, --notes or --model")
        if labels is not None and logits is None:
            raise InputError("--labels names the values of --logits; a model has labels of its own")
        self.prompt, self.chat = options.text_or_stdin(prompt), chat
        self.model = options.open_model(model, notes, ngram) if logits is None else None
        self.about: dict[str, Any] = {"model": self.model and self.model.name, "chat": chat}
        self._logits, self._labels = logits, labels
        self._history = None if history is None else _numbers("--history", history, int)

    def row(self) -> dict[str, Any]:
        """The arguments that give the lab its logits."""
        if self.model is None:
            labels = None if self._labels is None else [label.strip() for label in self._labels.split(",")]
            return {"logits": _read_logits(self._logits or ""), "labels": labels, "history": self._history or ()}
        tokens = self.model.prompt_tokens(self.prompt, self.chat)
        logits, ids = self.model.predict(tokens)
        history = (
            [token for token in tokens if token not in self.model.end_tokens]
            if self._history is None
            else self._history
        )
        return {"logits": logits, "ids": ids, "labels": self.model.piece, "history": history}

    def announce(self, seed: int | None, lang: str | None) -> None:
        if line := describe_source(self.about["model"], self.chat, seed, lang):
            remark(line)


def _read_logits(text: str) -> Any:
    import numpy as np

    if not text.lower().endswith(".npy"):
        return _numbers("--logits", options.text_or_stdin(text), float)
    try:
        logits = np.load(text, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError):
        raise InputError(f"{text} is not a .npy file of numbers") from None
    return logits.reshape(-1) if logits.ndim > 1 and logits.size == logits.shape[-1] else logits


def _numbers(flag: str, text: str, kind: type) -> list[Any]:
    numbers = []
    for word in filter(None, re.split(r"[,\s]+", text.strip("[] \n").replace("−", "-"))):
        try:
            numbers.append(kind(word))
        except ValueError:
            raise InputError(f"{flag} takes numbers with commas between them; got {word!r}") from None
    return numbers
