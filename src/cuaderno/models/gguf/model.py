"""A GGUF file, run by llama.cpp. Only its logits are read: its samplers are not used."""

import ctypes
import logging
import os
import threading
import weakref
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import llama_cpp as llama
from llama_cpp._logger import llama_log_callback as usual_log
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from cuaderno.errors import InputError
from cuaderno.models.base import SCORED_AT_ONCE, Prediction, Rows
from cuaderno.models.gguf.context import Context, GGUFRows
from cuaderno.models.neural import NeuralModel

_ERROR_LEVEL = 4


class GGUFModel(NeuralModel):
    def __init__(self, path: Path, device: str | None = None) -> None:
        self.name = str(path)
        self.weights = _load(path, on_gpu=device != "cpu")
        self.vocab = llama.llama_model_get_vocab(self.weights)
        self.lock = threading.RLock()
        self._contexts: list[Context] = []  # at most one; the list lets the finalizer see it
        weakref.finalize(self, _free, self._contexts, self.weights)
        architecture = self._metadata("general.architecture")
        if llama.llama_model_has_encoder(self.weights) or self._metadata(f"{architecture}.attention.causal") == "false":
            raise InputError(f"{path} is a {architecture} model, which does not predict the next token")

        self.context_length = llama.llama_model_n_ctx_train(self.weights)
        size = llama.llama_vocab_n_tokens(self.vocab)
        self.end_tokens = {token for token in range(size) if llama.llama_vocab_is_eog(self.vocab, token)}
        while llama.llama_vocab_get_text(self.vocab, size - 1) == f"[PAD{size - 1}]".encode():
            size -= 1  # the converter's filler for ids beyond the tokenizer
        self.vocabulary_size: int = size
        self._template = self._metadata("tokenizer.chat_template")
        self.has_chat_template = bool(self._template)
        bos = llama.llama_vocab_bos(self.vocab)
        self._opening_token = bos if bos >= 0 else min(self.end_tokens, default=0)
        self._bytes = cache(self._bytes)  # type: ignore[method-assign]

    def _tokenize(self, text: str, *, specials: bool, bos: bool) -> list[int]:
        data = text.encode()
        tokens = (llama.llama_token * (len(data) + 8))()
        return tokens[: llama.llama_tokenize(self.vocab, data, len(data), tokens, len(tokens), bos, specials)]

    def _render(self, messages: Any) -> str:
        ids = llama.llama_vocab_eos(self.vocab), llama.llama_vocab_bos(self.vocab)
        eos, bos = (self.piece(token) if token >= 0 else "" for token in ids)
        return Jinja2ChatFormatter(self._template, eos, bos)(messages=messages).prompt

    def decode(self, tokens: Sequence[int]) -> str:
        return b"".join(map(self._bytes, tokens)).decode(errors="replace")

    def piece(self, token: int) -> str:
        return self._bytes(token).decode(errors="backslashreplace")

    def start(self, prompt: Sequence[int], rows: int, new_tokens: int, reuse: bool = False) -> Rows:
        cells = len(prompt) + rows * new_tokens
        return GGUFRows(self.lock, lambda: self._context(cells, rows), prompt, reuse)

    def predict_each(self, tokens: Sequence[int]) -> Iterator[Prediction]:
        for start in range(0, len(tokens), SCORED_AT_ONCE):
            with self.lock:
                context = self._context(len(tokens), 1)
                context.hold(tokens[:start], reuse=True)
                logits = context.extend(tokens[start : start + SCORED_AT_ONCE], every=True)
            yield from map(Prediction, logits)

    def _context(self, cells: int, rows: int) -> Context:
        """A context is made to fit the job: one of the model's full length can take gigabytes."""
        if not self._contexts or self._contexts[0].cells < cells or self._contexts[0].rows != rows:
            _free(self._contexts, None)
            self._contexts.append(Context(self.weights, cells, rows, self.vocabulary_size))
        return self._contexts[0]

    def _bytes(self, token: int) -> bytes:
        size = -llama.llama_token_to_piece(self.vocab, token, None, 0, 0, True)
        buffer = ctypes.create_string_buffer(size)
        llama.llama_token_to_piece(self.vocab, token, buffer, size, 0, True)
        return buffer.raw

    def _metadata(self, key: str) -> str:
        size = llama.llama_model_meta_val_str(self.weights, key.encode(), None, 0) + 1
        buffer = ctypes.create_string_buffer(max(size, 1))
        llama.llama_model_meta_val_str(self.weights, key.encode(), buffer, size)
        return buffer.value.decode(errors="replace")


def _load(path: Path, on_gpu: bool) -> Any:
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise InputError(f"{path} is not a GGUF file; a model is a hub name, a folder or a .gguf file")
    logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL)
    errors: list[bytes] = []
    listen = llama.llama_log_callback(lambda level, text, _: errors.append(text) if level == _ERROR_LEVEL else None)
    llama.llama_log_set(listen, ctypes.c_void_p(0))
    try:
        llama.llama_backend_init()
        options = llama.llama_model_default_params()
        options.n_gpu_layers = -1 if on_gpu else 0
        weights = llama.llama_model_load_from_file(os.fsencode(path), options)
    finally:
        llama.llama_log_set(usual_log, ctypes.c_void_p(0))
    if not weights:
        cause = errors[0].decode(errors="replace").strip().split(": ", 1)[-1] if errors else "no reason given"
        raise InputError(f"{path} cannot be loaded; if it is cut off, download it again. llama.cpp says: {cause}")
    return weights


def _free(contexts: list[Context], weights: Any) -> None:
    while contexts:
        contexts.pop().close()
    if weights:
        llama.llama_model_free(weights)
