"""Any causal language model that transformers can load."""

import copy
import inspect
import threading
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.cache_utils import DynamicLayer
from transformers.convert_slow_tokenizer import bytes_to_unicode
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

from cuaderno.errors import InputError
from cuaderno.models.base import SCORED_AT_ONCE, Prediction, Rows, shared_prefix
from cuaderno.models.neural import NeuralModel
from cuaderno.models.transformers.hub import best_device, pretrained
from cuaderno.models.transformers.packing import pack_linear_layers
from cuaderno.sampling.inputs import Floats

_READ_AT_ONCE = 512  # tokens of a prompt
_CACHE_NAMES = ("cache", "past_key_values", "cache_params")
_BYTE_OF = {character: byte for byte, character in bytes_to_unicode().items()}  # type: ignore[no-untyped-call]


class TransformersModel(NeuralModel):
    """Only the weights and the tokenizer count: no filter of the model's generation config is applied."""

    def __init__(self, name: str, device: str | None = None) -> None:
        self.name = name
        config = pretrained(AutoConfig, name)
        _require_causal(name, config)
        device = device or best_device()
        self.tokenizer = pretrained(AutoTokenizer, name)
        dtype = torch.float32 if device == "cpu" else "auto"
        self.network = pretrained(AutoModelForCausalLM, name, dtype=dtype, output_loading_info=True).to(device)
        pack_linear_layers(self.network)

        config = config.get_text_config()
        self.context_length = getattr(config, "max_position_embeddings", None)
        self.vocabulary_size = min(max(self.tokenizer.get_vocab().values()) + 1, config.vocab_size)
        self.has_chat_template = bool(self.tokenizer.chat_template)
        declared = [
            getattr(source, "eos_token_id", None) for source in (self.network.generation_config, config, self.tokenizer)
        ]
        self.end_tokens = {t for ids in declared for t in (ids if isinstance(ids, list) else [ids]) if t is not None}
        bos = self.tokenizer.bos_token_id
        self._opening_token = min(self.end_tokens, default=0) if bos is None else bos
        self._accepts = inspect.signature(self.network.forward).parameters
        self._cache_name = next((name for name in _CACHE_NAMES if name in self._accepts), None)
        self._lock = threading.RLock()
        self._latest: _CachedRows | None = None
        self.piece = cache(self.piece)  # type: ignore[method-assign]

    def _tokenize(self, text: str, *, specials: bool, bos: bool) -> list[int]:
        with self._lock:  # the choice about special tokens is state inside the tokenizer
            options = {"add_special_tokens": bos, "split_special_tokens": not specials, "verbose": False}
            return self.tokenizer(text, **options)["input_ids"]  # type: ignore[no-any-return]

    def _render(self, messages: list[dict[str, str]]) -> str:
        return str(self.tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True))

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def piece(self, token: int) -> str:
        text, name = self.decode([token]), self.tokenizer.convert_ids_to_tokens(token) or ""
        if "\ufffd" not in text:
            return " " + text if name.startswith("▁") and not text.startswith(" ") else text
        if name.startswith("<0x") or not set(name) <= _BYTE_OF.keys():
            return str(name)
        return bytes(map(_BYTE_OF.__getitem__, name)).decode(errors="backslashreplace")

    def start(self, prompt: Sequence[int], rows: int, new_tokens: int, reuse: bool = False) -> Rows:
        with self._lock:
            started = _CachedRows(self, prompt, self._latest if reuse else None)
            self._latest = started if reuse else self._latest
        return started

    def predict_each(self, tokens: Sequence[int]) -> Iterator[Prediction]:
        past = None
        for start in range(0, len(tokens), SCORED_AT_ONCE):
            chunk = tokens[start : start + SCORED_AT_ONCE]
            logits, past = self.read([tokens[: start + len(chunk)]], len(chunk), past, keep=len(chunk))
            yield from map(Prediction, logits[0])

    def attention(self, tokens: Sequence[int], queries: int) -> Floats:
        with self._lock:
            earlier = len(tokens) - queries
            past = _CachedRows(self, tokens[:earlier], self._latest).past if earlier else None
            usual = self.network.config._attn_implementation
            self.network.set_attn_implementation("eager")  # the fast kernels never form the weights
            try:
                output = self._forward([tokens], queries, past, 1, output_attentions=True)
            finally:
                self.network.set_attn_implementation(usual)
        layers = [layer[0] for layer in getattr(output, "attentions", None) or () if layer is not None]
        if not layers or any(layer.shape[1:] != (queries, len(tokens)) for layer in layers):
            raise InputError(f"{self.name} does not give attention weights for every token of this text")
        return torch.stack(layers).float().cpu().numpy()

    def read(self, rows: Sequence[Sequence[int]], new: int, past: Any, keep: int = 1) -> tuple[Any, Any]:
        """Runs the last `new` tokens of each row. Returns the last `keep` logits, on the host, and the cache."""
        output = self._forward(rows, new, past, keep)
        logits = output.logits[:, -keep:, : self.vocabulary_size].float().cpu().numpy()
        return logits, next((output[name] for name in _CACHE_NAMES if name in output), None)

    def _forward(self, rows: Sequence[Sequence[int]], new: int, past: Any, keep: int, **options: Any) -> Any:
        if past is not None:
            options[self._cache_name or ""] = past
        if "logits_to_keep" in self._accepts:
            options["logits_to_keep"] = keep
        tokens = torch.tensor([row if past is None else row[-new:] for row in rows], device=self.network.device)
        with self._lock, torch.inference_mode():
            return self.network(input_ids=tokens, use_cache=True, **options)


