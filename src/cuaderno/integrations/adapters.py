"""A `Sampler` inside someone else's loop. Unpack an adapter with `**` into the host's call.

The sampler draws, and the host is handed logits in which only that token is possible. So no filter of the
host's can change the draw, and those that would edit the logits beforehand are turned off.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from cuaderno.sampling.rng import one_generator_each, seeded
from cuaderno.sampling.sampler import Run, Sampler
from cuaderno.sampling.steps import Step

_TRANSFORMERS_OFF = {"num_beams": 1, "repetition_penalty": 1.0, "no_repeat_ngram_size": 0} | dict.fromkeys(
    "temperature top_k top_p min_p typical_p epsilon_cutoff eta_cutoff penalty_alpha guidance_scale sequence_bias "
    "bad_words_ids suppress_tokens begin_suppress_tokens forced_bos_token_id forced_eos_token_id min_length "
    "exponential_decay_length_penalty".split()
)
_LLAMA_CPP_OFF = {"temperature": 0.0, "repeat_penalty": 1.0, "frequency_penalty": 0.0, "presence_penalty": 0.0}


class Adapter(Mapping[str, Any]):
    """Keyword arguments for the host. Each call that unpacks them starts anew from the seed."""

    def __init__(self, sampler: Sampler, rng: Any, fixed: Mapping[str, Any], **hooks: Callable[["Adapter"], Any]):
        self.rows: list[list[Step]] = []  # the latest call's steps, for each sequence
        self._sampler, self._rng, self._fixed, self._hooks = sampler, rng, fixed, hooks

    @property
    def steps(self) -> list[Step]:
        """The latest call's steps, for its first sequence."""
        return self.rows[0] if self.rows else []

    def start(self, rows: int) -> list[Run]:
        self.rows = [[] for _ in range(rows)]
        return [self._sampler.start(generator) for generator in one_generator_each(seeded(self._rng), rows)]

    def __getitem__(self, name: str) -> Any:
        return self._hooks[name](self) if name in self._hooks else self._fixed[name]

    def __iter__(self) -> Iterator[str]:
        return iter([*self._fixed, *self._hooks])

    def __len__(self) -> int:
        return len(self._fixed) + len(self._hooks)


def for_transformers(model: Any, sampler: Sampler, rng: Any = None, n: int = 1) -> Adapter:
    """`model.generate(**inputs, **for_transformers(model, sampler, 42))`, with `n` sequences for each input."""
    ends = set(np.atleast_1d(model.generation_config.eos_token_id).tolist())
    # transformers gives several sequences only when it samples, and its draw costs more than ours.
    fixed = _TRANSFORMERS_OFF | {"do_sample": n > 1, "num_return_sequences": n}
    return Adapter(sampler, rng, fixed, logits_processor=lambda adapter: [_transformers_hook(adapter, ends)])


def _transformers_hook(adapter: Adapter, ends: set[int]) -> Callable[[Any, Any], Any]:
    runs: dict[int, Run] = {}
    adapter.rows = []

    def draw(input_ids: Any, scores: Any) -> Any:
        if not adapter.rows:
            runs.update(enumerate(adapter.start(len(scores))))
        logits, tokens = scores.float().cpu().numpy(), input_ids[:, -1].tolist()
        for row, steps in enumerate(adapter.rows):
            if steps and steps[-1].token in ends:
                runs.pop(row, None)
            elif row in runs and steps and steps[-1].token != tokens[row]:  # the host stopped it, and pads it
                steps.pop()
                del runs[row]
            if row in runs:
                steps.append(runs[row].step(logits[row]))
                tokens[row] = steps[-1].token
        return scores.new_full(scores.shape, -np.inf).scatter_(1, input_ids.new_tensor(tokens)[:, None], 0.0)

    return draw


def for_llama_cpp(sampler: Sampler, rng: Any = None) -> Adapter:
    """`llm.create_completion(prompt, **for_llama_cpp(sampler, 42))`."""
    failures: list[BaseException] = []

    def processors(adapter: Adapter) -> list[Callable[[Any, Any], Any]]:
        runs: list[Run] = []

        def draw(_: Any, scores: Any) -> Any:
            only = np.full(len(scores), -np.inf, np.float32)
            try:
                runs[:] = runs or adapter.start(1)
                adapter.steps.append(step := runs[0].step(scores))
                only[step.token] = 0.0
            except BaseException as error:  # it cannot cross llama.cpp's C frames, so it is raised just after
                failures.append(error)
            return only

        return [draw]

    def raise_failure(*_: Any) -> bool:
        if failures:
            raise failures.pop()
        return False

    return Adapter(sampler, rng, _LLAMA_CPP_OFF | {"stopping_criteria": raise_failure}, logits_processor=processors)
