"""Linear layers in oneDNN's own layout, which multiplies a few rows at a time much faster on a CPU."""

from typing import Any

import torch
from torch import nn
from transformers.pytorch_utils import Conv1D

_USUAL_ROWS = 8  # a hint to oneDNN, which picks the layout that suits a batch of this size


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


def pack_linear_layers(network: Any) -> None:
    """Replaces the network's linear layers in place, where that is faster."""
    if not _can_pack(network):
        return
    embeddings = network.get_input_embeddings().weight
    names = [name for name, layer in network.named_modules() if type(layer) in (nn.Linear, Conv1D)]
    for name in names:  # by name, so that each old layer is freed before the next is packed
        layer = network.get_submodule(name)
        weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
        replacement = SharedLinear if layer.weight is embeddings else PackedLinear
        network.set_submodule(name, replacement(weight, layer.bias))


def count_parameters(network: Any) -> int:
    """PyTorch does not count the weights of a packed layer."""
    packed = [layer for layer in network.modules() if type(layer) is PackedLinear]
    plain = sum(parameter.numel() for parameter in network.parameters())
    return int(plain + sum(layer.in_features * layer.out_features for layer in packed))


def _can_pack(network: Any) -> bool:
    has_onednn = torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    if not has_onednn or not hasattr(torch.ops.mkldnn, "_reorder_linear_weight"):
        return False
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not is_x86 or network.device.type != "cpu":
        return False
    if network.dtype == torch.bfloat16:
        return bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())
    return bool(network.dtype == torch.float32)
