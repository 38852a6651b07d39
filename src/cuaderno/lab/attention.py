"""Where each token of a text looks."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cuaderno.errors import InputError
from cuaderno.lab import examples
from cuaderno.language import say
from cuaderno.language.display import visible
from cuaderno.language.tables import Table, Tabular
from cuaderno.models import Model, as_language_model
from cuaderno.sampling import formulas
from cuaderno.sampling.inputs import Floats

MAX_TOKENS = 256  # the weights grow with the square of the text
_WIDEST_TABLE = 10


@dataclass(repr=False, eq=False)
class AttentionMap(Tabular):
    """`weights` is one layer's and one head's, or the mean over those not chosen. Its rows are the last tokens."""

    tokens: list[str]
    all_weights: Floats  # (layers, heads, queries, keys)
    layer: int | None = None
    head: int | None = None

    def __post_init__(self) -> None:
        for name, choice, count in zip(
            ("layer", "head"), (self.layer, self.head), self.all_weights.shape, strict=False
        ):
            if choice is not None and not -count <= choice < count:
                raise InputError(f"{name} must be from 0 to {count - 1}; got {choice}")

    @property
    def weights(self) -> Floats:
        layers = self.all_weights if self.layer is None else self.all_weights[[self.layer]]
        return np.asarray((layers if self.head is None else layers[:, [self.head]]).mean(axis=(0, 1), dtype=float))

    def caption(self, lang: str | None = None) -> str:
        choices = zip(("layer", "head"), (self.layer, self.head), self.all_weights.shape, strict=False)
        return ", ".join(
            f"{say(f'lab.{name}', lang)}: {say('lab.mean_of', lang, count=count) if choice is None else choice % count}"
            for name, choice, count in choices
            if count > 1
        )

    def table(self, lang: str | None = None) -> Table:
        labels, weights, notes = [visible(token, 12) for token in self.tokens], self.weights, [self.caption(lang)]
        queries = zip(labels[-len(weights) :], weights, strict=True)
        if len(labels) <= _WIDEST_TABLE:
            rows = [[label, *(f"{weight:.3f}" if weight else "" for weight in row)] for label, row in queries]
            return Table([say("lab.query", lang), *labels], rows, notes=list(filter(None, notes)))
        rows = [
            [label, "  ".join(f"{labels[i]} {row[i]:.2f}" for i in np.argsort(-row)[:4] if row[i] >= 0.005)]
            for label, row in queries
        ]
        return Table([say("lab.query", lang), say("lab.looks_at", lang)], rows, notes=notes, text_columns=2)

    def to_frame(self) -> Any:
        import pandas

        return pandas.DataFrame(self.weights, index=self.tokens[-self.all_weights.shape[2] :], columns=self.tokens)

    def to_dict(self) -> dict[str, Any]:
        layers, heads = self.all_weights.shape[:2]
        chosen = {"layer": self.layer, "head": self.head, "layers": layers, "heads": heads}
        return {"tokens": self.tokens, "weights": self.weights.tolist()} | chosen

    def plot(self, ax: Any = None, lang: str | None = None) -> Any:
        from cuaderno.plots import attention_map

        return attention_map(self.weights, self.tokens, self.caption(lang), ax=ax, lang=lang)


def attention(
    model: Model, text: str, layer: int | None = None, head: int | None = None, chat: bool = False
) -> AttentionMap:
    model = as_language_model(model)
    tokens = model.prompt_tokens(text, chat)
    if len(tokens) > MAX_TOKENS:
        raise InputError(f"the text has {len(tokens)} tokens and attention takes up to {MAX_TOKENS}; shorten it")
    return AttentionMap([model.piece(token) for token in tokens], model.attention(tokens, len(tokens)), layer, head)


def example_attention() -> AttentionMap:
    """The lesson's four words, with its hand-set queries, keys and values."""
    _, weights = formulas.attention(examples.QUERIES, examples.KEYS, examples.VALUES)
    return AttentionMap(list(examples.PHRASE), weights[None, None])
