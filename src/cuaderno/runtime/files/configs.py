"""Checking a model's config, and its tensors against it, before any kernel trusts them."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from cuaderno.errors import InputError
from cuaderno.runtime.files.tensors import StoredTensor, UnsupportedError, damaged
from cuaderno.runtime.formats import BLOCK

# The bounds are far beyond any model. They keep a wrong number from costing time or memory before it is found out.
Size = Annotated[int, msgspec.Meta(ge=1, le=2**31)]
Count = Annotated[int, msgspec.Meta(ge=1, le=4096)]
Factor = Annotated[float, msgspec.Meta(ge=1e-30, le=1e30)]
Shapes = dict[str, tuple[int, ...]]
Settings = TypeVar("Settings")


class HubSizes(msgspec.Struct):
    """What every config.json has."""

    vocab_size: Size
    hidden_size: Size
    intermediate_size: Size
    num_hidden_layers: Count
    num_attention_heads: Count
    max_position_embeddings: Size


def as_settings(values: Any, kind: type[Settings]) -> Settings:
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        raise UnsupportedError(f"its config is not as expected: {error}") from error


def check_sizes(hidden_size: int, mlp_size: int, heads: int, kv_heads: int, head_size: int) -> None:
    if hidden_size % BLOCK or mlp_size % BLOCK or head_size % BLOCK or not 0 < head_size <= 1024:
        raise UnsupportedError(f"its layers or its heads are not a multiple of {BLOCK} wide")
    if heads % kv_heads:
        raise UnsupportedError("its heads do not fall into equal groups")


def check_shapes(where: Path, tensors: dict[str, StoredTensor], required: Shapes, optional: Shapes) -> None:
    """The kernels check no bounds, so every tensor must have the very shape that the config gives it."""
    for name, tensor in tensors.items():
        expected = required.get(name) or optional.get(name)
        if expected is None:
            raise UnsupportedError(f"it has weights of an unknown use, {tensor.name}")
        if tensor.shape != expected:
            raise damaged(tensor.path, f"{tensor.name} has the shape {tensor.shape}, where its config says {expected}")
    missing = [name for name in required if name not in tensors]
    if missing:
        raise InputError(f"{where} cannot be loaded: its files lack {len(missing)} weights, such as {missing[0]}")
