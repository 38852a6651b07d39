"""Looking at any point of a generated text, and going on from there, without running the model again for it."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cuaderno.errors import InputError
from cuaderno.generation import Stream
from cuaderno.generation.results import FinishReason
from cuaderno.generation.text import Detokenizer
from cuaderno.lab.attention import AttentionMap
from cuaderno.lab.inspection import Inspection, inspect
from cuaderno.models import LanguageModel, Prediction
from cuaderno.sampling.inputs import Floats, as_ids
from cuaderno.sampling.sampler import Run, Sampler
from cuaderno.sampling.steps import Step

CACHED_BYTES = 256 * 2**20  # of logits
CACHED_ROWS = 4096
ATTENTION_ROWS = 32
ALTERNATIVES = 8


@dataclass(frozen=True)
class Position:
    """A prompt's tokens, then the generated ones, each with the probability that it was drawn with."""

    prompt: Sequence[int]
    path: Sequence[tuple[int, float]] = ()

    @property
    def tokens(self) -> list[int]:
        return [*self.prompt, *(token for token, _ in self.path)]

    def run(self, sampler: Sampler, seed: int | None = None) -> Run:
        """The run as it stands here. The i-th token takes the seed's i-th uniform on every branch."""
        run = sampler.start(seed)
        run.rng.random(len(self.path) * (1 if sampler.xtc_probability is None else 2))
        for token, probability in self.path:
            run.accept(token, probability)
        return run


class Workbench:
    """A model, with the logits that it gave most recently."""

    def __init__(self, model: LanguageModel) -> None:
        self.model = model
        self._predictions: OrderedDict[int, Prediction] = OrderedDict()
        self._attention: tuple[list[int], Floats] | None = None
        self._lock = threading.Lock()

    def position(self, prompt: str, chat: bool, path: Sequence[tuple[int, float]]) -> Position:
        as_ids([token for token, _ in path], "the path", self.model.vocabulary_size)
        position = Position(self.model.prompt_tokens(prompt, chat), path)
        self.model.check_room(len(position.tokens))
        return position

    def inspect(self, position: Position, sampler: Sampler, top: int) -> Inspection:
        logits, ids = self._predict(position.tokens)
        return inspect(logits, position.run(sampler), self.model.piece, top=top, ids=ids)

    def write(
        self, position: Position, sampler: Sampler, seed: int, max_tokens: int, choice: int | None = None
    ) -> Iterator[Step | FinishReason]:
        """Each step from `position` on, starting with the token `choice` if there is one; then why it ended."""
        if choice is not None:
            yield (chosen := self._chosen(position, sampler, seed, choice))
            position = replace(position, path=[*position.path, (choice, chosen.probability)])
            if choice in self.model.end_tokens or len(position.tokens) == self.model.context_length:
                yield "end" if choice in self.model.end_tokens else "length"
                return
        tokens = position.tokens
        steps = Stream(
            self.model, tokens.copy(), [position.run(sampler, seed)], max_tokens, (), ALTERNATIVES, reuse=True
        )
        for _, step in steps:
            self._remember(tokens, steps.predictions[0])
            tokens.append(step.token)
            yield step
        yield steps.generations[0].finish_reason or "length"

    def attention(self, tokens: list[int], layer: int | None, head: int | None) -> AttentionMap:
        """The rows of the last few tokens. Another layer or head of the same tokens costs nothing."""
        known = self._attention
        if not known or known[0] != tokens:
            known = self._attention = tokens, self.model.attention(tokens, min(len(tokens), ATTENTION_ROWS))
        return AttentionMap([self.model.piece(token) for token in tokens], known[1], layer, head)

    def _chosen(self, position: Position, sampler: Sampler, seed: int, token: int) -> Step:
        logits, ids = self._predict(position.tokens)
        step = position.run(sampler, seed).step(logits, ids=ids, alternatives=ALTERNATIVES)
        for other in step.alternatives:
            other.text = self.model.piece(other.token)
        if not (chosen := next((other for other in step.alternatives if other.token == token), None)):
            raise InputError(f"token {token} is not one of the alternatives here")
        text = "" if token in self.model.end_tokens else Detokenizer(self.model, position.tokens).add(token)
        return replace(
            step, token=token, text=text, probability=chosen.probability, model_probability=chosen.model_probability
        )

    def _predict(self, tokens: list[int]) -> Prediction:
        with self._lock:
            known = self._predictions.get(hash(tuple(tokens)))
        self._remember(tokens, prediction := known or self.model.start(tokens, 1, 0, reuse=True).first)
        return prediction

    def _remember(self, tokens: list[int], prediction: Prediction) -> None:
        rows = min(CACHED_ROWS, CACHED_BYTES // np.asarray(prediction.logits).nbytes)
        with self._lock:
            self._predictions[key := hash(tuple(tokens))] = prediction
            self._predictions.move_to_end(key)
            while len(self._predictions) > rows:
                self._predictions.popitem(last=False)
