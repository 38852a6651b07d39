"""Where transformers' architectures differ in ways that change how they must be run."""

from typing import Any, NamedTuple

from transformers import Cache
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer, LinearAttentionCacheLayerMixin
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

from cuaderno.errors import InputError

_CONTEXT_LENGTH_NAMES = ("max_position_embeddings", "max_seq_len", "max_target_positions")
# transformers lists these as causal, but a token's logits depend on later tokens, or on inputs other than text.
_NOT_LEFT_TO_RIGHT = frozenset({"cpmant", "moshi", "prophetnet", "xlm", "xlnet"})
# Recurrent architectures that are tested to read several tokens on top of a state. Mamba and Jamba silently start
# again from an empty state instead, so every other recurrent model goes on a token at a time.
_RESUME_IN_CHUNKS = frozenset(
    {"bamba", "falcon_h1", "granitemoehybrid", "lfm2", "mamba2", "nemotron_h", "qwen3_5_text", "qwen3_next"}
)


class CacheTraits(NamedTuple):
    can_truncate: bool
    resumes_in_chunks: bool  # it can read several tokens in one pass on top of what it has read
    needs_position_ids: bool  # it cannot tell from its cache how many tokens it has read


def require_causal(name: str, config: Any) -> None:
    declared = config.architectures or []
    causal_class = MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.get(config.model_type)
    # An encoder such as BERT has a causal class too, so the class that the weights were trained in decides.
    trained_to_write = not declared or any(
        kind == causal_class or kind.endswith(("CausalLM", "ConditionalGeneration")) for kind in declared
    )
    left_to_right = config.model_type not in _NOT_LEFT_TO_RIGHT and not getattr(config, "is_encoder_decoder", False)
    if not (causal_class and trained_to_write and left_to_right):
        kind = declared[0] if declared else config.model_type
        raise InputError(f"{name} is a {kind}, which does not predict the next token; choose a causal model")


def context_length(config: Any) -> int | None:
    """None for a model with no limit, such as Mamba."""
    lengths = (getattr(config.get_text_config(), name, None) for name in _CONTEXT_LENGTH_NAMES)
    return next((length for length in lengths if length and length > 0), None)


def longrope_boundary(config: Any) -> int | None:
    rope = getattr(config.get_text_config(), "rope_parameters", None) or {}
    if rope.get("rope_type") != "longrope":
        return None
    return int(rope["original_max_position_embeddings"])


def is_full_attention(past: Cache) -> bool:
    """Whether the cache is just every token's keys and values: no sliding window, and no recurrent state."""
    layers = getattr(past, "layers", None)
    return bool(layers) and all(type(layer) is DynamicLayer for layer in past.layers)


def attention_windows(network: Any, past: Cache | None) -> list[int | None] | None:
    """Each layer's sliding window. None unless the network takes an attention function, and has no other state."""
    layers = getattr(past, "layers", None)
    if not layers or not getattr(network, "_supports_attention_backend", False):
        return None
    if any(type(layer) not in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers):
        return None
    return [getattr(layer, "sliding_window", None) for layer in layers]


def cache_traits(config: Any, past: Cache | None) -> CacheTraits:
    """`past` is the cache after one pass, or None if the architecture keeps none."""
    if past is None:
        return CacheTraits(can_truncate=True, resumes_in_chunks=False, needs_position_ids=False)
    is_recurrent = any(isinstance(layer, LinearAttentionCacheLayerMixin) for layer in getattr(past, "layers", ()))
    return CacheTraits(
        can_truncate=is_full_attention(past),
        resumes_in_chunks=not is_recurrent or config.get_text_config().model_type in _RESUME_IN_CHUNKS,
        needs_position_ids=is_recurrent,
    )
