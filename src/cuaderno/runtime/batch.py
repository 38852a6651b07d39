"""What a pass reads: the new tokens of several sequences, one row each, packed together with no padding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cuaderno.runtime.activations import Integers, RowCount, aligned_zeros
from cuaderno.runtime.formats import Floats
from cuaderno.runtime.pages import PAGE, Pages, PageShape, pages_for
from cuaderno.simd.exact import WIDTH

_QUERIES_IN_A_TILE = 32  # which share one reading of the keys and values
_SPARE_QUERIES = 4  # a product may reach past the last


class Chunk(NamedTuple):
    """The part of a sequence that one pass reads."""

    tokens: Sequence[int]
    pages: Pages  # of the sequence up to the chunk's end
    wanted: range  # those of the tokens whose outputs are asked for


class Places(NamedTuple):
    """Where each row of a pass stands. Attention works on tiles, which are runs of one sequence's rows."""

    positions: Integers  # for each row
    key_counts: Integers  # for each row, how many of its sequence's tokens it may look at
    page_tables: Integers  # for each row, the address of the list of its sequence's pages' addresses
    tile_starts: Integers  # each tile's first row, and last the number of rows
    tile_count: Integers  # one number
    scores: Integers  # for each thread, the address of room for a tile's scores
    kept_weights: Integers  # the address of an array for the attention weights, or 0; and its number of keys


class Scratch(NamedTuple):
    """For each thread, a tile's queries and outputs: (threads, queries, head size)."""

    queries: Floats
    outputs: Floats


class Batch:
    """The arrays that a graph reads, and that `fill` sets before each pass."""

    def __init__(self, most_rows: int, query_heads: int, shape: PageShape, threads: int, is_causal: bool) -> None:
        self.all_rows = RowCount(most_rows)
        self.wanted_rows = RowCount(most_rows)
        self.wanted = np.zeros(most_rows, np.int64)
        self._is_causal = is_causal
        group = query_heads // shape.heads
        self._rows_in_a_tile = max(1, _QUERIES_IN_A_TILE // group)
        self.tile_height = self._rows_in_a_tile * group + _SPARE_QUERIES
        self._scores = np.zeros((threads, 0), np.float32)
        self._page_tables: list[Integers] = []

        sizes = most_rows, most_rows, most_rows, most_rows + 1, 1, threads, 2
        self.places = Places(*(np.zeros(size, np.int64) for size in sizes))
        scratch_shape = threads, self.tile_height, shape.head_size
        self.scratch = Scratch(aligned_zeros(scratch_shape, np.float32), aligned_zeros(scratch_shape, np.float32))

    def fill(self, chunks: Sequence[Chunk]) -> Integers:
        """Returns the rows' tokens."""
        self._page_tables = [np.array([page.address for page in chunk.pages.pages], np.int64) for chunk in chunks]
        tokens: list[int] = []
        positions: list[int] = []
        key_counts: list[int] = []
        page_tables: list[int] = []
        tile_starts: list[int] = []
        wanted: list[int] = []
        for chunk, page_table in zip(chunks, self._page_tables, strict=True):
            first_row, count, end = len(tokens), len(chunk.tokens), chunk.pages.length
            tokens += chunk.tokens
            positions += range(end - count, end)
            key_counts += range(end - count + 1, end + 1) if self._is_causal else [end] * count
            page_tables += [page_table.ctypes.data] * count
            tile_starts += range(first_row, first_row + count, self._rows_in_a_tile)
            wanted += range(first_row + chunk.wanted.start, first_row + chunk.wanted.stop)

        rows, places = len(tokens), self.places
        assert rows <= self.all_rows.most
        places.positions[:rows] = positions
        places.key_counts[:rows] = key_counts
        places.page_tables[:rows] = page_tables
        places.tile_starts[: len(tile_starts) + 1] = *tile_starts, rows
        places.tile_count[0] = len(tile_starts)
        places.kept_weights[:] = 0
        self.wanted[: len(wanted)] = wanted
        self.all_rows.used[0], self.wanted_rows.used[0] = rows, len(wanted)
        self._make_room_for_scores(max(key_counts))
        return np.array(tokens, np.int64)

    def keep_weights_in(self, weights: Floats) -> None:
        """The next pass, of one chunk, writes its attention weights there: (layers, heads, rows, keys)."""
        self.places.kept_weights[:] = weights.ctypes.data, weights.shape[3]

    def _make_room_for_scores(self, keys: int) -> None:
        needed = self.tile_height * (pages_for(keys) * PAGE + WIDTH)
        if needed > self._scores.shape[1]:
            self._scores = aligned_zeros((len(self._scores), 2 * needed), np.float32)
            self.places.scores[:] = [row.ctypes.data for row in self._scores]
