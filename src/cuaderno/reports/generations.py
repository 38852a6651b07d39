"""Generated texts in a terminal: each token shaded by its entropy, and then the figures."""

import os
import shutil
import sys
from bisect import bisect_right
from typing import TYPE_CHECKING

from cuaderno.generation import Generation
from cuaderno.language import say
from cuaderno.language.display import safe, visible
from cuaderno.language.tables import Table
from cuaderno.models import LanguageModel
from cuaderno.sampling import Step

if TYPE_CHECKING:
    from cuaderno.lab import TextComparison

_CYAN = "\x1b[36m"
_YELLOW = "\x1b[33m"
_BOLD_UNDERLINED_MAGENTA = "\x1b[1;4;35m"
_RESET = "\x1b[0m"
# A token takes the first style below the first edge, the second below the second, and so on.
_EDGES_IN_BITS = (0.5, 2, 4)
_STYLES = ("", _CYAN, _YELLOW, _BOLD_UNDERLINED_MAGENTA)


def in_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def key_to_shades() -> str:
    low, middle, high = _EDGES_IN_BITS
    entries = [
        _shade(f"< {low}", 0),
        _shade(f"{low}–{middle}", low),
        _shade(f"{middle}–{high}", middle),
        _shade(f"≥ {high} bits", high),
    ]
    return "  ".join(entries)


class TextReport:
    """Greedy draws have no entropy of their own, so for them it shows the model's."""

    def __init__(self, model: LanguageModel, is_greedy: bool, lang: str | None) -> None:
        self._model = model
        self._is_greedy = is_greedy
        self._lang = lang

    def shaded(self, step: Step) -> str:
        return _shade(safe(step.text or ""), self._bits(step))

    def with_bits_below(self, generation: Generation) -> str:
        """Pairs of lines as wide as the terminal: the tokens, and under each one its entropy."""
        width = shutil.get_terminal_size().columns - 1
        lines = []
        token_line = bits_line = ""
        for step in generation.steps:
            label = self._label(step)
            token = visible(label.lstrip(" ") or label)
            bits = f"{self._bits(step):.1f}"
            cell_width = max(len(token), len(bits)) + 1
            if len(bits_line) + cell_width > width:
                lines += [token_line, bits_line]
                token_line = bits_line = ""
            token_line += token.ljust(cell_width)
            bits_line += bits.ljust(cell_width)
        lines += [token_line, bits_line]
        return "\n".join(line.rstrip() for line in lines)

    def steps_table(self, generation: Generation) -> Table:
        columns = "token", "probability", "model_probability", "entropy", "model_entropy", "kept"
        headings = [say(f"lab.{column}", self._lang) for column in columns]
        rows = [
            [
                visible(self._label(step)),
                f"{step.probability:.3f}",
                f"{step.model_probability:.3f}",
                f"{step.entropy:.2f}",
                f"{step.model_entropy:.2f}",
                str(step.kept),
            ]
            for step in generation.steps
        ]
        if generation.constraint_bits:
            headings.append(say("run.allowed_mass", self._lang))
            for row, step in zip(rows, generation.steps, strict=True):
                row.append(f"{step.allowed_mass:.3f}")
        return Table(headings, rows)

    def totals(self, generation: Generation) -> str:
        return say(
            "run.greedy_summary" if self._is_greedy else "run.summary",
            self._lang,
            tokens=len(generation.steps),
            entropy=generation.mean_entropy,
            model_entropy=generation.mean_model_entropy,
            perplexity=generation.perplexity,
            finish=self.why_it_ended(generation),
        )

    def why_it_ended(self, generation: Generation) -> str:
        return say(f"run.{generation.finish_reason or 'interrupted'}", self._lang)

    def _bits(self, step: Step) -> float:
        return step.model_entropy if self._is_greedy else step.entropy

    def _label(self, step: Step) -> str:
        """An end token, or the first part of a character, adds no text, so the vocabulary names it."""
        return step.text or self._model.piece(step.token)


def texts_by_strategy(comparison: "TextComparison", lang: str | None) -> str:
    from cuaderno.lab.strategies import shown

    blocks = []
    for strategy in comparison.strategies:
        lines = [f"[{shown(strategy.name, lang)}]"]
        for number, generation in enumerate(strategy.generations, start=1):
            lines.append(f"{number}: {generation.text.strip()}")
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def _shade(text: str, bits: float) -> str:
    style = _STYLES[bisect_right(_EDGES_IN_BITS, bits)]
    if text and style and in_colour():
        return f"{style}{text}{_RESET}"
    return text
