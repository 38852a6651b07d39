"""The tokens so far, kept so that adding one and reading all cost nothing."""

from typing import Any

import numpy as np

from cuaderno.sampling.inputs import Integers, as_ids

_LEAST_GROWTH = 64


class History:
    def __init__(self, tokens: Any) -> None:
        self._buffer = as_ids(tokens, "history").copy()  # checked once, so the caller must not be able to change it
        self._size = len(self._buffer)
        self.largest_id = int(self._buffer.max(initial=0))

    def __len__(self) -> int:
        return self._size

    @property
    def tokens(self) -> Integers:
        return self._buffer[: self._size]

    def append(self, token: int) -> None:
        if self._size == len(self._buffer):
            spare_room = np.empty(self._size + _LEAST_GROWTH, np.int64)
            self._buffer = np.concatenate([self._buffer, spare_room])
        self._buffer[self._size] = token
        self._size += 1
        if token > self.largest_id:
            self.largest_id = token

    def truncate(self, length: int) -> None:
        self._size = length
        self.largest_id = int(self.tokens.max(initial=0))
