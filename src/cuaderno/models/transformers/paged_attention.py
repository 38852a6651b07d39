"""Attention for one packed pass. transformers calls it from each layer, in place of its own.

Sequences with few new tokens are attended in groups. The cells that a group shares are read once for all of it, and
only each sequence's own cells are gathered and padded. A prefill goes to PyTorch's fused kernel by itself.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from cuaderno.models.transformers.cell_pool import CellPool
from cuaderno.sampling.inputs import Floats, Integers

IMPLEMENTATION = "cuaderno"
_WIDEST_IN_A_GROUP = 48  # new tokens
# These bound a group's memory: the cells that it gathers, and the scores of each head.
_MOST_GATHERED = 8192
_MOST_SCORES = 2**21
# What some architectures add to plain attention: sinks, a cap on the scores, a bias by position.
_EXTRAS = ("s_aux", "softcap", "position_bias", "alibi", "indices")


class UnsupportedAttentionError(Exception):
    """The architecture asks for more than causal attention with or without a sliding window."""


class Span(NamedTuple):
    """One sequence in a pass."""

    first_row: int  # where its new tokens start among the pass's
    width: int  # how many they are
    cells: Integers  # of all its tokens, the new ones last


class PagedAttention:
    def __init__(self, pool: CellPool, spans: list[Span], device: torch.device, keep_weights: bool = False) -> None:
        self.windows: list[int | None] = []  # of each layer so far
        self.weights: list[Floats] = []  # with `keep_weights`, for a pass with one sequence
        self._pool = pool
        self._keep_weights = keep_weights
        self._new_cells = torch.as_tensor(np.concatenate([span.cells[-span.width :] for span in spans]), device=device)
        self._groups = [_Group(group, device) for group in _grouped(spans)]

    def attend(
        self, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scaling: float, window: int | None
    ) -> torch.Tensor:
        """From (heads, tokens, size) each, to (tokens, heads, size)."""
        dtype = query.dtype
        if query.is_cpu:  # where small products in 16 bits are slow
            query, key, value = query.float(), key.float(), value.float()
        layer = len(self.windows)
        self.windows.append(window)
        keys = self._pool.write(2 * layer, self._new_cells, key)
        values = self._pool.write(2 * layer + 1, self._new_cells, value)

        query = query * scaling
        if self._keep_weights:
            self.weights.append(self._groups[0].weights_by_head(query, keys, window).float().cpu().numpy())
        if len(self._groups) == 1 and self._groups[0].is_one_sequence:
            return self._groups[0].attend(query, keys, values, window).to(dtype)
        output = query.new_empty(query.shape[1], len(query), values.shape[-1])
        for group in self._groups:
            output[group.rows] = group.attend(query, keys, values, window)
        return output.to(dtype)


class _Group:
    """Sequences that are attended together. Their queries are padded to one width, by repeating the last."""

    def __init__(self, spans: list[Span], device: torch.device) -> None:
        self.is_one_sequence = len(spans) == 1
        self._device = device
        self._size = len(spans)
        self._width = max(span.width for span in spans)
        self._length = max(len(span.cells) for span in spans)
        self._shared_length = min(_common_length(spans[0].cells, span.cells) for span in spans)

        offsets = np.array([np.minimum(np.arange(self._width), span.width - 1) for span in spans])
        rows = offsets + [[span.first_row] for span in spans]
        self.rows = self._as_index(rows.ravel())
        self._positions = offsets + [[len(span.cells) - span.width] for span in spans]
        self._shared_cells = self._as_index(spans[0].cells[: self._shared_length])
        # The padding repeats a cell that has been written. It lies after every query, so the mask hides it.
        own_positions = np.arange(self._shared_length, self._length)
        self._own_cells = np.array([span.cells.take(own_positions, mode="clip") for span in spans])
        # Every layer asks for the same, so each is made once.
        self._masks: dict[int | None, torch.Tensor | None] = {}
        self._own_rows: dict[tuple[int, int], torch.Tensor] = {}

    def attend(self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, window: int | None) -> torch.Tensor:
        if self._width > _WIDEST_IN_A_GROUP:
            return self._attend_fused(query, keys, values, window)
        weights = self._weights(query, keys, window)
        key_heads, _, size = values.shape
        shared_weights = weights[..., : self._shared_length].flatten(1, 2)
        output = torch.bmm(shared_weights, self._shared(values)).view(key_heads, self._size, -1, size)
        if not self.is_one_sequence:
            output += weights[..., self._shared_length :] @ self._own(values)
        tokens = self._size * self._width
        return output.view(key_heads, tokens, -1, size).transpose(0, 1).reshape(tokens, -1, size)

    def weights_by_head(self, query: torch.Tensor, keys: torch.Tensor, window: int | None) -> torch.Tensor:
        """(heads, queries, keys), for a group of one."""
        weights = self._weights(query, keys, window)
        return weights.view(len(keys), self._width, -1, self._length).transpose(1, 2).flatten(0, 1)

    def _weights(self, query: torch.Tensor, keys: torch.Tensor, window: int | None) -> torch.Tensor:
        """(key heads, sequences, queries, keys). The query heads that share a key head count as more queries."""
        key_heads, _, size = keys.shape
        queries = query[:, self.rows].reshape(key_heads, -1, self._size * self._width, size).transpose(1, 2)
        queries = queries.reshape(key_heads, self._size, -1, size)
        scores = torch.bmm(queries.flatten(1, 2), self._shared(keys).mT).view(*queries.shape[:3], self._shared_length)
        if not self.is_one_sequence:
            scores = torch.cat([scores, queries @ self._own(keys).mT], -1)
        mask = self._mask_for(window, scores.dtype)
        if mask is not None:
            scores.view(key_heads, self._size, self._width, -1, self._length).add_(mask[:, :, None])
        return scores.softmax(-1)

    def _attend_fused(
        self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, window: int | None
    ) -> torch.Tensor:
        is_plainly_causal = self._width == self._length and (window is None or window >= self._length)
        output = scaled_dot_product_attention(
            query[None, :, self.rows],
            self._shared(keys)[None],
            self._shared(values)[None],
            attn_mask=None if is_plainly_causal else self._mask_for(window, query.dtype),
            is_causal=is_plainly_causal,
            scale=1.0,
            enable_gqa=True,
        )
        return output[0].transpose(0, 1)

    def _shared(self, states: torch.Tensor) -> torch.Tensor:
        if isinstance(self._shared_cells, slice):
            return states[:, self._shared_cells]
        return states.index_select(1, self._shared_cells)

    def _own(self, states: torch.Tensor) -> torch.Tensor:
        """(heads, sequences, own cells, size). Gathering whole rows of a matrix is PyTorch's quickest way."""
        heads, capacity, size = states.shape
        if (heads, capacity) not in self._own_rows:
            rows = np.arange(heads)[:, None] * capacity + self._own_cells.ravel()
            self._own_rows[heads, capacity] = torch.as_tensor(rows.ravel(), device=self._device)
        gathered = states.view(-1, size).index_select(0, self._own_rows[heads, capacity])
        return gathered.view(heads, self._size, self._length - self._shared_length, size)

    def _mask_for(self, window: int | None, dtype: torch.dtype) -> torch.Tensor | None:
        """(sequences, queries, keys): 0 where a query sees a key, and -inf elsewhere. None if all see all."""
        if window not in self._masks:
            distance = self._positions[:, :, None] - np.arange(self._length)
            hidden = (distance < 0) | (distance >= (window or self._length))
            mask = torch.as_tensor(np.where(hidden, np.float32(-np.inf), np.float32(0)))
            self._masks[window] = mask.to(self._device, dtype) if hidden.any() else None
        return self._masks[window]

    def _as_index(self, places: Integers) -> slice | torch.Tensor:
        """A slice if they are in a row, since that reads them without a copy."""
        first = int(places[0]) if len(places) else 0
        if np.array_equal(places, np.arange(first, first + len(places))):
            return slice(first, first + len(places))
        return torch.as_tensor(places, device=self._device)


