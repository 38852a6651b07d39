"""Where a paged cache keeps keys and values: a cell for each token, which any number of sequences may use."""

import numpy as np
import torch

from cuaderno.sampling.inputs import Integers

_LEAST_GROWTH = 256  # cells


class CellPool:
    def __init__(self) -> None:
        self._users = np.zeros(0, np.int64)  # how many sequences use each cell
        self._tensors: list[torch.Tensor] = []  # (heads, cells, size): each layer's keys, then its values

    def allocate(self, count: int) -> Integers:
        """The lowest free cells, so that a sequence which runs alone has its cells in a row."""
        free = np.flatnonzero(self._users == 0)
        if len(free) < count:
            growth = max(count + _LEAST_GROWTH, len(self._users) // 2)
            self._users = np.concatenate([self._users, np.zeros(growth, np.int64)])
            free = np.flatnonzero(self._users == 0)
        cells = free[:count].copy()
        self.share(cells)
        return cells

    def share(self, cells: Integers) -> None:
        self._users[cells] += 1

    def release(self, cells: Integers) -> None:
        self._users[cells] -= 1

    def write(self, number: int, cells: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        """Puts `states`, (heads, tokens, size), in those cells of tensor `number`, and returns that tensor."""
        heads, _, size = states.shape
        if number == len(self._tensors):
            self._tensors.append(states.new_empty(heads, 0, size))
        tensor = self._tensors[number]
        if tensor.shape[1] < len(self._users):
            larger = states.new_empty(heads, len(self._users), size)
            larger[:, : tensor.shape[1]] = tensor
            tensor = self._tensors[number] = larger
        return tensor.index_copy_(1, cells, states)
