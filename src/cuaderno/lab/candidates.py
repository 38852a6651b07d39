"""The tokens of one row of logits: their ids, their labels, and which ones are worth showing."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cuaderno.errors import InputError
from cuaderno.sampling.inputs import Floats, Integers, as_array, as_ids
from cuaderno.sampling.sampler import Run, Sampler

_GREEDY = Sampler(temperature=0)
Labels = Sequence[str] | Callable[[int], str] | None


class Candidates:
    """`labels` has a text for each logit, or is a function from a token's id to its text."""

    def __init__(self, logits: Any, labels: Labels, ids: Any) -> None:
        self.logits = as_array(logits, "logits")
        if self.logits.ndim != 1:
            raise InputError(f"the lab takes one row of logits; got shape {self.logits.shape}")
        self.ids = None if ids is None else as_ids(ids, "ids")
        self._labels = labels if labels is None or callable(labels) else list(labels)
        if isinstance(self._labels, list) and len(self._labels) != len(self.logits):
            raise InputError(f"labels needs one label per logit ({len(self.logits)}); got {len(self._labels)}")

    def trace(self, chooser: Sampler | Run, history: Any, allowed: Any) -> dict[str, Floats]:
        """Mirostat needs a run, so it is shown at a run's first step."""
        if isinstance(chooser, Sampler) and chooser.mirostat_tau is None:
            return chooser.trace(self.logits, history=history, allowed=allowed, ids=self.ids)
        run = chooser if isinstance(chooser, Run) else chooser.start(history=history)
        return run.trace(self.logits, allowed=allowed, ids=self.ids)

    def id(self, column: int) -> int:
        return int(column if self.ids is None else self.ids[column])

    def label(self, column: int) -> str:
        if isinstance(self._labels, list):
            return str(self._labels[column])
        return self._labels(self.id(column)) if self._labels else str(self.id(column))

    def likeliest(self, top: int, *distributions: Floats) -> Integers:
        """The columns that lead in the model's logits or in any of `distributions`, in the model's order."""
        if top < 1:
            raise InputError(f"top must be 1 or more; got {top}")
        leaders = [_largest(self.logits, top)]
        leaders += [columns[p[columns] > 0] for p in distributions for columns in [_largest(p, top)]]
        columns = np.unique(np.concatenate(leaders))
        return columns[np.argsort(-self.logits[columns].astype(float), kind="stable")]


def _largest(values: Floats, count: int) -> Integers:
    step = _GREEDY.step(values, alternatives=count)
    return np.array([alternative.token for alternative in step.alternatives])
