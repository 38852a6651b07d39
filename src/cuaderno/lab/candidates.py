"""The tokens of one row of logits: their ids, their labels, and which ones are worth showing."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cuaderno.errors import InputError
from cuaderno.sampling.inputs import Floats, Integers, Prediction, as_array, as_ids
from cuaderno.sampling.sampler import Run, Sampler

_GREEDY = Sampler(temperature=0)
Labels = Sequence[str] | Callable[[int], str] | None


class Candidates:
    """`labels` has a text for each logit, or is a function from a token's id to its text.

    A column is a position in the row. It is also the token's id, unless `ids` gives each column another.
    """

    def __init__(self, logits: Any, labels: Labels, ids: Any, bitmask: Any = None) -> None:
        if isinstance(logits, Prediction):
            logits, ids = logits.logits, logits.ids if ids is None else ids
        self._bitmask = bitmask
        self.logits = as_array(logits, "logits")
        if self.logits.ndim != 1:
            raise InputError(f"the lab takes one row of logits; got shape {self.logits.shape}")
        self.ids = None if ids is None else as_ids(ids, "ids")
        self._labels = labels
        if labels is not None and not callable(labels):
            self._labels = list(labels)
            if len(self._labels) != len(self.logits):
                raise InputError(f"labels needs one label per logit ({len(self.logits)}); got {len(self._labels)}")

    def trace(self, sampler: Sampler | Run, history: Any, allowed: Any) -> dict[str, Floats]:
        """The distribution after each of the sampler's stages."""
        row = {"allowed": allowed, "bitmask": self._bitmask, "ids": self.ids}
        if isinstance(sampler, Run):
            return sampler.trace(self.logits, **row)
        if sampler.mirostat_tau is not None:  # Mirostat has state, so it is shown at the first step of a run
            return sampler.start(history=history).trace(self.logits, **row)
        return sampler.trace(self.logits, history=history, **row)

    def distribution(self, sampler: Sampler, history: Any, allowed: Any) -> Floats:
        """What the sampler draws from, after its last stage."""
        return last_of(self.trace(sampler, history, allowed))

    def id(self, column: int) -> int:
        return int(column if self.ids is None else self.ids[column])

    def label(self, column: int) -> str:
        if self._labels is None:
            return str(self.id(column))
        if callable(self._labels):
            return self._labels(self.id(column))
        return str(self._labels[column])

    def likeliest(self, top: int, distribution: Floats | None = None) -> Integers:
        """The `top` columns by their logits, and those that lead in `distribution`; in the logits' order."""
        if top < 1:
            raise InputError(f"top must be 1 or more; got {top}")
        columns = np.unique(_largest(self.logits, top))
        if distribution is not None:
            leaders = _largest(distribution, top)
            columns = np.union1d(columns, leaders[distribution[leaders] > 0])
        return columns[np.argsort(-self.logits[columns].astype(float), kind="stable")]


def last_of(distributions: dict[str, Floats]) -> Floats:
    return list(distributions.values())[-1]


def _largest(values: Floats, count: int) -> Integers:
    """The columns of the `count` largest. The sampler finds them without a sort, and breaks ties as its cuts do."""
    step = _GREEDY.step(values, alternatives=count)
    return np.array([alternative.token for alternative in step.alternatives])
