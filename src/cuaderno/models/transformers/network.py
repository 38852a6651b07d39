"""Getting a network ready: loading one in the type that fits, or borrowing one that a user holds."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import AutoModelForCausalLM

from cuaderno.errors import InputError, notify
from cuaderno.machine import usable_memory
from cuaderno.models.transformers.devices import best_device, memory_errors
from cuaderno.models.transformers.hub import pretrained
from cuaderno.models.transformers.packing import pack_linear_layers

_SHARE_FOR_WEIGHTS = 0.6  # of the memory; the rest is for loading, the KV cache and other programs


def load_network(name: str, config: Any, device: str | None, dtype: Any, revision: str | None) -> Any:
    place = _checked_device(device or best_device())
    dtype = _default_dtype(name, config, place) if dtype is None else getattr(torch, str(dtype).removeprefix("torch."))
    with memory_errors(name):
        network = pretrained(AutoModelForCausalLM, name, dtype=dtype, revision=revision, output_loading_info=True)
        network = network.to(place)
        pack_linear_layers(network)
    return network


@contextmanager
def borrowed(network: Any, threads: int | None, attention: str | None = None) -> Iterator[None]:
    """Sets a network and PyTorch up for a pass, and afterwards leaves both as they were."""
    in_training = [module for module in network.modules() if module.training] if network.training else []
    config = network.config.get_text_config()
    usual_attention = config._attn_implementation
    usual_threads = torch.get_num_threads()
    try:
        for module in in_training:  # dropout would make the logits random
            module.training = False
        if attention:
            config._attn_implementation = attention
        if threads:
            torch.set_num_threads(threads)
        with torch.inference_mode():
            yield
    finally:
        for module in in_training:
            module.training = True
        if attention:
            config._attn_implementation = usual_attention
        if threads:
            torch.set_num_threads(usual_threads)


def _default_dtype(name: str, config: Any, device: torch.device) -> Any:
    if device.type != "cpu":
        return "auto"  # the type that the weights were saved in
    with torch.device("meta"):  # the shapes alone
        skeleton = AutoModelForCausalLM.from_config(config)  # type: ignore[no-untyped-call]
    size = skeleton.num_parameters() * torch.float32.itemsize
    if size <= _SHARE_FOR_WEIGHTS * usable_memory():
        return torch.float32
    notify(
        f"{name} would take {size / 1e9:.1f} GB in float32, too much of this machine's memory, so it runs in bfloat16"
    )
    return torch.bfloat16


def _checked_device(device: str) -> torch.device:
    try:
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError) as error:  # PyTorch asserts that it was built for the device
        raise InputError(f"PyTorch cannot run on the device {device!r} here; try cpu") from error
