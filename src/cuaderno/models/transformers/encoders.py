"""Small networks that read a text whole: one turns it into a vector, and one scores it against a question."""

import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from cuaderno.models.transformers.devices import best_device, memory_errors
from cuaderno.models.transformers.hub import pretrained
from cuaderno.models.transformers.packing import pack_linear_layers

_MAX_TOKENS = 256
_TOKENS_PER_BATCH = 640  # a larger batch is no faster on a CPU, and pads more


class _Encoder:
    """Threads may share one."""

    def __init__(self, loader: Any, name: str) -> None:
        self.name = name
        self._lock = threading.Lock()
        self._tokenizer = pretrained(AutoTokenizer, name)
        network = pretrained(loader, name, dtype=fastest_dtype(), output_loading_info=True)
        with memory_errors(name):
            self._network = network.to(best_device())
            pack_linear_layers(self._network)

    def _run(self, *columns: Sequence[str]) -> NDArray[np.float32]:
        """A row for each text, or for each pair of texts."""
        with self._lock, memory_errors(self.name), torch.inference_mode():
            # With split_special_tokens, a "</s>" in a note is plain text.
            encoded = self._tokenizer(
                *map(list, columns), truncation=True, max_length=_MAX_TOKENS, split_special_tokens=True
            )
            tokens = encoded["input_ids"]
            rows: dict[int, NDArray[np.float32]] = {}
            for batch in _batches_of_like_length(tokens):
                padded = self._tokenizer.pad(
                    {"input_ids": [tokens[index] for index in batch]}, return_tensors="pt", verbose=False
                )
                output = self._network(**padded.to(self._network.device))
                rows.update(zip(batch, self._result_of(output).float().cpu().numpy(), strict=True))
        return np.stack([rows[index] for index in range(len(tokens))])

    def _result_of(self, output: Any) -> torch.Tensor:
        raise NotImplementedError


class Embedder(_Encoder):
    """For a model whose first token stands for the text."""

    def __init__(self, name: str) -> None:
        super().__init__(AutoModel, name)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Unit vectors, a row for each text."""
        return self._run(texts)

    def _result_of(self, output: Any) -> torch.Tensor:
        return torch.nn.functional.normalize(output.last_hidden_state[:, 0].float())


class Reranker(_Encoder):
    def __init__(self, name: str) -> None:
        super().__init__(AutoModelForSequenceClassification, name)

    def score(self, questions: Sequence[str], texts: Sequence[str]) -> list[float]:
        """The log-odds that each text answers its question."""
        scores: list[float] = self._run(questions, texts).tolist()
        return scores

    def _result_of(self, output: Any) -> torch.Tensor:
        logits: torch.Tensor = output.logits[:, 0]
        return logits


def fastest_dtype() -> torch.dtype:
    """bfloat16 is twice as fast on a processor that has instructions for it, and slower on one that does not."""
    on_cpu = best_device() == "cpu"
    return torch.bfloat16 if on_cpu and torch.cpu._is_avx512_bf16_supported() else torch.float32


def _batches_of_like_length(tokens: list[list[int]]) -> Iterator[list[int]]:
    batch: list[int] = []
    for index in sorted(range(len(tokens)), key=lambda index: len(tokens[index])):
        if batch and (len(batch) + 1) * len(tokens[index]) > _TOKENS_PER_BATCH:
            yield batch
            batch = []
        batch.append(index)
    yield batch
