"""The one loop that every model and every interface goes through."""

from collections.abc import Iterator, Sequence
from typing import Any

from cuaderno.errors import InputError, check_count
from cuaderno.generation.results import FinishReason, Generation
from cuaderno.generation.text import Detokenizer, StopStrings
from cuaderno.models import LanguageModel, Model, Prediction, as_language_model
from cuaderno.sampling.inputs import NoTokenLeftError, refuse_id
from cuaderno.sampling.rng import one_generator_each, seeded
from cuaderno.sampling.sampler import Run, Sampler
from cuaderno.sampling.steps import Step

DEFAULT_MAX_TOKENS = 128
MAX_SAMPLES = 100_000
_ROWS_AT_ONCE = 32  # each row holds its own cache
_PURE = Sampler()


def generate(
    model: Model,
    prompt: str = "",
    sampler: Sampler = _PURE,
    n: int = 1,
    rng: Any = None,
    max_tokens: int = DEFAULT_MAX_TOKENS,
    stop: Sequence[str] | str = (),
    chat: bool | None = None,
    *,
    system: str | None = None,
    alternatives: int = 5,
) -> list[Generation]:
    """`n` continuations of `prompt`. It is `stream`, read to its end."""
    steps = stream(model, prompt, sampler, n, rng, max_tokens, stop, chat, system=system, alternatives=alternatives)
    return steps.finish()


def stream(
    model: Model,
    prompt: str = "",
    sampler: Sampler = _PURE,
    n: int = 1,
    rng: Any = None,
    max_tokens: int = DEFAULT_MAX_TOKENS,
    stop: Sequence[str] | str = (),
    chat: bool | None = None,
    *,
    system: str | None = None,
    alternatives: int = 5,
) -> "Stream":
    """Yields (sample index, Step) as each token is drawn.

    `rng` is a seed or a generator; sample i gets the same uniforms whatever `n` is. The penalties see the
    generated tokens only. The model's chat template is used if it has one, unless `chat` is False.
    """
    model = as_language_model(model)
    chat = model.has_chat_template if chat is None else chat
    check_count("n", n, MAX_SAMPLES)
    if not isinstance(sampler, Sampler):
        raise InputError(f"sampler must be a Sampler; got {sampler!r}")
    runs = [sampler.start(generator) for generator in one_generator_each(seeded(rng), n)]
    return Stream(model, model.prompt_tokens(prompt, chat, system), runs, max_tokens, stop, alternatives, chat=chat)


class Stream(Iterator[tuple[int, Step]]):
    """`generations` holds what has been yielded so far, so an interrupted stream loses nothing."""

    def __init__(
        self,
        model: LanguageModel,
        prompt: Sequence[int],
        runs: Sequence[Run],
        max_tokens: int,
        stop: Sequence[str] | str = (),
        alternatives: int = 5,
        *,
        chat: bool = False,
        reuse: bool = False,
    ) -> None:
        check_count("max_tokens", max_tokens)
        self._stops = [stop] if isinstance(stop, str) else list(stop or ())
        if not all(isinstance(text, str) and text for text in self._stops):
            raise InputError(f"a stop string must be text, and not empty; got {stop!r}")
        for token in runs[0].sampler.logit_bias or ():
            if model.vocabulary_size and token >= model.vocabulary_size:
                refuse_id("logit_bias", token, model.vocabulary_size)
        self.model, self.prompt, self.chat = model, prompt, chat
        self.generations = [Generation() for _ in runs]
        self.predictions: list[Prediction] = []  # what the latest steps were drawn from
        room = model.context_length - len(prompt) if model.context_length else max_tokens
        self._max_tokens, self._alternatives, self._reuse = min(max_tokens, room), alternatives, reuse
        self._steps = (
            event
            for start in range(0, len(runs), _ROWS_AT_ONCE)
            for event in self._write(start, runs[start : start + _ROWS_AT_ONCE])
        )

    def __next__(self) -> tuple[int, Step]:
        return next(self._steps)

    def finish(self) -> list[Generation]:
        """Draws all that is left."""
        for _ in self._steps:
            pass
        return self.generations

    def close(self) -> None:
        self._steps.close()

    def _write(self, first_index: int, runs: Sequence[Run]) -> Iterator[tuple[int, Step]]:
        samples = [_Sample(first_index + i, run, self.model, self.prompt, self._stops) for i, run in enumerate(runs)]
        rows = self.model.start(self.prompt, len(samples), self._max_tokens, self._reuse)
        self.predictions = [rows.first] * len(samples)
        for length in range(1, self._max_tokens + 1):
            parents, going_on = [], []
            for row, (sample, prediction) in enumerate(zip(samples, self.predictions, strict=True)):
                ready, finish = sample.draw(prediction, self._alternatives, length == self._max_tokens)
                generation = self.generations[sample.index]
                for step in ready:
                    generation.steps.append(step)
                    yield sample.index, step
                generation.finish_reason = finish
                if not finish:
                    parents.append(row if length > 1 else 0)
                    going_on.append(sample)
            if not (samples := going_on):
                return
            self.predictions = rows.advance(parents, [sample.token for sample in samples])


class _Sample:
    def __init__(self, index: int, run: Run, model: LanguageModel, prompt: Sequence[int], stops: list[str]) -> None:
        self.index, self.token = index, -1
        self._run, self._model = run, model
        self._detokenizer, self._stops = Detokenizer(model, prompt), StopStrings(stops)

    def draw(self, prediction: Prediction, alternatives: int, last: bool) -> tuple[list[Step], FinishReason | None]:
        """The steps that can be shown after one more draw, and why the sample is over, if it is."""
        try:
            step = self._run.step(prediction.logits, ids=prediction.ids, alternatives=alternatives)
        except NoTokenLeftError:
            return self._stops.flush(), "blocked"
        self.token, piece = step.token, self._model.piece
        for alternative in step.alternatives:
            alternative.text = piece(alternative.token)
        ended = step.token in self._model.end_tokens
        step.text = "" if ended else self._detokenizer.add(step.token)
        ready = self._stops.add(step)
        if self._stops.stopped:
            return ready, "stop"
        return (ready + self._stops.flush(), "end" if ended else "length") if ended or last else (ready, None)
