"""An encoder as transformers saves it: RoBERTa, XLM-RoBERTa or DeBERTa-v3."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from cuaderno.runtime.encoder import EncoderConfig
from cuaderno.runtime.files.configs import Factor, HubSizes, Shapes, as_settings, check_shapes, check_sizes
from cuaderno.runtime.files.safetensors import read_safetensors
from cuaderno.runtime.files.tensors import StoredTensor, UnsupportedError

_NAMES = {
    "embeddings.word_embeddings": "token_embd",
    "embeddings.position_embeddings": "position_embd",
    "embeddings.token_type_embeddings": "token_types",
    "embeddings.LayerNorm": "token_embd_norm",
    "encoder.rel_embeddings": "distance_embd",
    "encoder.LayerNorm": "distance_norm",
    "attention.self.query": "attn_q",
    "attention.self.key": "attn_k",
    "attention.self.value": "attn_v",
    "attention.output.dense": "attn_output",
    "attention.output.LayerNorm": "attn_output_norm",
    "intermediate.dense": "ffn_up",
    "output.dense": "ffn_down",
    "output.LayerNorm": "layer_output_norm",
    "classifier.dense": "cls",
    "pooler.dense": "cls",
    "classifier.out": "cls.output",
    "classifier": "cls.output",
}
_TENSOR_NAME = re.compile(
    r"(?:roberta\.|deberta\.)?(?:encoder\.layer\.(?P<layer>\d+)\.)?(?P<part>.*?)(?:_proj)?(?P<ending>\.weight|\.bias|)",
    re.DOTALL,
)
_KEPT_AS_FLOATS = ("position_embd.weight", "token_types.weight", "distance_embd.weight")  # they are small
# What DeBERTa-v3 has, of the many things that its class can be.
_DEBERTA_V3 = {
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "max_relative_positions": -1,
    "type_vocab_size": 0,
    "pooler_hidden_act": "gelu",
}


class EncoderFiles(NamedTuple):
    config: EncoderConfig
    tensors: dict[str, StoredTensor]


class _Settings(HubSizes):
    layer_norm_eps: Factor
    hidden_act: str
    pad_token_id: int
    position_embedding_type: str = "absolute"
    is_decoder: bool = False
    architectures: tuple[str, ...] = ()
    id2label: dict[str, str] = msgspec.field(default_factory=dict)
    position_buckets: int = 0
    pos_att_type: list[str] | str = ""


def encoder_config(values: dict[str, Any]) -> EncoderConfig:
    """From the values of config.json."""
    family = values.get("model_type")
    if family not in ("roberta", "xlm-roberta", "deberta-v2"):
        raise UnsupportedError(f"it is a {family}")
    settings = as_settings(values, _Settings)
    is_deberta = family == "deberta-v2"
    is_usual = _is_deberta_v3(values, settings) if is_deberta else _is_roberta(settings)
    if not is_usual or settings.hidden_act != "gelu" or settings.hidden_size % settings.num_attention_heads:
        raise UnsupportedError(f"its layers are not the usual ones of a {family}")
    heads = settings.num_attention_heads
    check_sizes(settings.hidden_size, settings.intermediate_size, heads, heads, settings.hidden_size // heads)
    first_position = 0 if is_deberta else settings.pad_token_id + 1
    classifies = any(kind.endswith("ForSequenceClassification") for kind in settings.architectures)
    return EncoderConfig(
        vocabulary_size=settings.vocab_size,
        context_length=settings.max_position_embeddings - first_position,
        hidden_size=settings.hidden_size,
        mlp_size=settings.intermediate_size,
        heads=heads,
        layers=settings.num_hidden_layers,
        norm_epsilon=settings.layer_norm_eps,
        labels=(len(settings.id2label) or 2) if classifies else 0,
        first_position=first_position,
        distance_buckets=settings.position_buckets if is_deberta else 0,
    )


def _is_roberta(settings: _Settings) -> bool:
    has_room = 0 <= settings.pad_token_id < settings.max_position_embeddings - 8
    return has_room and settings.position_embedding_type == "absolute" and not settings.is_decoder


def _is_deberta_v3(values: dict[str, Any], settings: _Settings) -> bool:
    terms = settings.pos_att_type.split("|") if isinstance(settings.pos_att_type, str) else settings.pos_att_type
    has_buckets = 4 <= settings.position_buckets <= settings.max_position_embeddings
    return has_buckets and set(terms) == {"c2p", "p2c"} and all(values.get(k) == v for k, v in _DEBERTA_V3.items())


def weight_shapes(config: EncoderConfig, token_types: int = 1) -> Shapes:
    hidden, mlp = config.hidden_size, config.mlp_size
    with_a_bias: Shapes = {"token_embd_norm": (hidden,)}
    for layer in range(config.layers):
        with_a_bias |= {f"blk.{layer}.attn_{part}": (hidden, hidden) for part in ("q", "k", "v", "output")}
        with_a_bias |= {f"blk.{layer}.{part}_output_norm": (hidden,) for part in ("attn", "layer")}
        with_a_bias |= {f"blk.{layer}.ffn_up": (mlp, hidden), f"blk.{layer}.ffn_down": (hidden, mlp)}
    if config.labels:
        with_a_bias |= {"cls": (hidden, hidden), "cls.output": (config.labels, hidden)}

    shapes: Shapes = {"token_embd.weight": (config.vocabulary_size, hidden)}
    if config.distance_buckets:
        with_a_bias["distance_norm"] = (hidden,)
        shapes["distance_embd.weight"] = (2 * config.distance_buckets * hidden,)
    else:
        shapes["position_embd.weight"] = ((config.first_position + config.context_length) * hidden,)
        shapes["token_types.weight"] = (token_types * hidden,)
    for name, shape in with_a_bias.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    return shapes


def read_encoder(folder: Path, values: dict[str, Any]) -> EncoderFiles:
    config = encoder_config(values)
    tensors = {}
    for name, tensor in read_safetensors(folder).items():
        parts = _TENSOR_NAME.fullmatch(name)
        assert parts is not None
        is_unused_pooler = parts["part"] == "pooler.dense" and not (config.labels and config.distance_buckets)
        if not is_unused_pooler:
            layer = f"blk.{parts['layer']}." if parts["layer"] else ""
            key = f"{layer}{_NAMES.get(parts['part'], parts['part'])}{parts['ending']}"
            tensors[key] = tensor.flattened() if key in _KEPT_AS_FLOATS else tensor
    token_types = 2 if values.get("type_vocab_size", 2) == 2 else 1
    check_shapes(folder, tensors, weight_shapes(config, token_types), optional={})
    return EncoderFiles(config, tensors)
