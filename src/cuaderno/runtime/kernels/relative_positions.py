"""DeBERTa's scores for how far apart two tokens are.

It adds two terms to the usual score of query i and key j: the query times a learnt key for the distance between them,
and the key times a learnt query for that distance.
"""

import numpy as np
from numpy.typing import NDArray

from cuaderno.runtime.activations import Rows
from cuaderno.runtime.batch import Places
from cuaderno.runtime.formats import Floats
from cuaderno.runtime.kernels.products import multiply_add
from cuaderno.runtime.pages import PAGE
from cuaderno.runtime.tasks import Task
from cuaderno.simd.compiling import called_by_address
from cuaderno.simd.exact import WIDTH, load, store


@called_by_address
def score_distances(
    task: Task, vectors: Rows, are_keys: int, table: NDArray[np.uint16], places: Places, scratch: Floats, bias: Floats
) -> None:
    """One of the two terms, into `bias`: (heads, rows, keys). That of the queries comes first, and overwrites it.

    `table` is (heads, pages, head size, PAGE), as a page keeps keys. Its middle place is for the token itself, the next
    for the token after it, and so on.
    """
    heads, pages, size, _ = table.shape
    middle = pages * PAGE // 2
    for item in range(task.part, places.tile_count[0] * heads, task.parts):
        tile, head = item // heads, item % heads
        first_row = places.tile_starts[tile]
        rows = places.tile_starts[tile + 1] - first_row
        first_position, length = places.positions[first_row], places.key_counts[first_row]

        # Each of the tile's tokens times every distance that one of them has to a token of the text.
        products, tile_vectors = scratch[task.thread, :rows], vectors.values[first_row:, head * size :]
        nearest, furthest = middle - (first_position + rows - 1), middle + (length - 1 - first_position)
        for page in range(nearest // PAGE, furthest // PAGE + 1):
            address = int(np.int64(table[head, page].ctypes.data))
            multiply_add(products[:, page * PAGE :], tile_vectors, address, size, PAGE, True, address + 2 * size * PAGE)

        for row in range(rows):
            position = first_position + row
            by_token = products[row, middle - position :]
            if are_keys:
                for query in range(length):
                    bias[head, first_row - first_position + query, position] += by_token[query]
            else:
                for key in range(0, length, WIDTH):
                    store(bias[head, first_row + row], key, load(by_token, key))
