"""How surprising a model finds a given text."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

import numpy as np

from cuaderno.errors import InputError
from cuaderno.generation.detokenizer import detokenizer_for
from cuaderno.generation.results import perplexity_of
from cuaderno.models import LanguageModel, Model, Prediction, as_language_model
from cuaderno.sampling.formulas import log_probability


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

        texts = [step.text for step in self.steps]
        surprises = [step.surprise for step in self.steps]
        return surprise_timeline(texts, surprises, ax=ax, lang=lang)

    def to_dict(self) -> dict[str, Any]:
        return {
            "perplexity": self.perplexity,
            "perplexity_known": self.perplexity_known,
            "log_probability": self.log_probability,
            "impossible": self.impossible,
            "context": self.context,
            "chat": self.chat,
            "windowed": self.windowed,
            "steps": [asdict(step) for step in self.steps],
        }

    def __repr__(self) -> str:
        return f"Score(tokens={len(self.steps)}, perplexity={self.perplexity:.4g}, impossible={self.impossible})"


def score(model: Model, text: str, chat: bool = False, *, special_tokens: bool = False) -> Score:
    """Each token's surprise, given the ones before it.

    With `chat`, the text is a user's turn in the template. With `special_tokens`, it has its template already.
    """
    model = as_language_model(model)
    tokens, texts = _tokens_and_texts(model, text, chat, special_tokens)
    if len(tokens) < 2:
        raise InputError("there is nothing to score: the text needs a token to start from and one to predict")
    contexts = tokens[:-1]  # nothing follows the last token
    steps = []
    for token, token_text, prediction in zip(tokens[1:], texts[1:], _predict_in_windows(model, contexts), strict=True):
        surprise = _surprise(prediction, token)
        steps.append(ScoredToken(token, token_text, 2**-surprise, surprise))
    windowed = len(contexts) > (model.context_length or math.inf)
    return Score(steps, texts[0], chat, windowed)


def _tokens_and_texts(model: LanguageModel, text: str, chat: bool, special_tokens: bool) -> tuple[list[int], list[str]]:
    if chat or special_tokens:
        tokens, texts = model.encode_as(text, chat, None, special_tokens), None
    else:
        tokens, texts = model.encode_whole(text)
    if texts is None:
        detokenizer = detokenizer_for(model)
        texts = [detokenizer.add(token) for token in tokens]
    return tokens, texts


def _predict_in_windows(model: LanguageModel, tokens: Sequence[int]) -> Iterator[Prediction]:
    """The prediction after each token. Past the model's context, each window starts with half of the one before."""
    window_size = model.context_length or len(tokens)
    yield from model.predict_each(tokens[:window_size])

    # A model that was trained with BOS first predicts badly without it, so every window starts with it.
    opening = [tokens[0]] if tokens[0] == model.bos_token and window_size > 1 else []
    overlap = window_size // 2  # tokens that are only context, the opening included
    for start in range(window_size, len(tokens), window_size - overlap):
        context = [*opening, *tokens[start - overlap + len(opening) : start]]
        new = tokens[start : start + window_size - overlap]
        yield from islice(model.predict_each([*context, *new]), overlap, None)


def _surprise(prediction: Prediction, token: int) -> float:
    """In bits; infinite for a token that the prediction has no logit for."""
    if prediction.ids is None:
        columns = [token] if token < len(prediction.logits) else []
    else:
        columns = np.flatnonzero(np.asarray(prediction.ids) == token).tolist()
    if not columns:
        return math.inf
    return 0.0 - log_probability(prediction.logits, columns[0]) / math.log(2)
