"""From arrays to figures. Each function draws on `ax`, or on a new figure, and returns the axes."""

from cuaderno.plots.distributions import bars, cumulative, entropy_curve
from cuaderno.plots.saving import save
from cuaderno.plots.sweeps import trade_off
from cuaderno.plots.texts import attention_map, entropy_timeline, surprise_timeline

__all__ = [
    "attention_map",
    "bars",
    "cumulative",
    "entropy_curve",
    "entropy_timeline",
    "save",
    "surprise_timeline",
    "trade_off",
]
