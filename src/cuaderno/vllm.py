"""The sampler inside vLLM: `vllm serve MODEL --logits-processors cuaderno.vllm:Processor`."""

from contextlib import suppress
from importlib import import_module

from cuaderno.integrations.vllm.keywords import for_vllm
from cuaderno.integrations.vllm.processors import Processor

__all__ = ["Processor", "for_vllm"]

# vLLM takes only a subclass of its own interface. A release has the current one, the earlier one, or both.
for _interface in ("vllm.v1.worker.gpu.sample.logits_processor", "vllm.v1.sample.logits_processor"):
    with suppress(ModuleNotFoundError):
        import_module(_interface).LogitsProcessor.register(Processor)
