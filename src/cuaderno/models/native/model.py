"""A decoder on our own runtime."""

import math
from collections.abc import Sequence

from cuaderno.machine import default_threads
from cuaderno.models.kv_cache import Extension, KVCache
from cuaderno.models.native.cache import NativeCache
from cuaderno.models.native.files import NativeFiles
from cuaderno.models.native.recent import RecentSequences
from cuaderno.models.native.tokenizer import NativeTokenizer
from cuaderno.models.neural import NeuralModel
from cuaderno.models.revisions import on_the_runtime
from cuaderno.runtime.decoder import Decoder
from cuaderno.runtime.files.packed import load_weights
from cuaderno.runtime.formats import INT4, INT8
from cuaderno.runtime.self_check import check_decoder_kernels
from cuaderno.sampling.inputs import Floats

_FORMATS = {"int8": INT8, "int4": INT4}


class NativeModel(NeuralModel):
    backend = "native"

    def __init__(self, name: str, files: NativeFiles, dtype: str, threads: int | None) -> None:
        config, tensors = files.decoder
        super().__init__(NativeTokenizer(name, files.read_tokenizer(), config.vocabulary_size))
        weights = load_weights(name, tensors, _FORMATS[dtype])
        check_decoder_kernels(weights)
        self.threads = threads
        self.revision = on_the_runtime(files.revision, dtype)
        self.context_length = config.context_length
        self.parameter_count = sum(math.prod(tensor.shape) for tensor in tensors.values())
        self._decoder = Decoder(config, weights, threads or default_threads())
        self._recent = RecentSequences(config.page_shape)

    def new_own_cache(self, sequences: int = 1) -> NativeCache:
        return NativeCache(self._decoder, self.vocabulary_size, self._recent, self.lock)

    def forget_prefixes(self) -> None:
        with self.lock:
            self._recent.forget()

    def attention(self, tokens: Sequence[int], queries: int) -> Floats:
        cache = self.new_own_cache()
        return self.attention_after(cache, cache.new_sequence(), tokens, queries)

    def attention_after(self, cache: KVCache, sequence_id: int, tokens: Sequence[int], queries: int) -> Floats:
        if not isinstance(cache, NativeCache):
            return super().attention_after(cache, sequence_id, tokens, queries)
        if len(tokens) > queries:
            cache.extend([Extension(sequence_id, tokens[:-queries])])
        return cache.attention_of(sequence_id, tokens[-queries:])
