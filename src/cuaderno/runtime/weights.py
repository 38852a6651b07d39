"""A network's weights as the kernels take them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cuaderno.runtime.formats import PANEL, Floats, Matrix


class Linear(NamedTuple):
    weights: Matrix
    bias: Floats  # as long as the weights' panels


class Weights:
    """By the names that GGUF gives them, such as "blk.0.attn_q.weight"."""

    def __init__(self, matrices: Mapping[str, Matrix], vectors: Mapping[str, Floats]) -> None:
        self.matrices = matrices
        self.vectors = vectors

    def linear(self, name: str) -> Linear:
        matrix = self.matrices[f"{name}.weight"]
        bias = np.zeros(len(matrix.panels) * PANEL, np.float32)
        if (stored := self.vectors.get(f"{name}.bias")) is not None:
            bias[: len(stored)] = stored
        return Linear(matrix, bias)
