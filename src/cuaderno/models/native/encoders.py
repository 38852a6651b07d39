"""Small networks that read a text whole, on our runtime: to give its vector, or to score it beside another."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from cuaderno.errors import InputError
from cuaderno.machine import default_threads
from cuaderno.models.hub_files import model_folder, read_json
from cuaderno.models.native.hub_tokenizer import read_tokenizer_file
from cuaderno.runtime.encoder import Encoder
from cuaderno.runtime.files.encoders import EncoderFiles, encoder_config, read_encoder
from cuaderno.runtime.files.packed import load_weights
from cuaderno.runtime.self_check import check_encoder_kernels
from cuaderno.sampling.inputs import Floats

_SEARCH_TOKENS = 256
_SECOND_TEXT = 1  # the tokenizer numbers the two texts of a pair 0 and 1


def encoder_files(name: str) -> tuple[Path, EncoderFiles]:
    folder = model_folder(name, None, check=encoder_config)
    return folder, read_encoder(folder, read_json(folder / "config.json"))


class TextEncoder:
    """A text or a pair is cut to `most_tokens`. Threads may share one."""

    def __init__(self, name: str, most_tokens: int, tokenizer: Tokenizer | None = None) -> None:
        """`tokenizer` is another encoder's, with the same vocabulary and `most_tokens`. Loading one is slow."""
        folder, (config, tensors) = encoder_files(name)
        most_tokens = min(most_tokens, config.context_length)
        weights = load_weights(name, tensors)
        check_encoder_kernels(config)
        if tokenizer is None:
            tokenizer = read_tokenizer_file(folder / "tokenizer.json")
            tokenizer.enable_truncation(most_tokens)
            tokenizer.encode_special_tokens = True  # so that "[SEP]" in a note is plain text
        self.name = name
        self.tokenizer = tokenizer
        self._encoder = Encoder(config, weights, default_threads(), most_tokens)
        self._lock = threading.Lock()

    def run(self, texts: Sequence[Sequence[int]]) -> Floats:
        """A row for each list of tokens."""
        if not all(tokens and max(tokens) < self._encoder.config.vocabulary_size for tokens in texts):
            raise InputError(f"the tokenizer of {self.name} does not fit its weights")
        with self._lock:
            return self._encoder.forward(texts)

    def _run_on(self, inputs: Sequence[str] | Sequence[tuple[str, str]]) -> Floats:
        return self.run([encoding.ids for encoding in self.tokenizer.encode_batch_fast(inputs)])


class Embedder(TextEncoder):
    """For a model whose first token stands for the text."""

    def __init__(self, name: str) -> None:
        super().__init__(name, _SEARCH_TOKENS)

    def embed(self, texts: Sequence[str]) -> Floats:
        """Unit vectors, a row for each text."""
        vectors = self._run_on([_one_line(text) for text in texts])
        squared_lengths = np.cumsum(vectors * vectors, axis=1)[:, -1:]  # in order, where `sum` picks its own
        unit_vectors: Floats = vectors / np.sqrt(squared_lengths)
        return unit_vectors


class Reranker(TextEncoder):
    def __init__(self, name: str, tokenizer: Tokenizer | None = None) -> None:
        super().__init__(name, _SEARCH_TOKENS, tokenizer)

    def score(self, questions: Sequence[str], texts: Sequence[str]) -> list[float]:
        """The log-odds that each text answers its question."""
        pairs = [(_one_line(question), _one_line(text)) for question, text in zip(questions, texts, strict=True)]
        scores: list[float] = self._run_on(pairs)[:, 0].tolist()
        return scores


class Classifier(TextEncoder):
    def classify(self, first: str, second: str) -> tuple[list[float], bool]:
        """Each label's logit, and whether all of the second text fitted in the input."""
        pair = self.tokenizer.encode(first, second)
        second_alone = self.tokenizer.encode(second, add_special_tokens=False)
        return self.run([pair.ids])[0].tolist(), pair.sequence_ids.count(_SECOND_TEXT) == len(second_alone)


def _one_line(text: str) -> str:
    return " ".join(text.split())
