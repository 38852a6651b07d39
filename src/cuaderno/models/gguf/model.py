"""A GGUF file, run by llama.cpp. Only its logits are read: its samplers are not used."""

from functools import cached_property
from pathlib import Path

import llama_cpp as llama

from cuaderno.errors import InputError
from cuaderno.models.gguf.cache import GGUFCache
from cuaderno.models.gguf.context import Context, ContextSize
from cuaderno.models.gguf.tokenizer import GGUFTokenizer
from cuaderno.models.gguf.weights import Weights, metadata
from cuaderno.models.kv_cache import KVCache
from cuaderno.models.neural import NeuralModel
from cuaderno.models.revisions import revision_of

# llama.cpp takes LongRoPE's long factors when its context is larger than the boundary, whatever the text's length.
# Loading the file with the boundary moved to either extreme settles the choice, so that it can follow the text.
_ALWAYS_SHORT = 2**30
_ALWAYS_LONG = 1


class GGUFModel(NeuralModel):
    backend = "llama.cpp"

    def __init__(self, path: Path, device: str | None = None, threads: int | None = None, name: str = "") -> None:
        self.threads = threads
        self._path = path
        self._on_gpu = device != "cpu"
        self._idle_context: Context | None = None
        self._weights = Weights(path, self._on_gpu)
        self._architecture = metadata(self._weights.handle, "general.architecture")
        if llama.llama_model_has_encoder(self._weights.handle) or self._setting("attention.causal") == "false":
            raise InputError(f"{path} is a {self._architecture} model, which does not predict the next token")

        self.context_length = llama.llama_model_n_ctx_train(self._weights.handle)
        self.longrope_boundary = self._find_longrope_boundary()
        if self.longrope_boundary is not None:
            del self._weights  # freed first, so that two copies are not held
            self._weights = self._load_with_boundary(_ALWAYS_SHORT)

        handle = self._weights.handle
        super().__init__(GGUFTokenizer(name or str(path), handle, owner=self._weights))
        self.revision = revision_of(str(path))
        self.parameter_count = llama.llama_model_n_params(handle)
        self.is_recurrent = bool(llama.llama_model_is_recurrent(handle) or llama.llama_model_is_hybrid(handle))

    def new_own_cache(self, sequences: int = 1) -> KVCache:
        return GGUFCache(self, sequences)

    def take_context(self, size: ContextSize, long_rope: bool) -> Context:
        """An empty context. The last one given back is used again if it is the same, since making one is slow."""
        weights = self._long_weights if long_rope else self._weights
        idle, self._idle_context = self._idle_context, None
        if idle and idle.size == size and idle.weights is weights:
            idle.clear()
            return idle
        del idle  # freed before the new one is allocated
        return Context(weights, size, self.vocabulary_size, self.threads)

    def give_back(self, context: Context) -> None:
        self._idle_context = context

    @cached_property
    def _long_weights(self) -> Weights:
        return self._load_with_boundary(_ALWAYS_LONG)

    def _load_with_boundary(self, boundary: int) -> Weights:
        key = f"{self._architecture}.rope.scaling.original_context_length"
        return Weights(self._path, self._on_gpu, {key: boundary})

    def _find_longrope_boundary(self) -> int | None:
        scaling = self._setting("rope.scaling.type")
        original_length = self._setting("rope.scaling.original_context_length")
        if scaling == "longrope":
            return int(original_length or self.context_length or 0)
        # The converter names no type for the Phi family, and gives only the original length.
        return int(original_length) if original_length and not scaling else None

    def _setting(self, name: str) -> str:
        return metadata(self._weights.handle, f"{self._architecture}.{name}")