class _CachedRows:
    def __init__(self, model: TransformersModel, prompt: Sequence[int], earlier: "_CachedRows | None") -> None:
        self._model, self._rows = model, [list(prompt)]
        self.past: Any
        known, self.past = earlier._copy_of_prefix(prompt[:-1]) if earlier else (0, None)
        for start in range(known, len(prompt), _READ_AT_ONCE):
            chunk = prompt[start : start + _READ_AT_ONCE]
            logits, self.past = model.read([prompt[: start + len(chunk)]], len(chunk), self.past)
        self.first = Prediction(logits[0, -1])

    def advance(self, parents: Sequence[int], tokens: Sequence[int]) -> list[Prediction]:
        with self._model._lock, torch.inference_mode():
            if self.past is not None and list(parents) != list(range(len(self._rows))):
                self.past.reorder_cache(torch.tensor(parents, device=self._model.network.device))
            self._rows = [[*self._rows[parent], token] for parent, token in zip(parents, tokens, strict=True)]
            logits, self.past = self._model.read(self._rows, 1, self.past)
        return [Prediction(row) for row in logits[:, -1]]

    def _copy_of_prefix(self, tokens: Sequence[int]) -> tuple[int, Any]:
        """How many of `tokens` this cache has read, and a cache of just those. Only full attention can rewind."""
        known = shared_prefix(self._rows[0], tokens)
        layers = getattr(self.past, "layers", None)
        if not known or not layers or any(type(layer) is not DynamicLayer for layer in layers):
            return 0, None
        past = copy.copy(self.past)
        past.layers = [copy.copy(layer) for layer in layers]
        for layer in past.layers:
            layer.keys, layer.values = layer.keys[:1, :, :known], layer.values[:1, :, :known]
        return known, past


def _require_causal(name: str, config: Any) -> None:
    kinds = config.architectures or []
    causal = MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.get(config.model_type)
    writes = not kinds or any(kind == causal or kind.endswith(("CausalLM", "ConditionalGeneration")) for kind in kinds)
    if not causal or not writes or getattr(config, "is_encoder_decoder", False):
        kind = kinds[0] if kinds else config.model_type
        raise InputError(f"{name} is a {kind}, which does not predict the next token; choose a causal model")
