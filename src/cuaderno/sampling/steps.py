"""The record of one draw."""

from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any

from cuaderno.errors import InputError


@dataclass(slots=True)
class Alternative:
    """One of the model's likeliest tokens. Its `probability` is 0 if the sampler cut it."""

    token: int
    probability: float
    model_probability: float
    text: str | None = None


@dataclass(slots=True)
class Step:
    """A token and how it was chosen. Entropies are in bits.

    `probability` and `entropy` describe the distribution drawn from; the `model_` pair describes the raw
    logits at temperature 1. `kept` tokens survived, to which the model gave `kept_mass`.
    """

    token: int
    probability: float
    model_probability: float
    entropy: float
    model_entropy: float
    kept: int
    kept_mass: float
    alternatives: list[Alternative]
    text: str | None = None
    allowed_mass: float = 1.0  # the model's probability for the tokens that a mask allowed
    forced: bool = False  # the mask left one token

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def check_alternatives(count: Any) -> None:
    # int comes first because it is much quicker to check than Integral.
    if not isinstance(count, (int, Integral)) or count < 0:
        raise InputError(f"alternatives must be a whole number, 0 or more; got {count!r}")
