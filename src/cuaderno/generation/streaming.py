"""`generate` and `stream`: texts that continue one prompt."""

from collections import abc
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any

from cuaderno.errors import InputError, check_count
from cuaderno.generation.engine import run_engine
from cuaderno.generation.results import Generation
from cuaderno.generation.runner import ModelRunner
from cuaderno.generation.scheduler import MAX_RUNNING
from cuaderno.generation.sequence import Sequence
from cuaderno.generation.stop_strings import as_stop_strings
from cuaderno.models import LanguageModel, Model, as_language_model
from cuaderno.sampling.inputs import refuse_id
from cuaderno.sampling.rng import one_generator_each, seeded
from cuaderno.sampling.sampler import Sampler
from cuaderno.sampling.steps import Step, check_alternatives

DEFAULT_MAX_TOKENS = 128
MAX_SAMPLES = 100_000
_PURE = Sampler()


def generate(
    model: Model,
    prompt: str = "",
    sampler: Sampler = _PURE,
    n: int = 1,
    rng: Any = None,
    max_tokens: int = DEFAULT_MAX_TOKENS,
    stop: abc.Sequence[str] | str = (),
    chat: bool | None = None,
    *,
    system: str | None = None,
    special_tokens: bool = False,
    alternatives: int = 5,
) -> list[Generation]:
    """`n` continuations of `prompt`. It is `stream`, read to its end."""
    return stream(
        model,
        prompt,
        sampler,
        n,
        rng,
        max_tokens,
        stop,
        chat,
        system=system,
        special_tokens=special_tokens,
        alternatives=alternatives,
    ).finish()


def stream(
    model: Model,
    prompt: str = "",
    sampler: Sampler = _PURE,
    n: int = 1,
    rng: Any = None,
    max_tokens: int = DEFAULT_MAX_TOKENS,
    stop: abc.Sequence[str] | str = (),
    chat: bool | None = None,
    *,
    system: str | None = None,
    special_tokens: bool = False,
    alternatives: int = 5,
) -> "Stream":
    """Yields (sample index, Step) as each token is drawn.

    `rng` is a seed or a generator; sample i gets the same uniforms whatever `n` is. The penalties see the
    generated tokens only. The model's chat template is used if it has one, unless `chat` is False. With
    `special_tokens`, the prompt has its template already, and "<|end|>" and its like in it are tokens.
    """
    model = as_language_model(model)
    check_count("n", n, MAX_SAMPLES)
    check_count("max_tokens", max_tokens)
    check_alternatives(alternatives)
    check_sampler(sampler, model)
    stops = as_stop_strings(stop)
    generators = one_generator_each(seeded(rng), n)
    if chat is None:
        chat = model.has_chat_template and not special_tokens
    tokens = tuple(model.prompt_tokens(prompt, chat, system, special_tokens=special_tokens))

    sequences = (
        Sequence(model, tokens, sampler.start(rng), max_tokens, stops=stops, alternatives=alternatives, index=index)
        for index, rng in enumerate(generators)
    )
    return Stream(model, sequences, n, chat=chat)


def check_sampler(sampler: Sampler, model: LanguageModel) -> None:
    if not isinstance(sampler, Sampler):
        raise InputError(f"sampler must be a Sampler; got {sampler!r}")
    # The sampler cannot see this for itself in a row that has only some tokens.
    largest_biased = max(sampler.logit_bias or [0])
    if model.vocabulary_size and largest_biased >= model.vocabulary_size:
        refuse_id("logit_bias", largest_biased, model.vocabulary_size)


class Stream(Iterator[tuple[int, Step]]):
    """`generations` holds what has been yielded so far, so an interrupted stream loses nothing."""

    def __init__(self, model: LanguageModel, sequences: Iterable[Sequence], count: int, chat: bool = False) -> None:
        """`sequences` gives `count` of them, with indexes from 0."""
        self.model = model
        self.chat = chat
        self.generations = [Generation() for _ in range(count)]
        self._handed_over = 0  # how many `completed` has taken from the front of `generations`
        self._steps = self._record(ModelRunner(model, min(count, MAX_RUNNING)), sequences)

    def __next__(self) -> tuple[int, Step]:
        return next(self._steps)

    def finish(self) -> list[Generation]:
        """Draws all that is left."""
        for _ in self._steps:
            pass
        return self.generations

    def completed(self) -> Iterator[Generation]:
        """Each text in order, once it is finished. It leaves `generations`, so memory does not grow with `n`."""
        while self.generations:
            while self.generations[0].finish_reason is None:
                if next(self._steps, None) is None:
                    break
            if self.generations[0].finish_reason is None:  # the stream was closed
                return
            self._handed_over += 1
            yield self.generations.pop(0)

    def close(self) -> None:
        self._steps.close()

    def _record(
        self, runner: ModelRunner, sequences: Iterable[Sequence]
    ) -> abc.Generator[tuple[int, Step], None, None]:
        with closing(run_engine(runner, sequences)) as outputs:
            for sequence, _, steps in outputs:
                generation = self.generations[sequence.index - self._handed_over]
                for step in steps:
                    generation.steps.append(step)
                    if step is steps[-1]:  # so that a reader who holds the last step can see that it is
                        generation.finish_reason = sequence.finish_reason
                    yield sequence.index, step
                generation.finish_reason = sequence.finish_reason  # a blocked text ends with no step
