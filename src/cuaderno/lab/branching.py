"""Looking at any point of a generated text, and going on from there, without running the model again for it."""

import threading
from collections import OrderedDict, abc
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from cuaderno.errors import InputError
from cuaderno.generation.detokenizer import detokenizer_for
from cuaderno.generation.engine import run_engine
from cuaderno.generation.requests import check_sampler
from cuaderno.generation.results import FinishReason
from cuaderno.generation.runner import ModelRunner
from cuaderno.generation.sequence import Sequence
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

    prompt: abc.Sequence[int]
    path: abc.Sequence[tuple[int, float]] = ()

    @property
    def tokens(self) -> list[int]:
        return [*self.prompt, *(token for token, _ in self.path)]

    def run(self, sampler: Sampler, seed: int | None = None) -> Run:
        """The run as it stands here. The i-th token takes the seed's i-th uniform on every branch."""
        run = sampler.start(seed)
        for token, probability in self.path:
            run.replay(token, probability)
        return run


class Workbench:
    """A model, with the logits that it gave most recently."""

    def __init__(self, model: LanguageModel) -> None:
        self.model = model
        self._runner = ModelRunner(model, expected_sequences=2)  # the one kept, and its fork
        self._predictions = _RecentPredictions()
        self._last_attention: tuple[list[int], Floats] | None = None

    def position(self, prompt: str, chat: bool, path: abc.Sequence[tuple[int, float]]) -> Position:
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
        check_sampler(sampler, self.model)
        if choice is not None:
            step = self._step_with_choice(position, sampler, seed, choice)
            yield step
            position = replace(position, path=[*position.path, (choice, step.probability)])
            if choice in self.model.end_tokens:
                yield "end"
                return
            if len(position.tokens) == self.model.context_length:
                yield "length"
                return

        tokens = position.tokens
        sequence = Sequence(self.model, tokens, position.run(sampler, seed), max_tokens, alternatives=ALTERNATIVES)
        with closing(run_engine(self._runner, [sequence])) as outputs:
            for _, prediction, steps in outputs:
                self._predictions.remember(tokens, prediction)
                for step in steps:
                    tokens.append(step.token)
                    yield step
        yield sequence.finish_reason or "length"

    def attention(self, tokens: list[int], layer: int | None, head: int | None) -> AttentionMap:
        """The rows of the last few tokens. Another layer or head of the same tokens costs nothing."""
        last = self._last_attention
        if last and last[0] == tokens:
            weights = last[1]
        else:
            weights = self._runner.attention(tokens, min(len(tokens), ATTENTION_ROWS))
            self._last_attention = (tokens, weights)
        return AttentionMap([self.model.piece(token) for token in tokens], weights, layer, head)

    def _step_with_choice(self, position: Position, sampler: Sampler, seed: int, token: int) -> Step:
        """The step that is drawn at `position`, with one of its alternatives in place of its token."""
        logits, ids = self._predict(position.tokens)
        drawn = position.run(sampler, seed).step(logits, ids=ids, alternatives=ALTERNATIVES)
        chosen = next((alternative for alternative in drawn.alternatives if alternative.token == token), None)
        if chosen is None:
            raise InputError(f"token {token} is not one of the alternatives here")
        step = replace(drawn, token=token, probability=chosen.probability, model_probability=chosen.model_probability)
        detokenizer_for(self.model, position.tokens).add_step(step)
        return step

    def _predict(self, tokens: list[int]) -> Prediction:
        prediction = self._predictions.recall(tokens) or self._runner.predict(tokens)
        self._predictions.remember(tokens, prediction)
        return prediction


class _RecentPredictions:
    """The predictions used most recently, by the hash of the tokens before them. Threads may share it."""

    def __init__(self) -> None:
        self._by_hash: OrderedDict[int, Prediction] = OrderedDict()
        self._lock = threading.Lock()

    def recall(self, tokens: list[int]) -> Prediction | None:
        with self._lock:
            return self._by_hash.get(hash(tuple(tokens)))

    def remember(self, tokens: list[int], prediction: Prediction) -> None:
        capacity = min(CACHED_ROWS, CACHED_BYTES // np.asarray(prediction.logits).nbytes)
        key = hash(tuple(tokens))
        with self._lock:
            self._by_hash[key] = prediction
            self._by_hash.move_to_end(key)
            while len(self._by_hash) > capacity:
                self._by_hash.popitem(last=False)
