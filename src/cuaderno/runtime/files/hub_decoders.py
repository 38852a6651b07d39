"""A decoder as transformers saves it: config.json and safetensors."""

import math
import re
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from cuaderno.errors import InputError
from cuaderno.runtime import rope
from cuaderno.runtime.decoder import DecoderConfig
from cuaderno.runtime.files.configs import Count, Factor, HubSizes, Size, as_settings, check_sizes
from cuaderno.runtime.files.decoders import DecoderFiles, checked
from cuaderno.runtime.files.safetensors import read_safetensors
from cuaderno.runtime.files.tensors import StoredTensor, UnsupportedError

_ARCHITECTURES = {
    "llama": "LlamaForCausalLM",
    "mistral": "MistralForCausalLM",
    "qwen2": "Qwen2ForCausalLM",
    "qwen3": "Qwen3ForCausalLM",
    "granite": "GraniteForCausalLM",
    "granitemoehybrid": "GraniteMoeHybridForCausalLM",
}
_NAMES = {
    "model.embed_tokens": "token_embd",
    "model.norm": "output_norm",
    "lm_head": "output",
    "input_layernorm": "attn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.q_norm": "attn_q_norm",
    "self_attn.k_norm": "attn_k_norm",
    "self_attn.o_proj": "attn_output",
    "post_attention_layernorm": "ffn_norm",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
    "shared_mlp.output_linear": "ffn_down",
}
_GATE_AND_UP = "shared_mlp.input_linear"  # one above the other
_TENSOR_NAME = re.compile(r"(?:model\.layers\.(?P<layer>\d+)\.)?(?P<part>.*?)(?P<ending>\.weight|\.bias|)", re.DOTALL)


class _Settings(HubSizes):
    rms_norm_eps: Factor
    num_key_value_heads: Count | None = None
    head_dim: Count | None = None
    hidden_act: str = "silu"
    layer_types: list[str] | None = None
    sliding_window: int | None = 4096
    use_sliding_window: bool = False
    max_window_layers: int = 28
    rope_theta: Factor = 10_000.0
    rope_scaling: dict[str, Any] | None = None
    rope_parameters: dict[str, Any] | None = None
    partial_rotary_factor: float = 1.0
    quantization_config: Any = None
    is_causal: bool = True


class _Granite(msgspec.Struct):
    attention_multiplier: Factor = 1.0
    embedding_multiplier: Factor = 1.0
    residual_multiplier: Factor = 1.0
    logits_scaling: Factor = 1.0


class _Hybrid(msgspec.Struct):
    """Granite 4's class, whose smallest models use neither its experts nor its Mamba layers."""

    shared_intermediate_size: Size
    num_local_experts: int
    position_embedding_type: str | None = None


class _Rope(msgspec.Struct):
    rope_theta: Factor
    rope_type: str | None = None
    type: str = "default"  # its older name
    factor: Factor = 1.0
    low_freq_factor: Factor = 1.0
    high_freq_factor: Factor = 4.0
    original_max_position_embeddings: Size = 8192
    partial_rotary_factor: float = 1.0


