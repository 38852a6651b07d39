"""The multilingual model that judges whether one text follows from another. It runs on this machine."""

import threading
from functools import cache, lru_cache
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from cuaderno.models.transformers.hub import best_device, pretrained
from cuaderno.models.transformers.packing import pack_linear_layers
from cuaderno.notebook.checking.deberta import speed_up

MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
_MAX_TOKENS = 320  # of both texts together; it bounds the time that a sentence can take
_LOCK = threading.Lock()


class Judgement(NamedTuple):
    """Log-odds, so 0 is even."""

    entailment: float
    contradiction: float
    whole: bool  # the model read all of the claim


@cache
def load() -> tuple[Any, Any]:
    network = pretrained(AutoModelForSequenceClassification, MODEL, dtype=torch.float32, output_loading_info=True)
    network = network.to(best_device())
    pack_linear_layers(network)
    speed_up(network)
    return pretrained(AutoTokenizer, MODEL), network


@lru_cache(maxsize=4096)
def judge(premise: str, claim: str) -> Judgement:
    with _LOCK, torch.inference_mode():
        tokenizer, network = load()
        inputs = tokenizer(premise, claim, truncation=True, max_length=_MAX_TOKENS, split_special_tokens=True)
        logits = network(torch.tensor([inputs["input_ids"]], device=network.device)).logits[0].double()
        claimed = tokenizer(claim, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]
    odds = dict(zip(network.config.id2label.values(), logits.softmax(0).logit(1e-9).tolist(), strict=True))
    return Judgement(odds["entailment"], odds["contradiction"], inputs.sequence_ids().count(1) == len(claimed))
