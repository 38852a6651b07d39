"""Where each token of a text looks."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cuaderno.errors import InputError, import_pandas
from cuaderno.lab import examples
from cuaderno.language import say
from cuaderno.language.display import visible
from cuaderno.language.tables import Table, Tabular
from cuaderno.models import Model, as_language_model
from cuaderno.sampling import formulas
from cuaderno.sampling.inputs import Floats

MAX_TOKENS = 256  # the weights grow with the square of the text
_MAX_MATRIX_TOKENS = 10  # a longer text gets a list of each token's strongest weights instead
_MAX_LABEL_CHARACTERS = 12
_STRONGEST_WEIGHTS = 4
_SMALLEST_SHOWN_WEIGHT = 0.005  # anything less would print as 0.00


@dataclass(repr=False, eq=False)
class AttentionMap(Tabular):
    """`weights` is one layer's and one head's, or the mean over those not chosen. Its rows are the last tokens."""

    tokens: list[str]
    all_weights: Floats  # (layers, heads, queries, keys)
    layer: int | None = None
    head: int | None = None

    def __post_init__(self) -> None:
        for name, choice, count in self._choices():
            if choice is not None and not -count <= choice < count:
                raise InputError(f"{name} must be from 0 to {count - 1}; got {choice}")

    @property
    def weights(self) -> Floats:
        chosen = self.all_weights
        if self.layer is not None:
            chosen = chosen[[self.layer]]
        if self.head is not None:
            chosen = chosen[:, [self.head]]
        return np.asarray(chosen.mean(axis=(0, 1), dtype=float))

    def caption(self, lang: str | None = None) -> str:
        """Such as "layer: 3, head: mean of 9"."""
        parts = []
        for name, choice, count in self._choices():
            if count == 1:
                continue
            value = say("lab.mean_of", lang, count=count) if choice is None else choice % count  # -1 is the last
            parts.append(f"{say(f'lab.{name}', lang)}: {value}")
        return ", ".join(parts)

    def table(self, lang: str | None = None) -> Table:
        labels = [visible(token, _MAX_LABEL_CHARACTERS) for token in self.tokens]
        weights = self.weights
        queries = zip(labels[-len(weights) :], weights, strict=True)
        caption = self.caption(lang)
        notes = [caption] if caption else []
        if len(labels) <= _MAX_MATRIX_TOKENS:
            rows = [[label, *(_cell(weight) for weight in row)] for label, row in queries]
            return Table([say("lab.query", lang), *labels], rows, notes=notes)
        rows = [[label, _strongest(row, labels)] for label, row in queries]
        return Table([say("lab.query", lang), say("lab.looks_at", lang)], rows, notes=notes, text_columns=2)

    def to_frame(self) -> Any:
        pandas = import_pandas()
        weights = self.weights
        return pandas.DataFrame(weights, index=self.tokens[-len(weights) :], columns=self.tokens)

    def to_dict(self) -> dict[str, Any]:
        layers, heads = self.all_weights.shape[:2]
        return {
            "tokens": self.tokens,
            "weights": self.weights.tolist(),
            "layer": self.layer,
            "head": self.head,
            "layers": layers,
            "heads": heads,
        }

    def plot(self, ax: Any = None, lang: str | None = None) -> Any:
        from cuaderno.plots import attention_map

        return attention_map(self.weights, self.tokens, self.caption(lang), ax=ax, lang=lang)

    def _choices(self) -> list[tuple[str, int | None, int]]:
        """For the layer and the head: its name, the one chosen, and how many there are."""
        layers, heads = self.all_weights.shape[:2]
        return [("layer", self.layer, layers), ("head", self.head, heads)]


def _cell(weight: float) -> str:
    """Empty for a token that the causal mask hides."""
    return f"{weight:.3f}" if weight else ""


def _strongest(weights: Floats, labels: list[str]) -> str:
    strongest = np.argsort(-weights)[:_STRONGEST_WEIGHTS]
    return "  ".join(f"{labels[key]} {weights[key]:.2f}" for key in strongest if weights[key] >= _SMALLEST_SHOWN_WEIGHT)


def attention(
    model: Model, text: str, layer: int | None = None, head: int | None = None, chat: bool = False
) -> AttentionMap:
    """The attention weights of an open model over `text`. With no layer or head, their mean."""
    model = as_language_model(model)
    tokens = model.prompt_tokens(text, chat)
    if len(tokens) > MAX_TOKENS:
        raise InputError(f"the text has {len(tokens)} tokens and attention takes up to {MAX_TOKENS}; shorten it")
    return AttentionMap([model.piece(token) for token in tokens], model.attention(tokens, len(tokens)), layer, head)


def example_attention() -> AttentionMap:
    """The lesson's four words, with its hand-set queries, keys and values."""
    _, weights = formulas.attention(examples.QUERIES, examples.KEYS, examples.VALUES)
    return AttentionMap(list(examples.PHRASE), weights[None, None])  # one layer with one head
