"""A generated text, with the record of how each token was chosen."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from cuaderno.sampling.steps import Step

FinishReason = Literal["end", "stop", "length", "blocked"]
_LARGEST_EXPONENT = 1023  # 2 to any more overflows a float


@dataclass(repr=False)
class Generation:
    """`steps` includes the end token, and their texts join up to `text`. With no step, the means are NaN."""

    steps: list[Step] = field(default_factory=list)
    finish_reason: FinishReason | None = None  # None while it is being written, or if it was interrupted

    @property
    def text(self) -> str:
        return "".join(step.text or "" for step in self.steps)

    @property
    def mean_entropy(self) -> float:
        return mean_entropy_of([self])

    @property
    def mean_model_entropy(self) -> float:
        return mean(step.model_entropy for step in self.steps)

    @property
    def perplexity(self) -> float:
        """How surprising the model itself finds the text."""
        return perplexity_of(surprise_of(step.model_probability) for step in self.steps)

    def plot(self, ax: Any = None, lang: str | None = None) -> Any:
        from cuaderno.plots import entropy_timeline

        return entropy_timeline(self.steps, ax=ax, lang=lang)

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "finish_reason": self.finish_reason,
            "mean_entropy": self.mean_entropy,
            "mean_model_entropy": self.mean_model_entropy,
            "perplexity": self.perplexity,
            "steps": [step.to_dict() for step in self.steps],
        }

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Generation({self.text!r}, finish_reason={self.finish_reason!r}, mean_entropy={self.mean_entropy:.3f})"


def mean(values: Iterable[float]) -> float:
    values = list(values)
    return math.fsum(values) / len(values) if values else math.nan


def mean_entropy_of(generations: Iterable[Generation]) -> float:
    """Over all their steps together, so that a longer text counts for more."""
    return mean(step.entropy for generation in generations for step in generation.steps)


def surprise_of(probability: float) -> float:
    """In bits."""
    if probability == 0:
        return math.inf
    return 0.0 - math.log2(probability)  # subtracting from 0.0 never gives -0.0


def perplexity_of(surprises: Iterable[float]) -> float:
    bits = mean(surprises)
    return math.inf if bits > _LARGEST_EXPONENT else 2**bits
