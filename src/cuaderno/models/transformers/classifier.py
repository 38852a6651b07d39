"""A classifier of pairs of texts, of an architecture that our runtime does not compute."""

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from cuaderno.models.transformers.devices import best_device, memory_errors
from cuaderno.models.transformers.hub import pretrained
from cuaderno.models.transformers.packing import pack_linear_layers

_SECOND_TEXT = 1  # the tokenizer numbers the two texts of a pair 0 and 1


class TransformersClassifier:
    def __init__(self, name: str, most_tokens: int) -> None:
        network = pretrained(AutoModelForSequenceClassification, name, dtype=_fastest_dtype(), output_loading_info=True)
        with memory_errors(name):
            self.network = network.to(best_device())
            pack_linear_layers(self.network)
        self._tokenizer = pretrained(AutoTokenizer, name)
        self._most_tokens = most_tokens

    def classify(self, first: str, second: str) -> tuple[list[float], bool]:
        """Each label's logit, and whether all of the second text fitted in the input."""
        # With split_special_tokens, a "[SEP]" in a note is plain text.
        pair = self._tokenizer(
            first, second, truncation=True, max_length=self._most_tokens, split_special_tokens=True, return_tensors="pt"
        )
        second_alone = self._tokenizer(second, add_special_tokens=False, split_special_tokens=True, verbose=False)
        is_whole = pair.sequence_ids().count(_SECOND_TEXT) == len(second_alone["input_ids"])
        with memory_errors(self.network.name_or_path), torch.inference_mode():
            return self.network(**pair.to(self.network.device)).logits[0].tolist(), is_whole


def _fastest_dtype() -> torch.dtype:
    """bfloat16 is twice as fast on a processor that has instructions for it, and slower on one that does not."""
    on_cpu = best_device() == "cpu"
    return torch.bfloat16 if on_cpu and torch.cpu._is_avx512_bf16_supported() else torch.float32
