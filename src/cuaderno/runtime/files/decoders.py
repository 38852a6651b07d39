"""What a decoder's files must hold, whichever kind they are."""

from pathlib import Path
from typing import NamedTuple

from cuaderno.runtime.decoder import DecoderConfig
from cuaderno.runtime.files.configs import Shapes, check_shapes
from cuaderno.runtime.files.tensors import StoredTensor


class DecoderFiles(NamedTuple):
    config: DecoderConfig
    tensors: dict[str, StoredTensor]  # by the names that GGUF gives them


def weight_shapes(config: DecoderConfig) -> tuple[Shapes, Shapes]:
    """Those that every decoder has, and those that some have."""
    hidden, mlp, vocabulary = config.hidden_size, config.mlp_size, config.vocabulary_size
    queries, keys = config.heads * config.head_size, config.kv_heads * config.head_size
    linear_layers = {
        "attn_q": (queries, hidden),
        "attn_k": (keys, hidden),
        "attn_v": (keys, hidden),
        "attn_output": (hidden, queries),
        "ffn_gate": (mlp, hidden),
        "ffn_up": (mlp, hidden),
        "ffn_down": (hidden, mlp),
    }
    required: Shapes = {"token_embd.weight": (vocabulary, hidden), "output_norm.weight": (hidden,)}
    optional: Shapes = {"output.weight": (vocabulary, hidden)}
    for layer in range(config.layers):
        for name, shape in linear_layers.items():
            required[f"blk.{layer}.{name}.weight"] = shape
            optional[f"blk.{layer}.{name}.bias"] = shape[:1]
        for name in "attn_norm", "ffn_norm":
            required[f"blk.{layer}.{name}.weight"] = (hidden,)
        for name in "attn_q_norm", "attn_k_norm":
            optional[f"blk.{layer}.{name}.weight"] = (config.head_size,)
    return required, optional


def checked(where: Path, config: DecoderConfig, tensors: dict[str, StoredTensor]) -> DecoderFiles:
    required, optional = weight_shapes(config)
    # What one layer has, all must have.
    first_layer = {name.removeprefix("blk.0.") for name in tensors if name.startswith("blk.0.")}
    required |= {name: shape for name, shape in optional.items() if name.split(".", 2)[-1] in first_layer}
    check_shapes(where, tensors, required, optional)
    return DecoderFiles(config, tensors)
