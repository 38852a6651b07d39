"""A decoder as llama.cpp's converter writes it."""

import math
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from gguf import GGML_QUANT_SIZES, GGMLQuantizationType, dequantize

from cuaderno.runtime import rope
from cuaderno.runtime.decoder import DecoderConfig
from cuaderno.runtime.files.configs import Count, Factor, Size, as_settings, check_sizes
from cuaderno.runtime.files.decoders import DecoderFiles, checked
from cuaderno.runtime.files.gguf import GgufFile
from cuaderno.runtime.files.tensors import StoredTensor, UnsupportedError, damaged

# For each, whether the converter interleaves the two halves of every head's queries and keys.
_INTERLEAVES = {"llama": True, "granite": True, "qwen2": False, "qwen3": False}
# Keys that change nothing here. Any other that is not in `_Settings` may, so the file is left to llama.cpp.
_IGNORED = ("vocab_size", "ssm_", "expert_used_count", "expert_shared_feed_forward_length", "rope_scaling_original")


class _Settings(msgspec.Struct, forbid_unknown_fields=True):
    """The architecture's keys, with underscores for their dots."""

    block_count: Count
    context_length: Size
    embedding_length: Size
    feed_forward_length: Size
    attention_head_count: Count
    attention_layer_norm_rms_epsilon: Factor
    attention_head_count_kv: Count | None = None
    attention_key_length: Count | None = None
    attention_value_length: Count | None = None
    attention_causal: bool = True
    rope_dimension_count: Count | None = None
    rope_freq_base: Factor = 10_000.0
    rope_scaling_type: str = "linear"
    rope_scaling_factor: Factor = 1.0
    rope_scaling_finetuned: bool = True  # Granite's way to say that it has rotary positions
    expert_count: int = 0
    attention_scale: Factor | None = None
    embedding_scale: Factor = 1.0
    residual_scale: Factor = 1.0
    logit_scale: Factor = 1.0


def read_gguf_decoder(path: Path, file: GgufFile) -> DecoderFiles:
    family = str(file.metadata.get("general.architecture"))
    if family not in _INTERLEAVES:
        raise UnsupportedError(f"it is a {family} model")
    tensors = dict(file.tensors)
    for kind in {tensor.kind for tensor in tensors.values()}:
        _check_can_be_read(kind)
    settings = _settings_of(family, file.metadata)
    heads = settings.attention_head_count
    kv_heads = settings.attention_head_count_kv or heads
    head_size = settings.attention_key_length or settings.embedding_length // heads
    check_sizes(settings.embedding_length, settings.feed_forward_length, heads, kv_heads, head_size)
    if not {settings.attention_value_length, settings.rope_dimension_count} <= {None, head_size}:
        raise UnsupportedError("its keys, values and rotations differ in size")
    if "token_embd.weight" not in tensors:
        raise damaged(path, "it has no embeddings")

    config = DecoderConfig(
        vocabulary_size=tensors["token_embd.weight"].shape[0],
        context_length=settings.context_length,
        hidden_size=settings.embedding_length,
        mlp_size=settings.feed_forward_length,
        heads=heads,
        kv_heads=kv_heads,
        head_size=head_size,
        windows=(None,) * settings.block_count,
        rope_frequencies=_rope_frequencies(settings, head_size, tensors.pop("rope_freqs.weight", None)),
        norm_epsilon=settings.attention_layer_norm_rms_epsilon,
        attention_scale=settings.attention_scale or 1 / math.sqrt(head_size),
        embedding_scale=settings.embedding_scale,
        residual_scale=settings.residual_scale,
        logits_divisor=settings.logit_scale,
    )
    files = checked(path, config, tensors)
    if _INTERLEAVES[family]:
        for name, tensor in tensors.items():
            if ".attn_q." in name or ".attn_k." in name:
                by_pair = np.arange(tensor.shape[0]).reshape(-1, head_size // 2, 2)
                files.tensors[name] = tensor.with_rows(by_pair.transpose(0, 2, 1).reshape(-1))
    return files


def _settings_of(family: str, metadata: dict[str, Any]) -> _Settings:
    values = {}
    for key, value in metadata.items():
        name = key.removeprefix(f"{family}.").replace(".", "_")
        if key.startswith(f"{family}.") and not name.startswith(_IGNORED):
            is_alike_for_every_layer = isinstance(value, list) and len(set(value)) == 1
            values[name] = value[0] if is_alike_for_every_layer else value
    settings = as_settings(values, _Settings)
    lacks_rope = family == "granite" and not settings.rope_scaling_finetuned
    if settings.expert_count or lacks_rope or not settings.attention_causal:
        raise UnsupportedError(f"its layers are not the usual ones of a {family}")
    return settings


def _rope_frequencies(settings: _Settings, head_size: int, stored: StoredTensor | None) -> tuple[float, ...]:
    """`stored` has a divisor for each pair, which is how Llama 3's scaling is written."""
    if settings.rope_scaling_type not in ("none", "linear"):
        raise UnsupportedError(f"it scales its positions by {settings.rope_scaling_type}")
    stretch = settings.rope_scaling_factor if settings.rope_scaling_type == "linear" else 1.0
    frequencies = np.array(rope.frequencies(settings.rope_freq_base, head_size)) / stretch
    if stored is not None:
        if stored.shape != frequencies.shape or not (stored.vector() > 0).all():
            raise damaged(stored.path, f"{stored.name} does not fit its heads")
        frequencies /= stored.vector()
    return tuple(frequencies.tolist())


def _check_can_be_read(kind: str) -> None:
    ggml_type = GGMLQuantizationType[kind]
    try:
        dequantize(np.zeros((1, GGML_QUANT_SIZES[ggml_type][1]), np.uint8), ggml_type)
    except NotImplementedError as error:
        raise UnsupportedError(f"its weights are of the type {kind}") from error
