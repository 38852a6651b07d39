"""How surprising a model finds a given text."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from cuaderno.errors import InputError
from cuaderno.generation.results import perplexity_of
from cuaderno.generation.text import texts_of
from cuaderno.models import LanguageModel, Model, Prediction, as_language_model
from cuaderno.sampling.inputs import as_logits


@dataclass(slots=True)
class ScoredToken:
    token: int
    text: str
    probability: float
    surprise: float  # in bits; infinite if the model holds the token impossible


@dataclass(repr=False)
class Score:
    """`context` is the opening token, which nothing predicts and which is not scored."""

    steps: list[ScoredToken]
    context: str
    chat: bool
    windowed: bool  # the text is longer than the model's context, so later tokens saw only part of it

    @property
    def log_probability(self) -> float:
        """The natural logarithm of the text's probability."""
        return -math.log(2) * math.fsum(step.surprise for step in self.steps)

    @property
    def perplexity(self) -> float:
        return perplexity_of(step.surprise for step in self.steps)

    @property
    def impossible(self) -> list[str]:
        return [step.text.strip() for step in self.steps if step.surprise == math.inf]

    @property
    def perplexity_known(self) -> float:
        """Over the tokens that are not impossible."""
        return perplexity_of(step.surprise for step in self.steps if step.surprise < math.inf)

    def plot(self, ax: Any = None, lang: str | None = None) -> Any:
        from cuaderno.plots import surprise_timeline

        return surprise_timeline([s.text for s in self.steps], [s.surprise for s in self.steps], ax=ax, lang=lang)

    def to_dict(self) -> dict[str, Any]:
        names = "perplexity", "perplexity_known", "log_probability", "impossible", "context", "chat", "windowed"
        return {name: getattr(self, name) for name in names} | {"steps": [asdict(step) for step in self.steps]}

    def __repr__(self) -> str:
        return f"Score(tokens={len(self.steps)}, perplexity={self.perplexity:.4g}, impossible={self.impossible})"


def score(model: Model, text: str, chat: bool = False) -> Score:
    """Each token's surprise, given the ones before it. With `chat`, the text is a user's turn in the template."""
    model = as_language_model(model)
    tokens, texts = (model.encode_chat(text, None), None) if chat else model.encode_whole(text)
    if len(tokens) < 2:
        raise InputError("there is nothing to score: the text needs a token to start from and one to predict")
    texts = texts or texts_of(model, tokens)
    steps = []
    for token, shown, prediction in zip(tokens[1:], texts[1:], _predictions(model, tokens[:-1]), strict=True):
        surprise = _surprise(prediction, token)
        steps.append(ScoredToken(token, shown, 2**-surprise, surprise))
    return Score(steps, texts[0], chat, len(tokens) - 1 > (model.context_length or math.inf))


def _predictions(model: LanguageModel, tokens: Sequence[int]) -> Iterator[Prediction]:
    """Past the model's context, the window slides by half, so that each token still sees half a context."""
    window, start, done = model.context_length or len(tokens), 0, 0
    while done < len(tokens):
        for position, prediction in enumerate(model.predict_each(tokens[start : start + window]), start):
            if position == done:
                done += 1
                yield prediction
        start = done - window // 2


def _surprise(prediction: Prediction, token: int) -> float:
    logits = as_logits(prediction.logits)
    own = logits[token : token + 1] if prediction.ids is None else logits[np.asarray(prediction.ids) == token]
    if not len(own):
        return math.inf
    top = logits.max()
    return float(np.log(np.exp(logits - top).sum()) + (top - own[0])) / math.log(2)
