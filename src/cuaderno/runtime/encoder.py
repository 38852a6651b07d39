"""The forward pass of a BERT-like encoder, from a text's tokens to a vector or a score for each label.

Every token looks at the whole text, and the first token's row stands for it.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cuaderno.runtime.activations import RowCount, Rows, aligned_zeros
from cuaderno.runtime.batch import Batch, Chunk
from cuaderno.runtime.distances import distance_tables
from cuaderno.runtime.formats import PANEL, Floats
from cuaderno.runtime.graph import Graph
from cuaderno.runtime.kernels.attention import NO_BIAS, Heads, attend, store_keys_and_values
from cuaderno.runtime.kernels.encoder_rows import GELU, TANH, activate, add_and_layer_norm
from cuaderno.runtime.kernels.linear import linear
from cuaderno.runtime.kernels.quantizing import quantize
from cuaderno.runtime.kernels.relative_positions import score_distances
from cuaderno.runtime.kernels.row_wise import take_rows
from cuaderno.runtime.pages import PAGE, Page, Pages, PageShape, pages_for
from cuaderno.runtime.weights import Weights
from cuaderno.simd.exact import WIDTH


@dataclass(frozen=True)
class EncoderConfig:
    vocabulary_size: int
    context_length: int
    hidden_size: int
    mlp_size: int
    heads: int
    layers: int
    norm_epsilon: float
    labels: int = 0  # with none, it gives the first token's row
    first_position: int = 0  # the row of the position embeddings that a text starts at
    # DeBERTa has no position embeddings. It scores the distances between tokens, in so many buckets each way.
    distance_buckets: int = 0


class _Buffers:
    def __init__(self, config: EncoderConfig, rows: RowCount) -> None:
        width = config.hidden_size
        self.hidden, self.quantized_hidden = rows.floats(width), rows.quantized(width)
        self.queries, self.keys, self.values = rows.floats(width), rows.floats(width), rows.floats(width)
        self.attended, self.quantized_attended = rows.floats(width), rows.quantized(width)
        self.inner, self.activated = rows.floats(config.mlp_size), rows.quantized(config.mlp_size)
        self.update = rows.floats(width)


class Encoder:
    """It runs one pass at a time. No text may have over `most_tokens`, which is also the size of a pass."""

    def __init__(self, config: EncoderConfig, weights: Weights, threads: int, most_tokens: int) -> None:
        assert most_tokens <= config.context_length
        self.config = config
        self.weights = weights
        self._most_tokens = most_tokens
        # Nothing is kept from layer to layer, so a page holds one, and the same pages serve every pass.
        self._page_shape = PageShape(1, config.heads, config.hidden_size // config.heads)
        self._pages: list[Page] = []
        self._batch = Batch(most_tokens, config.heads, self._page_shape, threads, is_causal=False)
        self._buffers = _Buffers(config, self._batch.all_rows)
        self._graph = Graph(threads)
        self._bias = NO_BIAS
        if config.distance_buckets:
            reach = pages_for(most_tokens) * PAGE
            sizes = config.layers, config.heads, config.norm_epsilon, config.context_length, reach
            self._distance_tables = distance_tables(weights, *sizes, threads)
            self._distance_scratch = aligned_zeros((threads, self._batch.tile_height, 2 * reach + WIDTH), np.float32)
            self._bias = aligned_zeros((config.heads, most_tokens, reach + WIDTH), np.float32)
        self._results = self._write_down_the_pass()

    def forward(self, texts: Sequence[Sequence[int]]) -> Floats:
        """A row for each text."""
        width = self.config.labels or self.config.hidden_size
        results = np.empty((len(texts), width), np.float32)
        for together in self._in_passes(texts):
            self._read([texts[index] for index in together])
            results[together] = self._results.values[: len(together), :width]
        return results

    def _in_passes(self, texts: Sequence[Sequence[int]]) -> Iterator[list[int]]:
        together: list[int] = []
        room = self._most_tokens
        for index, tokens in enumerate(texts):
            if len(tokens) > room:
                yield together
                together, room = [], self._most_tokens
            together.append(index)
            room -= len(tokens)
        if together:
            yield together

    def _read(self, texts: list[Sequence[int]]) -> None:
        needed = [pages_for(len(tokens)) for tokens in texts]
        self._pages += [Page(self._page_shape) for _ in range(len(self._pages), sum(needed))]
        free = iter(self._pages)
        chunks = [
            Chunk(tokens, Pages(tuple(next(free) for _ in range(count)), len(tokens)), wanted=range(1))
            for tokens, count in zip(texts, needed, strict=True)
        ]
        tokens = self._batch.fill(chunks)
        self._buffers.hidden.values[: len(tokens)] = self.weights.matrices["token_embd.weight"].rows(tokens)
        self._buffers.update.values[: len(tokens)] = self._position_embeddings(len(tokens))
        self._graph.run()

    def _position_embeddings(self, rows: int) -> Floats | float:
        if self.config.distance_buckets:
            return 0.0
        width, vectors = self.config.hidden_size, self.weights.vectors
        positions = self._batch.places.positions[:rows] + self.config.first_position
        embeddings: Floats = vectors["position_embd.weight"].reshape(-1, width)[positions]
        embeddings += vectors["token_types.weight"][:width]  # RoBERTa has one type of token
        return embeddings

    def _write_down_the_pass(self) -> Rows:
        rows = self._buffers
        self._add_and_normalize("token_embd_norm", rows)
        for layer in range(self.config.layers):
            self._attention(layer, rows)
            if layer == self.config.layers - 1:
                rows = self._only_the_first_tokens(rows)
            self._graph.add(quantize, rows.attended, rows.quantized_attended)
            self._graph.add(
                linear, rows.quantized_attended, *self.weights.linear(f"blk.{layer}.attn_output"), rows.update
            )
            self._add_and_normalize(f"blk.{layer}.attn_output_norm", rows)
            self._feed_forward(layer, rows)
        return self._classify(rows) if self.config.labels else rows.hidden

    def _attention(self, layer: int, rows: _Buffers) -> None:
        config, graph, weights, batch = self.config, self._graph, self.weights, self._batch
        head_size = self._page_shape.head_size
        terms_in_a_score = 3 if config.distance_buckets else 1
        heads = Heads(0, config.heads, 1, head_size, 1 / math.sqrt(head_size * terms_in_a_score))

        with graph.side_by_side():
            graph.add(linear, rows.quantized_hidden, *weights.linear(f"blk.{layer}.attn_q"), rows.queries)
            graph.add(linear, rows.quantized_hidden, *weights.linear(f"blk.{layer}.attn_k"), rows.keys)
            graph.add(linear, rows.quantized_hidden, *weights.linear(f"blk.{layer}.attn_v"), rows.values)
        graph.add(store_keys_and_values, rows.keys, rows.values, heads, batch.places)
        if config.distance_buckets:
            for_queries, for_keys = self._distance_tables[layer]
            graph.add(
                score_distances, rows.queries, False, for_queries, batch.places, self._distance_scratch, self._bias
            )
            graph.add(score_distances, rows.keys, True, for_keys, batch.places, self._distance_scratch, self._bias)
        graph.add(attend, rows.queries, heads, batch.places, self._bias, batch.scratch, rows.attended)

    def _feed_forward(self, layer: int, rows: _Buffers) -> None:
        self._graph.add(linear, rows.quantized_hidden, *self.weights.linear(f"blk.{layer}.ffn_up"), rows.inner)
        self._graph.add(activate, rows.inner, GELU, rows.activated)
        self._graph.add(linear, rows.activated, *self.weights.linear(f"blk.{layer}.ffn_down"), rows.update)
        self._add_and_normalize(f"blk.{layer}.layer_output_norm", rows)

    def _add_and_normalize(self, name: str, rows: _Buffers) -> None:
        norm = self.weights.vectors[f"{name}.weight"], self.weights.vectors[f"{name}.bias"], self.config.norm_epsilon
        self._graph.add(add_and_layer_norm, rows.hidden, rows.update, *norm, rows.quantized_hidden)

    def _only_the_first_tokens(self, rows: _Buffers) -> _Buffers:
        first = _Buffers(self.config, self._batch.wanted_rows)
        with self._graph.side_by_side():
            self._graph.add(take_rows, rows.hidden, self._batch.wanted, first.hidden)
            self._graph.add(take_rows, rows.attended, self._batch.wanted, first.attended)
        return first

    def _classify(self, rows: _Buffers) -> Rows:
        """One more layer, and then a logit for each label."""
        logits = self._batch.wanted_rows.floats(-(-self.config.labels // PANEL) * PANEL)
        self._graph.add(linear, rows.quantized_hidden, *self.weights.linear("cls"), rows.update)
        self._graph.add(activate, rows.update, GELU if self.config.distance_buckets else TANH, rows.quantized_attended)
        self._graph.add(linear, rows.quantized_attended, *self.weights.linear("cls.output"), logits)
        return logits
