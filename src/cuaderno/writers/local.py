"""An open model on this machine. The requests of one call are one batch, and a prompt that repeats is read once."""

from collections import abc
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cuaderno.generation import Generation, Stream, choose
from cuaderno.generation.constraints import guide_for
from cuaderno.generation.sequence import Sequence
from cuaderno.language.display import encodable
from cuaderno.models import LanguageModel, Model, as_language_model, load_model
from cuaderno.models.loading import full_name, revision_by_default
from cuaderno.models.neural import NeuralModel
from cuaderno.sampling.sampler import Sampler
from cuaderno.writers.base import Reply, Request, Writer
from cuaderno.writers.reasoning import answer_of

_PART_SIZE = 3000  # characters; small models lose the thread of anything longer
_SMALLEST_PART = 200
_CHARACTERS_PER_TOKEN = 1.5  # a cautious figure, so that a part fits with any tokenizer
_ROOM_TO_REPLY = 400  # tokens
_ROOM_TO_THINK = 2000
_PROMPT_ENDING = 32  # tokens of a prompt, in which a template may open the model's reasoning
_JUDGES_WELL_FROM = 2 * 10**9  # parameters; a 350M model does worse than the search alone


class _Prompt(NamedTuple):
    tokens: list[int]
    opens_reasoning: bool


class _Task(NamedTuple):
    request: Request
    prompt: _Prompt
    may_think: bool


class LocalWriter(Writer):
    takes_constraints = True

    def __init__(self, model: str | Model) -> None:
        self._source = model
        self.is_named = isinstance(model, str)  # and not handed over loaded
        self.name = full_name(model) if isinstance(model, str) else as_language_model(model).name

    @property
    def identity(self) -> str | None:  # type: ignore[override]
        """A model that the user built has no files to tell it by, so its results are not stored."""
        if isinstance(self._source, NeuralModel):
            revision = self._source.revision
        elif isinstance(self._source, str):
            revision = revision_by_default(self._source)
        else:
            return None
        return None if revision is None else f"{self.name} {revision}"

    @property
    def part_size(self) -> int:  # type: ignore[override]
        context_length = self._model.context_length
        if not context_length:
            return _PART_SIZE
        fitting = int(_CHARACTERS_PER_TOKEN * (context_length - _ROOM_TO_REPLY))
        return max(_SMALLEST_PART, min(_PART_SIZE, fitting))

    @property
    def judges_well(self) -> bool:  # type: ignore[override]
        return isinstance(self._model, NeuralModel) and self._model.parameter_count >= _JUDGES_WELL_FROM

    def write(self, requests: abc.Sequence[Request]) -> list[Reply]:
        prompts = {text: self._prompt_for(text) for text in {request.prompt for request in requests}}
        knows_reasoning = self._template_knows_reasoning()
        tasks = [
            _Task(
                request, prompts[request.prompt], may_think=knows_reasoning or prompts[request.prompt].opens_reasoning
            )
            for request in requests
        ]
        generations = self._generate(tasks)
        began_to_think = any(
            answer_of(generation.text) is None and not task.may_think and not task.request.constraint
            for task, generation in zip(tasks, generations, strict=True)
        )
        if began_to_think:  # nothing foretold it, so it was given no room
            generations = self._generate([task._replace(may_think=True) for task in tasks])
        return [self._as_reply(task, generation) for task, generation in zip(tasks, generations, strict=True)]

    def log_odds_of_yes(self, prompts: abc.Sequence[str]) -> list[float]:
        """Only the reply's first word is scored: whatever a model would add after it does not count."""
        options = ["Yes", "No"] if self._model.has_chat_template else [" Yes", " No"]
        log_odds = []
        for prompt in prompts:
            tokens = self._prompt_tokens(encodable(prompt))
            yes, no = choose(self._model, tokens, options, chat=False, end="").log_probabilities.values()
            log_odds.append(yes - no)
        return log_odds

    @cached_property
    def _model(self) -> LanguageModel:
        return load_model(self._source) if isinstance(self._source, str) else as_language_model(self._source)

    def _prompt_for(self, text: str) -> _Prompt:
        tokens = self._prompt_tokens(text)
        return _Prompt(tokens, opens_reasoning=answer_of(self._model.decode(tokens[-_PROMPT_ENDING:])) is None)

    def _prompt_tokens(self, text: str) -> list[int]:
        model = self._model
        if not model.has_chat_template:
            return model.prompt_tokens(f"{text}\n\n-", chat=False)
        return model.prompt_tokens(text, chat=True)

    def _template_knows_reasoning(self) -> bool:
        if not isinstance(self._model, NeuralModel):
            return False
        template = self._model.tokenizer.chat_template.strip()
        return answer_of(template) != template

    def _wants_one_line(self, request: Request) -> bool:
        """Without a template a model never ends its turn, so its line is its reply."""
        return request.one_line or not self._model.has_chat_template

    def _generate(self, tasks: list[_Task]) -> list[Generation]:
        sequences = [self._sequence(task, index) for index, task in enumerate(tasks)]
        return Stream(self._model, sequences, len(sequences)).finish() if sequences else []

    def _sequence(self, task: _Task, index: int) -> Sequence:
        request = task.request
        run = (request.sampler or Sampler()).start(np.random.default_rng([request.seed, request.number]))
        max_tokens = request.max_tokens
        stops = []
        if task.may_think and not request.constraint:  # reasoning has many lines, and comes on top of the answer
            max_tokens += _ROOM_TO_THINK
        elif self._wants_one_line(request):
            stops = ["\n"]
        guide = guide_for(self._model, request.constraint, (), 0)
        return Sequence(
            self._model, task.prompt.tokens, run, max_tokens, stops=stops, alternatives=0, index=index, guide=guide
        )

    def _as_reply(self, task: _Task, generation: Generation) -> Reply:
        stop_reason: str = generation.finish_reason or ""
        answer: str | None = generation.text
        if not task.request.constraint:  # one leaves no room to think
            answer = answer_of(generation.text, opened_in_prompt=task.prompt.opens_reasoning)
        if answer is None:
            answer, stop_reason = "", "reasoning"
        elif self._wants_one_line(task.request) and "\n" in answer:
            answer, stop_reason = answer.partition("\n")[0], "stop"
        return Reply(
            answer,
            stop_reason,
            finished=stop_reason in ("end", "stop"),
            input_tokens=len(task.prompt.tokens),
            output_tokens=len(generation.steps),
            mean_entropy=generation.mean_entropy,
        )
