"""The forward pass of a Llama-like decoder, from tokens to logits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cuaderno.runtime.activations import RowCount
from cuaderno.runtime.batch import Batch, Chunk
from cuaderno.runtime.formats import PANEL, Floats
from cuaderno.runtime.graph import Graph
from cuaderno.runtime.kernels.attention import NO_BIAS, NO_WINDOW, Heads, attend, store_keys_and_values
from cuaderno.runtime.kernels.linear import linear
from cuaderno.runtime.kernels.quantizing import quantize
from cuaderno.runtime.kernels.row_wise import add_scaled, rms_norm, rms_norm_each_head, rotate, swiglu, take_rows
from cuaderno.runtime.pages import PageShape
from cuaderno.runtime.rope import Rope
from cuaderno.runtime.weights import Weights

PASS_TOKENS = 192  # more would be no faster, and their rows would outgrow the processor's caches


@dataclass(frozen=True)
class DecoderConfig:
    vocabulary_size: int
    context_length: int
    hidden_size: int
    mlp_size: int
    heads: int
    kv_heads: int
    head_size: int
    windows: tuple[int | None, ...]  # each layer's sliding window
    rope_frequencies: tuple[float, ...]
    norm_epsilon: float
    attention_scale: float
    # Granite's multipliers. They are 1 in the other families.
    embedding_scale: float = 1.0
    residual_scale: float = 1.0
    logits_divisor: float = 1.0

    @property
    def layers(self) -> int:
        return len(self.windows)

    @property
    def page_shape(self) -> PageShape:
        return PageShape(self.layers, self.kv_heads, self.head_size)


class _Buffers:
    """The rows that one layer hands from step to step. Every layer uses the same ones."""

    def __init__(self, config: DecoderConfig, rows: RowCount) -> None:
        self.hidden = rows.floats(config.hidden_size)  # the residual stream
        self.normed = rows.quantized(config.hidden_size)
        self.queries = rows.floats(config.heads * config.head_size)
        self.keys = rows.floats(config.kv_heads * config.head_size)
        self.values = rows.floats(config.kv_heads * config.head_size)
        self.attended = rows.floats(config.heads * config.head_size)
        self.quantized_attended = rows.quantized(config.heads * config.head_size)
        self.gates = rows.floats(config.mlp_size)
        self.ups = rows.floats(config.mlp_size)
        self.gated = rows.quantized(config.mlp_size)
        self.update = rows.floats(config.hidden_size)


class Decoder:
    """It runs one pass at a time."""

    def __init__(self, config: DecoderConfig, weights: Weights, threads: int, pass_tokens: int = PASS_TOKENS) -> None:
        self.config = config
        self.weights = weights
        self.pass_tokens = pass_tokens
        self._rope = Rope(config.rope_frequencies)
        self._batch = Batch(pass_tokens, config.heads, config.page_shape, threads, is_causal=True)
        self._buffers = _Buffers(config, self._batch.all_rows)
        self._rotations = self._batch.all_rows.floats(config.head_size)
        self._logits = self._batch.wanted_rows.floats(-(-config.vocabulary_size // PANEL) * PANEL)
        self._graph = Graph(threads)
        self._write_down_the_pass()

    def forward(self, chunks: Sequence[Chunk], attention_weights: Floats | None = None) -> Floats:
        """Fills the chunks' pages, and returns a row of logits for each token that wants one."""
        config, batch = self.config, self._batch
        tokens = batch.fill(chunks)
        if attention_weights is not None:
            batch.keep_weights_in(attention_weights)
        embeddings = self.weights.matrices["token_embd.weight"].rows(tokens)
        self._buffers.hidden.values[: len(tokens)] = embeddings * np.float32(config.embedding_scale)
        self._rotations.values[: len(tokens)] = self._rope.rotations(batch.places.positions[: len(tokens)])
        self._graph.run()
        logits = self._logits.values[: self._logits.used[0], : config.vocabulary_size]
        return logits / np.float32(config.logits_divisor)

    def _write_down_the_pass(self) -> None:
        rows = self._buffers
        for layer in range(self.config.layers):
            self._attention(layer, rows)
            if layer == self.config.layers - 1:
                rows = self._only_the_wanted(rows)
            self._add_attention_to_the_stream(layer, rows)
            self._feed_forward(layer, rows)
        self._normalize("output_norm", rows)
        head = "output" if "output.weight" in self.weights.matrices else "token_embd"  # small models use one for both
        self._graph.add(linear, rows.normed, *self.weights.linear(head), self._logits)

    def _attention(self, layer: int, rows: _Buffers) -> None:
        """Each token looks at those before it, and gathers their values."""
        config, graph, weights, batch = self.config, self._graph, self.weights, self._batch
        group, window = config.heads // config.kv_heads, config.windows[layer] or NO_WINDOW
        heads = Heads(layer, config.kv_heads, group, config.head_size, config.attention_scale, window)

        self._normalize(f"blk.{layer}.attn_norm", rows)
        with graph.side_by_side():
            graph.add(linear, rows.normed, *weights.linear(f"blk.{layer}.attn_q"), rows.queries)
            graph.add(linear, rows.normed, *weights.linear(f"blk.{layer}.attn_k"), rows.keys)
            graph.add(linear, rows.normed, *weights.linear(f"blk.{layer}.attn_v"), rows.values)
        for name, vectors in ("attn_q_norm", rows.queries), ("attn_k_norm", rows.keys):  # Qwen 3 has these
            if (norm := weights.vectors.get(f"blk.{layer}.{name}.weight")) is not None:
                graph.add(rms_norm_each_head, vectors, norm, config.norm_epsilon)
        with graph.side_by_side():
            graph.add(rotate, rows.queries, self._rotations)
            graph.add(rotate, rows.keys, self._rotations)
        graph.add(store_keys_and_values, rows.keys, rows.values, heads, batch.places)
        graph.add(attend, rows.queries, heads, batch.places, NO_BIAS, batch.scratch, rows.attended)

    def _add_attention_to_the_stream(self, layer: int, rows: _Buffers) -> None:
        graph = self._graph
        graph.add(quantize, rows.attended, rows.quantized_attended)
        graph.add(linear, rows.quantized_attended, *self.weights.linear(f"blk.{layer}.attn_output"), rows.update)
        graph.add(add_scaled, rows.hidden, rows.update, self.config.residual_scale)

    def _feed_forward(self, layer: int, rows: _Buffers) -> None:
        """Each token by itself: down(silu(gate(x)) × up(x))."""
        graph, weights = self._graph, self.weights
        self._normalize(f"blk.{layer}.ffn_norm", rows)
        with graph.side_by_side():
            graph.add(linear, rows.normed, *weights.linear(f"blk.{layer}.ffn_gate"), rows.gates)
            graph.add(linear, rows.normed, *weights.linear(f"blk.{layer}.ffn_up"), rows.ups)
        graph.add(swiglu, rows.gates, rows.ups, rows.gated)
        graph.add(linear, rows.gated, *weights.linear(f"blk.{layer}.ffn_down"), rows.update)
        graph.add(add_scaled, rows.hidden, rows.update, self.config.residual_scale)

    def _normalize(self, name: str, rows: _Buffers) -> None:
        norm = self.weights.vectors[f"{name}.weight"]
        self._graph.add(rms_norm, rows.hidden, norm, self.config.norm_epsilon, rows.normed)

    def _only_the_wanted(self, rows: _Buffers) -> _Buffers:
        """Once its last keys and values are stored, nothing needs a token whose logits are not asked for."""
        wanted = _Buffers(self.config, self._batch.wanted_rows)
        with self._graph.side_by_side():
            self._graph.add(take_rows, rows.hidden, self._batch.wanted, wanted.hidden)
            self._graph.add(take_rows, rows.attended, self._batch.wanted, wanted.attended)
        return wanted
