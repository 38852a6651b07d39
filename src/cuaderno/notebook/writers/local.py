"""An open model on this machine. The replies to one prompt are one batch, and the prompt is read once."""

import os
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path

import numpy as np

from cuaderno.generation import Stream
from cuaderno.models import DEFAULT_MODEL, LanguageModel, Model, as_language_model, load_model
from cuaderno.models.neural import NeuralModel
from cuaderno.notebook.writers.base import Reply, Request, Writer
from cuaderno.sampling.sampler import Sampler

_PART_SIZE = 3000  # small models lose the thread of anything longer
_ROOM_TO_REPLY = 400  # tokens


class LocalWriter(Writer):
    def __init__(self, model: str | Model) -> None:
        self._source = model
        if isinstance(model, str):
            self.name = DEFAULT_MODEL if model == "local" else model
        else:
            self.name = as_language_model(model).name
        self.identity = _identity(self.name) if isinstance(model, str | NeuralModel) else None

    @cached_property
    def _model(self) -> LanguageModel:
        return load_model(self._source) if isinstance(self._source, str) else as_language_model(self._source)

    @property
    def part_size(self) -> int:  # type: ignore[override]
        context = self._model.context_length
        return max(200, min(_PART_SIZE, int(1.5 * (context - _ROOM_TO_REPLY)))) if context else _PART_SIZE

    def write(self, requests: Sequence[Request]) -> list[Reply]:
        return [reply for _, batch in groupby(requests, lambda r: r.prompt) for reply in self._write(list(batch))]

    def _write(self, batch: list[Request]) -> list[Reply]:
        model, first = self._model, batch[0]
        chat = model.has_chat_template
        prompt = model.prompt_tokens(first.prompt if chat else f"{first.prompt}\n\n-", chat)
        runs = [(r.sampler or Sampler()).start(np.random.default_rng([r.seed, r.number])) for r in batch]
        # Without a template, a model never ends its turn, so its line is its reply.
        stop = "\n" if first.one_line or not chat else ()
        texts = Stream(model, prompt, runs, first.max_tokens, stop, alternatives=0).finish()
        return [
            Reply(
                text.text,
                text.finish_reason or "",
                text.finish_reason in ("end", "stop"),
                len(prompt),
                len(text.steps),
                mean_entropy=text.mean_entropy,
            )
            for text in texts
        ]


def _identity(name: str) -> str:
    """A model on disk is another model once its files change."""
    path = Path(os.path.expanduser(name))
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return repr([(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in files if f.is_file()] or name)
