"""The tokens so far, kept so that adding one and reading all cost nothing."""

from typing import Any

import numpy as np

from cuaderno.sampling.inputs import Integers, as_ids


class History:
    def __init__(self, tokens: Any) -> None:
        self._buffer = as_ids(tokens, "history").copy()  # checked once, so the caller must not be able to change it
        self._size = len(self._buffer)
        self.largest = int(self._buffer.max(initial=0))

    @property
    def tokens(self) -> Integers:
        return self._buffer[: self._size]

    def append(self, token: int) -> None:
        if self._size == len(self._buffer):
            self._buffer = np.concatenate([self._buffer, np.empty(self._size + 64, np.int64)])
        self._buffer[self._size] = token
        self._size += 1
        if token > self.largest:
            self.largest = token
