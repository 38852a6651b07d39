"""Running the NLI model with PyTorch."""

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from cuaderno.models.transformers.devices import best_device, memory_errors
from cuaderno.models.transformers.hub import pretrained
from cuaderno.models.transformers.packing import pack_linear_layers
from cuaderno.notebook.checking.deberta import use_fast_attention

MAX_PAIR_TOKENS = 320  # of the premise and the claim together; it bounds the time that a sentence can take
_LEAST_PROBABILITY = 1e-9  # keeps the log-odds finite
_CLAIM_SEQUENCE = 1  # the tokenizer numbers the two texts of a pair 0 and 1


class NliModel:
    def __init__(self, name: str) -> None:
        network = pretrained(AutoModelForSequenceClassification, name, dtype=torch.float32, output_loading_info=True)
        with memory_errors(name):
            self.network = network.to(best_device())
            pack_linear_layers(self.network)
            use_fast_attention(self.network)
        self.tokenizer = pretrained(AutoTokenizer, name)

    def classify(self, premise: str, claim: str) -> tuple[dict[str, float], bool]:
        """The log-odds of each label, and whether all of the claim fitted in the input."""
        # With split_special_tokens, a "[SEP]" in a note is plain text.
        pair = self.tokenizer(premise, claim, truncation=True, max_length=MAX_PAIR_TOKENS, split_special_tokens=True)
        claim_alone = self.tokenizer(claim, add_special_tokens=False, split_special_tokens=True, verbose=False)
        read_whole_claim = pair.sequence_ids().count(_CLAIM_SEQUENCE) == len(claim_alone["input_ids"])

        with memory_errors(self.network.name_or_path), torch.inference_mode():
            tokens = torch.tensor([pair["input_ids"]], device=self.network.device)
            logits = self.network(tokens).logits[0]
        labels = self.network.config.id2label.values()
        return dict(zip(labels, log_odds(logits), strict=True)), read_whole_claim


def log_odds(logits: torch.Tensor) -> list[float]:
    """Each label's log-odds against the others."""
    # float32 would round a probability near 1 to 1. Apple's GPU has no float64, so this is done on the CPU.
    probabilities = logits.cpu().double().softmax(0)
    return probabilities.logit(_LEAST_PROBABILITY).tolist()
