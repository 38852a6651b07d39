"""Any causal language model that transformers can load."""

import inspect
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from transformers import AutoConfig, AutoTokenizer, Cache

from cuaderno.errors import CuadernoError, InputError
from cuaderno.models.kv_cache import Extension, KVCache
from cuaderno.models.neural import NeuralModel
from cuaderno.models.revisions import revision_of
from cuaderno.models.transformers import architectures, paged_attention
from cuaderno.models.transformers.devices import memory_errors
from cuaderno.models.transformers.hub import pretrained
from cuaderno.models.transformers.lockstep_cache import LockstepCache
from cuaderno.models.transformers.network import borrowed, load_network
from cuaderno.models.transformers.packing import count_parameters
from cuaderno.models.transformers.paged_cache import PagedCache
from cuaderno.models.transformers.tokenizer import TransformersTokenizer
from cuaderno.sampling.inputs import Floats, as_logit_array

_CACHE_ARGUMENTS = ("cache", "past_key_values", "cache_params")  # its name varies by version and architecture
_TRIAL_TEXT = "One, two, three"
_TRIAL_TOKENS = 3
_TRIAL_TOLERANCE = {4: 1e-3, 2: 0.1}  # by the bytes of a float: the mean error allowed, over the logits' deviation


class TransformersModel(NeuralModel):
    """Only the weights and the tokenizer count: no filter of the model's generation config is applied."""

    backend = "transformers"

    def __init__(self, network: Any, backend: Any, threads: int | None = None) -> None:
        """`backend` is the network's tokenizer, as transformers has it."""
        self.network = network
        self.threads = threads
        super().__init__(TransformersTokenizer(backend, network))
        self.parameter_count = count_parameters(network)
        config = network.config
        self.context_length = architectures.context_length(config)
        self.longrope_boundary = architectures.longrope_boundary(config)
        unwrapped = network.get_base_model() if hasattr(network, "peft_config") else network
        self._arguments = inspect.signature(unwrapped.forward).parameters
        self._cache_argument = next((name for name in _CACHE_ARGUMENTS if name in self._arguments), None)

        # The kind of cache that an architecture keeps shows only once it has run.
        tokens = self.encode(_TRIAL_TEXT)[:_TRIAL_TOKENS]
        logits, past = self._trial_pass(tokens)
        self.cache_traits = architectures.cache_traits(config, past)
        self.is_paged = self._pages_give(logits[0], tokens, architectures.attention_windows(unwrapped, past))

    @classmethod
    def from_name(
        cls, name: str, backend: Any, device: str | None, dtype: Any, revision: str | None, threads: int | None
    ) -> Self:
        config = pretrained(AutoConfig, name, revision=revision)
        architectures.require_causal(name, config)
        if backend is None:
            backend = pretrained(AutoTokenizer, name, revision=revision)
        model = cls(load_network(name, config, device, dtype, revision), backend, threads)
        model.revision = revision_of(name, revision)
        if model.revision and model.network.dtype != torch.float32:
            model.revision += f" {model.network.dtype}"
        return model

    @classmethod
    def from_network(cls, network: Any, backend: Any, threads: int | None) -> Self:
        name = network.name_or_path or type(network).__name__
        architectures.require_causal(name, network.config)
        if network.get_output_embeddings() is None:
            raise InputError(f"{type(network).__name__} gives no logits; load it with AutoModelForCausalLM")
        if backend is None:
            try:
                backend = pretrained(AutoTokenizer, network.name_or_path)
            except CuadernoError as error:
                raise InputError("no tokenizer is saved with this network; pass tokenizer=") from error
        return cls(network, backend, threads)

    def new_own_cache(self, sequences: int = 1) -> KVCache:
        return PagedCache(self) if self.is_paged else LockstepCache(self)

    def pass_cost(self, tokens: int) -> float:
        """Reading the weights takes most of a short pass, whatever its width."""
        return 1.0 if tokens == 1 else 1.1 + 0.06 * tokens

    def forward(
        self, batch: Sequence[Sequence[int]], past: Cache | None, start: int, logits_to_keep: int
    ) -> tuple[Floats, Cache | None]:
        """One pass over rows of new tokens, which follow the `start` tokens in `past`.

        Returns the last logits of each row, on the host, and the cache; None if the architecture keeps none.
        """
        with memory_errors(self.name):
            output = self._call_with_past(batch, past, start, logits_to_keep)
            logits = self._on_host(output.logits[:, -logits_to_keep:])
        caches = (output.get(name) for name in _CACHE_ARGUMENTS)
        return logits, next((cache for cache in caches if isinstance(cache, Cache)), None)

    def forward_packed(
        self, tokens: list[int], positions: list[int], wanted: list[int], attention: paged_attention.PagedAttention
    ) -> Floats:
        """One pass over the new tokens of several sequences, in one row. Returns the logits at the `wanted` places."""
        device = self.network.device
        with self.lock, memory_errors(self.name), borrowed(self.network, self.threads, paged_attention.IMPLEMENTATION):
            output = self.network(
                input_ids=torch.tensor([tokens], device=device),
                position_ids=torch.tensor([positions], device=device),
                logits_to_keep=torch.tensor(wanted or [0], device=device),
                use_cache=False,
                paged_attention=attention,
            )
            return self._on_host(output.logits[0, : len(wanted)])

    def attention(self, tokens: Sequence[int], queries: int) -> Floats:
        cache = self.new_own_cache()
        return self.attention_after(cache, cache.new_sequence(), tokens, queries)

    def attention_after(self, cache: KVCache, sequence_id: int, tokens: Sequence[int], queries: int) -> Floats:
        if not isinstance(cache, PagedCache | LockstepCache):
            return super().attention_after(cache, sequence_id, tokens, queries)
        with self.lock:
            if len(tokens) > queries:
                cache.extend([Extension(sequence_id, tokens[:-queries])])
            if isinstance(cache, PagedCache):
                return np.stack([layer[:, -queries:] for layer in cache.attention_of(sequence_id, tokens[-queries:])])
            past, start, unread = cache.state_for_one_pass(sequence_id, tokens[-queries:])
            layers = self._attention_weights(unread, past, start)
        length = start + len(unread)
        by_token = (layer.ndim == 3 and layer.shape[1] == len(unread) and layer.shape[2] <= length for layer in layers)
        if not layers or not all(by_token):
            raise InputError(f"{self.name} does not give attention weights for every token of this text")
        # A layer with a sliding window has forgotten the earliest tokens, so their weight is 0.
        padded = [torch.nn.functional.pad(layer[:, -queries:], (length - layer.shape[-1], 0)) for layer in layers]
        return torch.stack(padded).float().cpu().numpy()

    def _trial_pass(self, tokens: list[int]) -> tuple[Floats, Cache | None]:
        try:
            return self.forward([tokens], None, 0, logits_to_keep=len(tokens))
        except CuadernoError:
            raise
        except Exception as error:  # each architecture fails in its own way
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise InputError(f"{self.name} loads, but transformers cannot run it on text: {cause}") from error

    def _pages_give(self, expected: Floats, tokens: list[int], windows: list[int | None] | None) -> bool:
        """Whether the paged cache gives the network's own logits, for two sequences that share a pass."""
        if (
            windows is None
            or self.longrope_boundary
            or not {"position_ids", "logits_to_keep"} <= self._arguments.keys()
        ):
            return False
        cache = PagedCache(self)
        try:
            _, second = cache.extend([Extension(cache.new_sequence(), tokens, len(tokens)) for _ in range(2)])
        except CuadernoError:
            raise
        except Exception:  # as above
            return False
        error = np.abs(np.stack([prediction.logits for prediction in second]) - expected).mean()
        return bool(
            cache.windows == windows and error <= _TRIAL_TOLERANCE[self.network.dtype.itemsize] * expected.std()
        )

    def _attention_weights(self, tokens: Sequence[int], past: Cache | None, start: int) -> list[torch.Tensor]:
        """(heads, queries, keys) for each layer that has attention."""
        usual = self.network.config._attn_implementation
        self.network.set_attn_implementation("eager")  # the fast kernels never form the weights
        try:
            with memory_errors(self.name):
                output = self._call_with_past([tokens], past, start, 1, output_attentions=True)
        finally:
            self.network.set_attn_implementation(usual)
        return [layer[0] for layer in output.get("attentions") or () if layer is not None]

    def _call_with_past(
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
        with self.lock, borrowed(self.network, self.threads):
            return self.network(input_ids=input_ids, use_cache=True, **options)

    def _on_host(self, logits: torch.Tensor) -> Floats:
        return as_logit_array(logits[..., : self.vocabulary_size])
