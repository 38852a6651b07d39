"""Which words of a sentence are garbled or out of place.

The default entailment model was pretrained to spot replaced tokens. Its verdict no longer depends on that, but its
middle layers still show it, and a linear probe reads them. `python -m benchmarks.fluency` fits the probe.
"""

import json
import math
from functools import cache
from pathlib import Path

import torch

from cuaderno.notebook.checking.nli_model import NliModel

LAYERS = (6, 8)
PROBE = Path(__file__).with_name("fluency.json")


def oddness(model: NliModel, sentence: str) -> list[float]:
    """The log-odds for each word between spaces: those of its oddest token."""
    states, words = model.token_states(sentence, LAYERS)
    weights, bias = _probe()
    log_odds = [-math.inf] * (sentence.count(" ") + 1)
    for word, of_token in zip(words, (states @ weights + bias).tolist(), strict=True):
        log_odds[word] = max(log_odds[word], of_token)
    return log_odds


@cache
def _probe() -> tuple[torch.Tensor, float]:
    probe = json.loads(PROBE.read_text(encoding="utf-8"))
    return torch.tensor(probe["weights"]), probe["bias"]
