"""Running an NLI model: on our runtime, or with transformers if it is of another architecture."""

import math
from typing import Any, Protocol

from cuaderno.errors import InputError, require_extra
from cuaderno.models.hub_files import read_config
from cuaderno.models.native.encoders import Classifier, encoder_files
from cuaderno.models.revisions import on_the_runtime, revision_of
from cuaderno.runtime.files.tensors import UnsupportedError

MAX_PAIR_TOKENS = 320  # of the premise and the claim together; it bounds the time that a sentence can take
_LEAST_PROBABILITY = 1e-9  # keeps the log-odds finite


class _PairClassifier(Protocol):
    def classify(self, first: str, second: str) -> tuple[list[float], bool]: ...


class NliModel:
    def __init__(self, name: str) -> None:
        self.classifier: _PairClassifier
        try:
            self.classifier = Classifier(name, MAX_PAIR_TOKENS)
        except UnsupportedError as reason:
            require_extra("local", f"The native back end cannot run {name} ({reason}), so it")
            from cuaderno.models.transformers.classifier import TransformersClassifier

            self.classifier = TransformersClassifier(name, MAX_PAIR_TOKENS)
        self._labels = _labels_of(read_config(name))

    def classify(self, premise: str, claim: str) -> tuple[dict[str, float], bool]:
        """The log-odds of each label, and whether all of the claim fitted in the input."""
        logits, read_whole_claim = self.classifier.classify(premise, claim)
        return dict(zip(self._labels, log_odds(logits), strict=True)), read_whole_claim


def revision_as_it_runs(name: str) -> str | None:
    """None if it is not downloaded yet. No weights are read."""
    revision = revision_of(name)
    try:
        return on_the_runtime(revision) if revision and encoder_files(name) else None
    except UnsupportedError:
        return revision


def is_a_classifier(name: str) -> bool:
    """One that is not trained for entailment can be no judge, and is refused."""
    config = read_config(name)
    if not any(str(kind).endswith("ForSequenceClassification") for kind in config.get("architectures") or []):
        return False
    labels = _labels_of(config)
    if "entailment" not in labels:
        raise InputError(f"{name} cannot judge: none of its labels ({', '.join(labels[:5])}) is entailment")
    return True


def log_odds(logits: list[float]) -> list[float]:
    """Each label's log-odds against the others."""
    weights = [math.exp(logit - max(logits)) for logit in logits]
    probabilities = (min(max(weight / sum(weights), _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY) for weight in weights)
    return [math.log(probability / (1 - probability)) for probability in probabilities]


def _labels_of(config: dict[str, Any]) -> list[str]:
    labels = config.get("id2label") or {}
    return [str(labels.get(str(number))).lower() for number in range(len(labels))]
