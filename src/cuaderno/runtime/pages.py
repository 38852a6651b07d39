"""Where keys and values are kept: in float16, in pages of 64 tokens, which sequences that start alike share."""

from typing import NamedTuple

import numpy as np

from cuaderno.runtime.activations import aligned_zeros

PAGE = 64  # tokens
KEYS, VALUES = 0, 1


class PageShape(NamedTuple):
    """A head's keys are (head size, tokens) and its values (tokens, head size), so that neither product sums lanes."""

    layers: int
    heads: int
    head_size: int

    @property
    def array_shape(self) -> tuple[int, int, int, int]:
        return self.layers, self.heads, 2, self.head_size * PAGE

    @property
    def size(self) -> int:
        """In bytes."""
        return 2 * int(np.prod(self.array_shape))


class Page:
    """Its numbers are always finite, so those past a sequence's end count for nothing once their weight is 0."""

    def __init__(self, shape: PageShape) -> None:
        self.halves = aligned_zeros(shape.array_shape, np.uint16)
        self.address: int = self.halves.ctypes.data
        self.is_shared = False  # once it is, nobody writes in it again


class Pages(NamedTuple):
    """The keys and values of a sequence's first `length` tokens."""

    pages: tuple[Page, ...] = ()
    length: int = 0

    def shared(self) -> "Pages":
        """For another sequence to go on from."""
        for page in self.pages:
            page.is_shared = True
        return self

    def cut_to(self, length: int) -> "Pages":
        length = min(length, self.length)
        return Pages(self.pages[: pages_for(length)], length)

    def grown_to(self, length: int, shape: PageShape) -> "Pages":
        """With room for a pass to write the tokens up to `length`."""
        pages = list(self.pages)
        if self.length % PAGE and pages[-1].is_shared:  # copy on write
            pages[-1] = Page(shape)
            pages[-1].halves[...] = self.pages[-1].halves
        pages += [Page(shape) for _ in range(len(pages), pages_for(length))]
        return Pages(tuple(pages), length)


def pages_for(tokens: int) -> int:
    return -(-tokens // PAGE)