def decoder_config(values: dict[str, Any]) -> DecoderConfig:
    """From the values of config.json."""
    family = str(values.get("model_type"))
    if family not in _ARCHITECTURES or values.get("architectures") not in (None, [_ARCHITECTURES[family]]):
        declared = values.get("architectures")
        raise UnsupportedError(f"it is a {declared[0] if isinstance(declared, list) and declared else family}")
    settings = as_settings(values, _Settings)
    if settings.quantization_config:
        raise UnsupportedError("its weights are quantised for another library")
    if settings.hidden_act != "silu" or not settings.is_causal:
        raise UnsupportedError(f"its layers are not the usual ones of a {family}")

    heads = settings.num_attention_heads
    kv_heads = settings.num_key_value_heads or heads
    head_size = settings.head_dim or (128 if family == "qwen3" else settings.hidden_size // heads)
    mlp_size = _hybrid_mlp_size(values, settings) if family == "granitemoehybrid" else settings.intermediate_size
    check_sizes(settings.hidden_size, mlp_size, heads, kv_heads, head_size)
    is_granite = family.startswith("granite")
    granite = as_settings(values, _Granite) if is_granite else _Granite(attention_multiplier=1 / math.sqrt(head_size))
    return DecoderConfig(
        vocabulary_size=settings.vocab_size,
        context_length=settings.max_position_embeddings,
        hidden_size=settings.hidden_size,
        mlp_size=mlp_size,
        heads=heads,
        kv_heads=kv_heads,
        head_size=head_size,
        windows=_windows(family, settings),
        rope_frequencies=tuple(_rope_frequencies(settings, head_size)),
        norm_epsilon=settings.rms_norm_eps,
        attention_scale=granite.attention_multiplier,
        embedding_scale=granite.embedding_multiplier,
        residual_scale=granite.residual_multiplier,
        logits_divisor=granite.logits_scaling,
    )


def read_decoder(folder: Path, values: dict[str, Any]) -> DecoderFiles:
    config = decoder_config(values)
    tensors: dict[str, StoredTensor] = {}
    for name, tensor in read_safetensors(folder).items():
        parts = _TENSOR_NAME.fullmatch(name)
        assert parts is not None
        layer = f"blk.{parts['layer']}." if parts["layer"] else ""
        if parts["part"] == _GATE_AND_UP and tensor.shape == (2 * config.mlp_size, config.hidden_size):
            tensors[f"{layer}ffn_gate.weight"] = tensor.with_rows(np.arange(config.mlp_size))
            tensors[f"{layer}ffn_up.weight"] = tensor.with_rows(np.arange(config.mlp_size, 2 * config.mlp_size))
        elif not name.endswith("rotary_emb.inv_freq"):  # older versions saved it, and none reads it
            tensors[f"{layer}{_NAMES.get(parts['part'], parts['part'])}{parts['ending']}"] = tensor
    if "output.weight" not in tensors and not values.get("tie_word_embeddings"):
        raise InputError(f"{folder} cannot be loaded: its files lack lm_head.weight")
    return checked(folder, config, tensors)


def _hybrid_mlp_size(values: dict[str, Any], settings: _Settings) -> int:
    hybrid = as_settings(values, _Hybrid)
    has_only_attention = set(settings.layer_types or ["mamba"]) <= {"attention", "full_attention"}
    if hybrid.num_local_experts or hybrid.position_embedding_type != "rope" or not has_only_attention:
        raise UnsupportedError("it has experts, Mamba layers or no rotary positions")
    return hybrid.shared_intermediate_size


def _windows(family: str, settings: _Settings) -> tuple[int | None, ...]:
    layers = range(settings.num_hidden_layers)
    slides = [family == "mistral" for _ in layers]
    if family.startswith("qwen") and settings.use_sliding_window:
        slides = [layer >= settings.max_window_layers for layer in layers]
    if settings.layer_types and (family == "mistral" or settings.use_sliding_window):
        slides = [kind == "sliding_attention" for kind in settings.layer_types]
    window = settings.sliding_window
    if len(slides) != len(layers) or (any(slides) and window is not None and not 1 <= window <= 2**31):
        raise UnsupportedError("its sliding windows do not fit its layers")
    return tuple(window if it_slides else None for it_slides in slides)


def _rope_frequencies(settings: _Settings, head_size: int) -> list[float]:
    stated = settings.rope_scaling or settings.rope_parameters or {}
    scaling = as_settings({"rope_theta": settings.rope_theta} | stated, _Rope)
    kind = scaling.rope_type or scaling.type
    frequencies = rope.frequencies(scaling.rope_theta, head_size)
    if settings.partial_rotary_factor != 1 or scaling.partial_rotary_factor != 1:
        raise UnsupportedError("it rotates only part of each head")
    if kind == "default":
        return frequencies
    if kind == "linear":
        return [frequency / scaling.factor for frequency in frequencies]
    if kind == "llama3" and scaling.low_freq_factor < scaling.high_freq_factor:
        bounds = scaling.low_freq_factor, scaling.high_freq_factor
        return rope.stretched_as_in_llama3(
            frequencies, scaling.factor, *bounds, scaling.original_max_position_embeddings
        )
    raise UnsupportedError(f"it scales its positions by {kind}")
