"""Linear layers in oneDNN's own layout, which multiplies a few rows at a time much faster on a CPU."""

from typing import Any

import torch
from torch import nn
from transformers.pytorch_utils import Conv1D

_USUAL_ROWS = 8


class PackedLinear(nn.Module):
    """Holds the packed weights alone, so packing takes no more memory."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        self.out_features, self.in_features = weight.shape
        self.bias = bias
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), _USUAL_ROWS)

    @property
    def weight(self) -> Any:
        """Some architectures read a layer's weights themselves. Such a layer goes back to the plain layout."""
        if self._weight.is_mkldnn:
            self._weight = self._weight.to_dense()
        return self._weight

    def forward(self, rows: torch.Tensor) -> Any:
        return torch.ops.mkldnn._linear_pointwise(rows, self._weight, self.bias, "none", [], "")


class SharedLinear(PackedLinear):
    """For an output layer tied to the embeddings: oneDNN's kernel on the weights as they are."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        nn.Module.__init__(self)
        self.bias, self._weight = bias, weight.detach()


def pack_linear_layers(model: Any) -> None:
    has_kernels = torch.backends.mkldnn.is_available() and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")  # type: ignore[no-untyped-call]
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not (has_kernels and x86 and model.device.type == "cpu" and model.dtype == torch.float32):
        return
    embeddings = model.get_input_embeddings().weight
    names = [name for name, layer in model.named_modules() if type(layer) in (nn.Linear, Conv1D)]
    for name in names:  # by name, so that each old layer is freed before the next is packed
        layer = model.get_submodule(name)
        weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
        model.set_submodule(name, (SharedLinear if layer.weight is embeddings else PackedLinear)(weight, layer.bias))
