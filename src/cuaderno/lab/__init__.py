"""See what each setting does: to one distribution, to many draws, to whole texts; and where a model looks."""

from cuaderno.lab.attention import AttentionMap, attention, example_attention
from cuaderno.lab.comparison import Comparison, compare
from cuaderno.lab.inspection import Inspection, inspect
from cuaderno.lab.sweeps import Sweep, sweep
from cuaderno.lab.texts import TextComparison, compare_texts

__all__ = [
    "AttentionMap",
    "Comparison",
    "Inspection",
    "Sweep",
    "TextComparison",
    "attention",
    "compare",
    "compare_texts",
    "example_attention",
    "inspect",
    "sweep",
]
