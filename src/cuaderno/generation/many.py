"""`generate_many` and `stream_many`: texts for many prompts, which share the model's passes."""

from collections import abc
from collections.abc import Iterable
from itertools import chain, repeat
from typing import Any

import numpy as np

from cuaderno.errors import InputError, import_pandas, suggests_keywords
from cuaderno.generation.constraints import Constraint
from cuaderno.generation.requests import DEFAULT_MAX_TOKENS, KEYWORD_HINTS, PURE, RequestMaker, check_sampler
from cuaderno.generation.results import Generation
from cuaderno.generation.streaming import Stream
from cuaderno.language import say
from cuaderno.language.progress import Progress, progress_bar
from cuaderno.models import Model, Prompt, as_language_model
from cuaderno.sampling.rng import child_generators, rng_or_seed, seeded
from cuaderno.sampling.sampler import Sampler

_STEP_COLUMNS = (
    "token text probability model_probability entropy model_entropy kept kept_mass allowed_mass forced".split()
)


class PromptError(InputError):
    """One prompt of a batch, or what was given for it, is not acceptable."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(index, cause)
        self.index = index
        self.cause = cause

    def __str__(self) -> str:
        return f"prompt {self.index}: {self.cause}"


class Results(list[list[Generation]]):
    """For each prompt, its list of `Generation`."""

    def __init__(self, generations: Iterable[list[Generation]], prompts: list[Prompt]) -> None:
        super().__init__(generations)
        self.prompts = prompts

    def to_frame(self, steps: bool = False) -> Any:
        """A pandas table with a row for each text, or with `steps`, for each token."""
        pandas = import_pandas()
        rows = []
        for index, (prompt, texts) in enumerate(zip(self.prompts, self, strict=True)):
            for sample, text in enumerate(texts):
                place = {"prompt_index": index, "sample": sample}
                if steps:
                    for position, step in enumerate(text.steps):
                        rows.append(
                            place | {"position": position} | {name: getattr(step, name) for name in _STEP_COLUMNS}
                        )
                else:
                    rows.append(place | {"prompt": prompt} | _with_a_column_for_each_field(text.to_dict(steps=False)))
        return pandas.DataFrame(rows)


def _with_a_column_for_each_field(row: dict[str, Any]) -> dict[str, Any]:
    """Such as `value.age` and `field_bits.age`, beside the whole of each."""
    nested = {name: value for name, value in row.items() if isinstance(value, dict)}
    return row | {f"{name}.{key}": each for name, value in nested.items() for key, each in value.items()}


@suggests_keywords(KEYWORD_HINTS)
def generate_many(
    model: Model,
    prompts: Iterable[Prompt],
    sampler: Sampler | abc.Sequence[Sampler] = PURE,
    n: int = 1,
    rng: Any = None,
    max_tokens: int | abc.Sequence[int] = DEFAULT_MAX_TOKENS,
    stop: abc.Sequence[str] | str = (),
    chat: bool | None = None,
    *,
    seed: Any = None,
    system: str | None = None,
    special_tokens: bool = False,
    alternatives: int = 5,
    constraint: Constraint | abc.Sequence[Constraint | None] | None = None,
    ban: abc.Sequence[str] | str = (),
    min_tokens: int = 0,
    speculate: bool | None = None,
    thinking: bool = False,
    progress: bool | Progress = True,
) -> Results:
    """`n` texts for each prompt. It is `stream_many`, read to its end, with a progress bar in a terminal or a notebook.

    `progress` may be False, or a function that takes a label, how many texts are finished, and their total.
    """
    prompts = as_prompt_list(prompts)
    arguments = {name: value for name, value in locals().items() if name != "progress"}
    stream = stream_many(**arguments)
    texts = stream.generations.copy()  # each is filled in as it is written
    results = Results((texts[start : start + n] for start in range(0, len(texts), n)), prompts)
    try:
        with progress_bar(progress) as report:
            label = say("run.texts")
            report(label, 0, len(texts))
            for _ in stream.completed(lambda finished: report(label, finished, len(texts))):
                pass
    except BaseException as error:  # such as Ctrl-C, after hours of work
        error.results = results  # type: ignore[attr-defined]
        error.add_note("The texts so far are in this exception's .results; at a prompt, sys.last_value.results")
        raise
    return results


@suggests_keywords(KEYWORD_HINTS)
def stream_many(
    model: Model,
    prompts: Iterable[Prompt],
    sampler: Sampler | abc.Sequence[Sampler] = PURE,
    n: int = 1,
    rng: Any = None,
    max_tokens: int | abc.Sequence[int] = DEFAULT_MAX_TOKENS,
    stop: abc.Sequence[str] | str = (),
    chat: bool | None = None,
    *,
    seed: Any = None,
    system: str | None = None,
    special_tokens: bool = False,
    alternatives: int = 5,
    constraint: Constraint | abc.Sequence[Constraint | None] | None = None,
    ban: abc.Sequence[str] | str = (),
    min_tokens: int = 0,
    speculate: bool | None = None,
    thinking: bool = False,
) -> Stream:
    """Like `stream`, for many prompts: sample i of prompt j has the index j × n + i.

    `sampler`, `rng`, `max_tokens` and `constraint` are each one for all, or a list with one for each prompt. One seed
    spawns a child for each prompt. Every prompt is checked before any work starts.
    """
    model = as_language_model(model)
    prompts = as_prompt_list(prompts)
    count = len(prompts)
    maker = RequestMaker(model, n, stop, chat, system, special_tokens, alternatives, ban, min_tokens, thinking)
    rngs = rng_of_each(rng_or_seed(rng, seed), count)
    if not is_list(sampler):
        check_sampler(sampler, model)  # type: ignore[arg-type]
    settings = zip(
        prompts,
        _one_each("sampler", sampler, count),
        _one_each("max_tokens", max_tokens, count),
        _one_each("constraint", constraint, count),
        strict=True,
    )
    requests = []
    for index, for_this_prompt in enumerate(settings):
        try:
            requests.append(maker.request(*for_this_prompt))
        except InputError as error:
            raise PromptError(index, str(error)) from None

    by_prompt = map(maker.sequences, requests, rngs, range(0, count * n, n))
    is_chat = any(request.chat for request in requests)
    return Stream(model, chain.from_iterable(by_prompt), count * n, chat=is_chat, speculate=speculate)


def as_prompt_list(prompts: Iterable[Prompt]) -> list[Prompt]:
    is_table = hasattr(prompts, "columns")  # going through one gives its headings
    if isinstance(prompts, str | abc.Mapping | abc.Set) or is_table or not isinstance(prompts, Iterable):
        raise InputError(f"prompts must be a list of prompts; got a {type(prompts).__name__}")
    return list(prompts)


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def _one_each(name: str, value: Any, count: int) -> Iterable[Any]:
    if not is_list(value):
        return repeat(value, count)
    if len(value) != count:
        raise InputError(f"{name} must be one for all, or a list with one for each prompt ({count}); got {len(value)}")
    return list(value)


def rng_of_each(rng: Any, count: int) -> Iterable[Any]:
    if not is_list(rng):
        return child_generators(seeded(rng), count)
    rngs = list(_one_each("rng", rng, count))
    seen: set[int] = set()
    for index, one in enumerate(rngs):
        try:
            seeded(one)
        except InputError as error:
            raise PromptError(index, str(error)) from None
        if isinstance(one, np.random.Generator):
            if id(one) in seen:  # their texts would depend on the order of the draws
                raise PromptError(
                    index, "its generator is another prompt's too; give each its own, or one seed for all"
                )
            seen.add(id(one))
    return rngs
