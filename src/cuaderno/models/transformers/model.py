"""Any causal language model that transformers can load."""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, Cache

from cuaderno.errors import CuadernoError, InputError
from cuaderno.models.kv_cache import Extension, KVCache
from cuaderno.models.neural import NeuralModel
from cuaderno.models.transformers import architectures
from cuaderno.models.transformers.cache import TransformersCache
from cuaderno.models.transformers.devices import best_device, memory_errors
from cuaderno.models.transformers.hub import pretrained
from cuaderno.models.transformers.packing import pack_linear_layers
from cuaderno.models.transformers.tokenizer import TransformersTokenizer
from cuaderno.sampling.inputs import Floats

_CACHE_ARGUMENTS = ("cache", "past_key_values", "cache_params")  # its name varies by version and architecture


class TransformersModel(NeuralModel):
    """Only the weights and the tokenizer count: no filter of the model's generation config is applied."""

    def __init__(self, name: str, device: str | None = None) -> None:
        config = pretrained(AutoConfig, name)
        architectures.require_causal(name, config)
        backend = pretrained(AutoTokenizer, name)
        self.network = _load_network(name, device or best_device())
        super().__init__(TransformersTokenizer(backend, self.network))
        self.context_length = architectures.context_length(config)
        self.longrope_boundary = architectures.longrope_boundary(config)
        self._arguments = inspect.signature(self.network.forward).parameters
        self._cache_argument = next((name for name in _CACHE_ARGUMENTS if name in self._arguments), None)
        self.cache_traits = architectures.cache_traits(config, self._trial_pass())

    def new_cache(self, sequences: int = 1) -> KVCache:
        return TransformersCache(self)

    def forward(
        self, batch: Sequence[Sequence[int]], past: Cache | None, start: int, logits_to_keep: int
    ) -> tuple[Floats, Cache | None]:
        """One pass over rows of new tokens, which follow the `start` tokens in `past`.

        Returns the last logits of each row, on the host, and the cache; None if the architecture keeps none.
        """
        with memory_errors(self.name):
            output = self._call_network(batch, past, start, logits_to_keep)
            logits = output.logits[:, -logits_to_keep:, : self.vocabulary_size].float().cpu().numpy()
        caches = (output.get(name) for name in _CACHE_ARGUMENTS)
        return logits, next((cache for cache in caches if isinstance(cache, Cache)), None)

    def attention(self, tokens: Sequence[int], queries: int) -> Floats:
        cache = self.new_cache()
        return self.attention_after(cache, cache.new_sequence(), tokens, queries)

    def attention_after(self, cache: KVCache, sequence_id: int, tokens: Sequence[int], queries: int) -> Floats:
        assert isinstance(cache, TransformersCache)
        with self.lock:
            if len(tokens) > queries:
                cache.extend([Extension(sequence_id, tokens[:-queries])])
            past, start, unread = cache.state_for_one_pass(sequence_id, tokens[-queries:])
            layers = self._attention_weights(unread, past, start)
        length = start + len(unread)
        by_token = (layer.ndim == 3 and layer.shape[1] == len(unread) and layer.shape[2] <= length for layer in layers)
        if not layers or not all(by_token):
            raise InputError(f"{self.name} does not give attention weights for every token of this text")
        # A layer with a sliding window has forgotten the earliest tokens, so their weight is 0.
        padded = [torch.nn.functional.pad(layer[:, -queries:], (length - layer.shape[-1], 0)) for layer in layers]
        return torch.stack(padded).float().cpu().numpy()

    def _trial_pass(self) -> Cache | None:
        """The kind of cache that an architecture keeps shows only once it has run."""
        try:
            return self.forward([[self.tokenizer.start_token]], None, 0, logits_to_keep=1)[1]
        except CuadernoError:
            raise
        except Exception as error:  # each architecture fails in its own way
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise InputError(f"{self.name} loads, but transformers cannot run it on text: {cause}") from error

    def _attention_weights(self, tokens: Sequence[int], past: Cache | None, start: int) -> list[torch.Tensor]:
        """(heads, queries, keys) for each layer that has attention."""
        usual = self.network.config._attn_implementation
        self.network.set_attn_implementation("eager")  # the fast kernels never form the weights
        try:
            with memory_errors(self.name):
                output = self._call_network([tokens], past, start, 1, output_attentions=True)
        finally:
            self.network.set_attn_implementation(usual)
        return [layer[0] for layer in output.get("attentions") or () if layer is not None]

    def _call_network(
        self, batch: Sequence[Sequence[int]], past: Cache | None, start: int, logits_to_keep: int, **options: Any
    ) -> Any:
        input_ids = torch.tensor(batch, device=self.network.device)
        if "logits_to_keep" in self._arguments:
            options["logits_to_keep"] = logits_to_keep
        if past is not None and self._cache_argument:
            options[self._cache_argument] = past
            # Other models count positions from their cache, some with an offset of their own.
            if self.cache_traits.needs_position_ids and "position_ids" in self._arguments:
                positions = torch.arange(start, start + input_ids.shape[1], device=input_ids.device)
                options["position_ids"] = positions.expand_as(input_ids)
        with self.lock, torch.inference_mode():
            return self.network(input_ids=input_ids, use_cache=True, **options)


def _load_network(name: str, device: str) -> Any:
    dtype = torch.float32 if device == "cpu" else "auto"
    with memory_errors(name):
        network = pretrained(AutoModelForCausalLM, name, dtype=dtype, output_loading_info=True).to(device)
        pack_linear_layers(network)
    return network
