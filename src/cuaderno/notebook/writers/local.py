"""An open model on this machine. The replies to one prompt are one batch, and the prompt is read once."""

from collections import abc
from functools import cached_property
from itertools import groupby

import numpy as np

from cuaderno.generation import Generation, Stream, choose
from cuaderno.generation.constraints import guide_for
from cuaderno.generation.sequence import Sequence
from cuaderno.models import LanguageModel, Model, as_language_model, load_model
from cuaderno.models.loading import check_name, full_name
from cuaderno.models.neural import NeuralModel
from cuaderno.models.revisions import revision_of
from cuaderno.notebook.writers.base import Reply, Request, Writer, encodable
from cuaderno.notebook.writers.reasoning import answer_of
from cuaderno.sampling.sampler import Sampler

_PART_SIZE = 3000  # characters; small models lose the thread of anything longer
_SMALLEST_PART = 200
_CHARACTERS_PER_TOKEN = 1.5  # a cautious figure, so that a part fits with any tokenizer
_ROOM_TO_REPLY = 400  # tokens
_ROOM_TO_THINK = 2000
_PROMPT_ENDING = 32  # tokens of a prompt, in which a template may open the model's reasoning


class LocalWriter(Writer):
    takes_constraints = True

    def __init__(self, model: str | Model) -> None:
        self._source = model
        self.name = full_name(model) if isinstance(model, str) else as_language_model(model).name

    @property
    def identity(self) -> str | None:  # type: ignore[override]
        """A model that the user built has no files to tell it by, so its results are not stored."""
        if isinstance(self._source, NeuralModel):
            revision = self._source.revision
        elif isinstance(self._source, str):
            check_name(self._source)
            revision = revision_of(self.name)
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

    def write(self, requests: abc.Sequence[Request]) -> list[Reply]:
        replies = []
        for _, batch in groupby(requests, lambda request: (request.prompt, request.start)):
            replies += self._write_batch(list(batch))
        return replies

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

    def _write_batch(self, batch: list[Request]) -> list[Reply]:
        prompt = self._prompt_tokens(batch[0].prompt)
        if batch[0].start:
            prompt += self._model.encode_continuation(prompt, batch[0].start, starts_a_reply=True)
        prompt_ending = self._model.decode(prompt[-_PROMPT_ENDING:])
        opened_in_prompt = answer_of(prompt_ending) is None
        may_think = opened_in_prompt or self._template_knows_reasoning()
        generations = self._generate(prompt, batch, may_think)
        began_to_think = any(answer_of(generation.text) is None for generation in generations)
        if began_to_think and not may_think:  # nothing foretold it, so it was given no room
            generations = self._generate(prompt, batch, may_think=True)
        return [
            _as_reply(generation, len(prompt), opened_in_prompt, self._wants_one_line(request))
            for request, generation in zip(batch, generations, strict=True)
        ]

    def _prompt_tokens(self, text: str) -> list[int]:
        model = self._model
        if not model.has_chat_template:
            return model.prompt_tokens(f"{text}\n\n-", chat=False)
        if not isinstance(model, NeuralModel):
            return model.prompt_tokens(text, chat=True)
        model.refuse_if_far_too_long(text)
        tokens = model.encode_chat_without_thinking(text)
        model.check_room(len(tokens))
        return tokens

    def _template_knows_reasoning(self) -> bool:
        if not isinstance(self._model, NeuralModel):
            return False
        template = self._model.tokenizer.chat_template.strip()
        return answer_of(template) != template

    def _wants_one_line(self, request: Request) -> bool:
        """Without a template a model never ends its turn, so its line is its reply."""
        return request.one_line or not self._model.has_chat_template

    def _generate(self, prompt: list[int], batch: list[Request], may_think: bool) -> list[Generation]:
        sequences = []
        for index, request in enumerate(batch):
            run = (request.sampler or Sampler()).start(np.random.default_rng([request.seed, request.number]))
            max_tokens = request.max_tokens
            stops = []
            if may_think:  # reasoning has many lines, and comes on top of the answer
                max_tokens += _ROOM_TO_THINK
            elif self._wants_one_line(request):
                stops = ["\n"]
            guide = guide_for(self._model, request.constraint, (), 0)
            sequences.append(
                Sequence(self._model, prompt, run, max_tokens, stops=stops, alternatives=0, index=index, guide=guide)
            )
        return Stream(self._model, sequences, len(sequences)).finish()


def _as_reply(generation: Generation, prompt_length: int, opened_in_prompt: bool, one_line: bool) -> Reply:
    stop_reason: str = generation.finish_reason or ""
    answer = answer_of(generation.text, opened_in_prompt=opened_in_prompt)
    if answer is None:
        answer, stop_reason = "", "reasoning"
    elif one_line and "\n" in answer:
        answer, stop_reason = answer.partition("\n")[0], "stop"
    return Reply(
        answer,
        stop_reason,
        finished=stop_reason in ("end", "stop"),
        input_tokens=prompt_length,
        output_tokens=len(generation.steps),
        mean_entropy=generation.mean_entropy,
    )
