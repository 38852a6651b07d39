"""Attention: softmax(queries × keysᵀ × scale) × values, over the keys and values in a sequence's pages.

Every sum runs over the keys by their positions in the sequence. A key that a query may not see has a weight of exactly
0, which changes no sum. So a query's bits do not depend on the other queries in its tile.
"""

from typing import NamedTuple

import numpy as np

from cuaderno.runtime.activations import Rows
from cuaderno.runtime.batch import Places, Scratch
from cuaderno.runtime.formats import Floats
from cuaderno.runtime.kernels.products import multiply_add
from cuaderno.runtime.kernels.row_wise import LOG2_E
from cuaderno.runtime.pages import KEYS, PAGE, VALUES
from cuaderno.runtime.tasks import Task, share_of
from cuaderno.simd.compiling import called_by_address, internal_no_alloc
from cuaderno.simd.exact import WIDTH, filled, load, maximum, store
from cuaderno.simd.exponential import exp2_of_product
from cuaderno.simd.halves import store_halves
from cuaderno.simd.memory import array_at
from cuaderno.simd.vectors import reduce_max, reduce_sum

NO_WINDOW = 2**40
NO_BIAS = np.zeros((0, 0, 0), np.float32)


class Heads(NamedTuple):
    """The attention of one layer."""

    layer: int  # its place in a page
    kv_heads: int
    group: int  # how many query heads share each head of keys and values
    size: int
    scale: float
    window: int = NO_WINDOW  # a token sees only those that are fewer than this many positions away


@called_by_address
def store_keys_and_values(task: Task, keys: Rows, values: Rows, heads: Heads, places: Places) -> None:
    rows = keys.used[0]
    for item in share_of(task, heads.kv_heads * rows):
        head, row = item // rows, item % rows
        page, place = places.positions[row] // PAGE, places.positions[row] % PAGE
        size = heads.size * PAGE
        kept_keys = array_at(address_in_page(places, row, page, heads, head, KEYS), (size,), np.uint16)
        kept_values = array_at(address_in_page(places, row, page, heads, head, VALUES), (size,), np.uint16)
        for i in range(0, heads.size, WIDTH):
            store_halves(kept_keys, i * PAGE + place, PAGE, load(keys.values[row], head * heads.size + i))
            store_halves(kept_values, place * heads.size + i, 1, load(values.values[row], head * heads.size + i))


@internal_no_alloc
def address_in_page(places: Places, row: int, page: int, heads: Heads, head: int, kind: int) -> int:
    """That of one head's keys or values, in a page of the row's sequence."""
    page_table = array_at(places.page_tables[row], (page + 1,), np.int64)
    return int(page_table[page]) + ((heads.layer * heads.kv_heads + head) * 2 + kind) * heads.size * PAGE * 2


@called_by_address
def attend(
    task: Task, queries: Rows, heads: Heads, places: Places, bias: Floats, scratch: Scratch, outputs: Rows
) -> None:
    """`bias`, unless it is empty, is added to the scores before they are scaled: (heads, rows, keys)."""
    # Later tiles have more keys, so the tasks take turns rather than a run each.
    for item in range(task.part, places.tile_count[0] * heads.kv_heads, task.parts):
        tile, kv_head = item // heads.kv_heads, item % heads.kv_heads
        first_row, last_row = places.tile_starts[tile], places.tile_starts[tile + 1] - 1
        count = (last_row + 1 - first_row) * heads.group
        first_page = _visible_keys(places, first_row, heads)[0] // PAGE
        end = _visible_keys(places, last_row, heads)[1]
        last_page = (end - 1) // PAGE

        # A vector more in each row keeps the rows from falling on the same sets of the processor's cache.
        shape = count, (last_page + 1) * PAGE + WIDTH
        scores = array_at(places.scores[task.thread], shape, np.float32)
        tile_queries, tile_outputs = scratch.queries[task.thread, :count], scratch.outputs[task.thread, :count]
        for query in range(count):
            row, head = first_row + query // heads.group, kv_head * heads.group + query % heads.group
            _copy(queries.values[row, head * heads.size :], tile_queries[query], heads.size, 1.0)
            if len(bias):
                _copy(bias[head, row], scores[query], (last_page + 1) * PAGE, 1.0)

        # Scores: how well each query matches each key.
        for page in range(first_page, last_page + 1):
            keys = address_in_page(places, first_row, page, heads, kv_head, KEYS)
            next_page, next_kind = (page + 1, KEYS) if page < last_page else (first_page, VALUES)
            ahead = address_in_page(places, first_row, next_page, heads, kv_head, next_kind)
            multiply_add(scores[:, page * PAGE :], tile_queries, keys, heads.size, PAGE, len(bias) == 0, ahead)

        # Softmax. Dividing by the total is left for the outputs, which are fewer than the weights.
        for query in range(count):
            start, stop = _visible_keys(places, first_row + query // heads.group, heads)
            scores[query, -1] = _exponentiate(scores[query], first_page * PAGE, start, stop, end, heads.scale)

        # Outputs: the values, mixed by those weights.
        for page in range(first_page, last_page + 1):
            values = address_in_page(places, first_row, page, heads, kv_head, VALUES)
            ahead = address_in_page(places, first_row, min(page + 1, last_page), heads, kv_head, VALUES)
            depth = min(PAGE, end - page * PAGE)
            multiply_add(tile_outputs, scores[:, page * PAGE :], values, depth, heads.size, page == first_page, ahead)

        for query in range(count):
            row, head = first_row + query // heads.group, kv_head * heads.group + query % heads.group
            _copy(tile_outputs[query], outputs.values[row, head * heads.size :], heads.size, 1.0 / scores[query, -1])
            if places.kept_weights[0]:
                shape_kept = heads.layer + 1, heads.kv_heads * heads.group, queries.used[0], places.kept_weights[1]
                kept = array_at(places.kept_weights[0], shape_kept, np.float32)
                for key in range(first_page * PAGE, end):
                    kept[heads.layer, head, row, key] = scores[query, key] / scores[query, -1]


@internal_no_alloc
def _visible_keys(places: Places, row: int, heads: Heads) -> tuple[int, int]:
    position = places.positions[row]
    return max(0, position - heads.window + 1), min(places.key_counts[row], position + heads.window)


@internal_no_alloc
def _exponentiate(scores: Floats, first: int, start: int, stop: int, end: int, scale: float) -> float:
    """Turns scores[start:stop] into e^((score - the highest) × scale), and the rest of [first:end] into 0.

    Returns their total.
    """
    end = (end + WIDTH - 1) // WIDTH * WIDTH
    for key in range(first, start):
        scores[key] = -np.inf
    for key in range(stop, end):
        scores[key] = -np.inf
    highest = filled(-np.inf)
    for i in range(first, end, WIDTH):
        highest = maximum(load(scores, i), highest)
    highest = filled(reduce_max(highest))
    total = filled(0.0)
    for i in range(first, end, WIDTH):
        weights = exp2_of_product(load(scores, i) - highest, scale * LOG2_E)
        store(scores, i, weights)
        total = total + weights
    return float(reduce_sum(total))


@internal_no_alloc
def _copy(source: Floats, target: Floats, count: int, factor: float) -> None:
    for i in range(0, count, WIDTH):
        store(target, i, load(source, i) * factor)
