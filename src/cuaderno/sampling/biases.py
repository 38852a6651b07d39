"""`logit_bias`: which tokens are biased at a given point of a text, and by how much."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from cuaderno.sampling.controls import BiasKey
from cuaderno.sampling.inputs import Floats, Integers


class Biases:
    def __init__(self, logit_bias: Mapping[BiasKey, float]) -> None:
        self.change_values = any(bias > -np.inf for bias in logit_bias.values())
        # By the tokens that must come just before. A single token's bias is under ().
        self._by_context: dict[tuple[int, ...], list[tuple[int, float]]] = defaultdict(list)
        for key, bias in logit_bias.items():
            *context, token = key if isinstance(key, tuple) else (key,)
            self._by_context[tuple(context)].append((token, bias))
        self._context_lengths = sorted({len(context) for context in self._by_context if context})
        self._everywhere = self._added_up([()])

    def after(self, history: Integers) -> tuple[Integers, Floats]:
        """The biased tokens, ascending, and each one's total bias."""
        if not self._context_lengths:
            return self._everywhere
        latest = tuple(history[-self._context_lengths[-1] :].tolist())
        endings = [latest[-length:] for length in self._context_lengths if length <= len(latest)]
        matched = [ending for ending in endings if ending in self._by_context]
        return self._added_up([(), *matched]) if matched else self._everywhere

    def _added_up(self, contexts: list[tuple[int, ...]]) -> tuple[Integers, Floats]:
        totals: dict[int, float] = defaultdict(float)
        for context in contexts:
            for token, bias in self._by_context.get(context, ()):
                totals[token] += bias
        tokens = sorted(totals)
        return np.array(tokens, np.int64), np.array([totals[token] for token in tokens], np.float64)