def _grouped(spans: list[Span]) -> list[list[Span]]:
    """Sorting puts side by side those of a like width, and among them those that share cells."""
    groups: list[list[Span]] = []
    shared = length = 0  # of the last group
    for span in sorted(spans, key=lambda span: (span.width.bit_length(), span.cells.tobytes())):
        if groups:
            group = groups[-1]
            shared = min(shared, _common_length(group[0].cells, span.cells))
            length = max(length, len(span.cells))
            if _can_join(span, group, shared, length):
                group.append(span)
                continue
        groups.append([span])
        shared = length = len(span.cells)
    return groups


def _can_join(span: Span, group: list[Span], shared: int, length: int) -> bool:
    size = len(group) + 1
    width = max(span.width, group[0].width)
    is_alike = span.width.bit_length() == group[0].width.bit_length() and width <= _WIDEST_IN_A_GROUP
    return is_alike and size * (length - shared) <= _MOST_GATHERED and size * width * length <= _MOST_SCORES


def _common_length(cells: Integers, others: Integers) -> int:
    length = min(len(cells), len(others))
    differences = np.flatnonzero(cells[:length] != others[:length])
    return int(differences[0]) if len(differences) else length


def _attention_forward(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    *,
    paged_attention: PagedAttention,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    """In the form that transformers asks for. `paged_attention` is a keyword given to the network, and passed down."""
    if attention_mask is not None or any(options.get(name) is not None for name in _EXTRAS):
        raise UnsupportedAttentionError
    scaling = query.shape[-1] ** -0.5 if scaling is None else scaling
    return paged_attention.attend(query[0], key[0], value[0], scaling, sliding_window)[None].contiguous(), None


AttentionInterface.register(IMPLEMENTATION, _attention_forward)
