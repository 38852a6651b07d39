"""DeBERTa's learnt keys and queries for each distance between two tokens. They are the same for every text."""

import math

import numpy as np
from numpy.typing import NDArray

from cuaderno.runtime.activations import Integers, RowCount, aligned_zeros
from cuaderno.runtime.graph import Graph
from cuaderno.runtime.kernels.encoder_rows import add_and_layer_norm
from cuaderno.runtime.kernels.linear import linear
from cuaderno.runtime.pages import PAGE
from cuaderno.runtime.weights import Weights

Table = NDArray[np.uint16]  # float16s, as `score_distances` takes them


def distance_tables(
    weights: Weights, layers: int, heads: int, epsilon: float, furthest: int, reach: int, threads: int
) -> list[tuple[Table, Table]]:
    """For each layer, the table that its queries are multiplied by, and the one that its keys are.

    They hold the distances under `reach`, a whole number of pages. `furthest` is the distance of the last bucket.
    """
    norm = weights.vectors["distance_norm.weight"], weights.vectors["distance_norm.bias"]
    width = len(norm[0])
    embeddings = weights.vectors["distance_embd.weight"].reshape(-1, width)
    rows = RowCount(len(embeddings))
    rows.used[0] = len(embeddings)
    hidden, normed, projected = rows.floats(width), rows.quantized(width), rows.floats(width)
    hidden.values[: len(embeddings)] = embeddings
    graph = Graph(threads)
    graph.add(add_and_layer_norm, hidden, rows.floats(width), *norm, epsilon, normed)
    graph.run()

    def table(name: str, distances: range) -> Table:
        graph = Graph(threads)
        graph.add(linear, normed, *weights.linear(name), projected)
        graph.run()
        by_place = projected.values.astype(np.float16).view(np.uint16)[buckets[distances]]
        by_head = by_place.reshape(-1, PAGE, heads, width // heads).transpose(2, 0, 3, 1)
        result = aligned_zeros(by_head.shape, np.uint16)
        result[...] = by_head
        return result

    # A distance is the query's position less the key's. So it falls along a query's table, and rises along a key's.
    falling, rising = range(reach, -reach, -1), range(-reach, reach)
    buckets = {distances: _buckets(distances, len(embeddings) // 2, furthest) for distances in (falling, rising)}
    return [(table(f"blk.{n}.attn_k", falling), table(f"blk.{n}.attn_q", rising)) for n in range(layers)]


def _buckets(distances: range, buckets_each_way: int, furthest: int) -> Integers:
    """Each near distance has an embedding of its own. Further ones share them, more and more, by their logarithm."""
    near = buckets_each_way // 2

    def bucket(distance: int) -> int:
        if distance <= near:
            return distance
        # Rounded first, so that a platform's last digit of the logarithm cannot tip it over a whole number.
        return near + math.ceil(round(math.log(distance / near, (furthest - 1) / near) * (near - 1), 9))

    signed = [bucket(distance) if distance >= 0 else -bucket(-distance) for distance in distances]
    rows: Integers = np.clip(np.array(signed) + buckets_each_way, 0, 2 * buckets_each_way - 1)
    return rows
