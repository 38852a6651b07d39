"""DeBERTa's attention, rearranged for one short input at a time on a CPU. The results are the same.

transformers projects all 512 relative positions again in every layer of every call, which for a sentence
and its evidence takes longer than the text does. Here they are projected once.
"""

import math
from typing import Any

import torch
from torch import nn
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

MAX_TOKENS = 512


class Attention(nn.Module):
    """For a batch of one, with no padding."""

    def __init__(self, original: Any, encoder: Any) -> None:
        super().__init__()
        self.query, self.key, self.value = original.query_proj, original.key_proj, original.value_proj
        self._heads = original.num_attention_heads
        self._scale = 1 / math.sqrt(3 * original.attention_head_size)
        distances = torch.arange(1 - MAX_TOKENS, MAX_TOKENS, device=encoder.rel_embeddings.weight.device)
        buckets = make_log_bucket_position(distances, original.position_buckets, original.max_relative_positions)
        rows = (buckets.long() + original.pos_ebd_size).clamp(0, 2 * original.pos_ebd_size - 1)
        positions = encoder.get_rel_embedding()[None, rows]
        # Ordered so that a token's scores against every other token are a sliding window over these.
        self._position_keys = (self._split(self.key(positions)).flip(1) * self._scale).contiguous()
        self._position_queries = (self._split(self.query(positions)) * self._scale).contiguous()

    def forward(self, hidden: torch.Tensor, *_: Any, **__: Any) -> tuple[torch.Tensor, None]:
        query, key, value = (self._split(project(hidden)) for project in (self.query, self.key, self.value))
        bias = self._by_distance(query, self._position_keys) + self._by_distance(key, self._position_queries).mT
        mixed = nn.functional.scaled_dot_product_attention(
            query[None], key[None], value[None], bias[None], scale=self._scale
        )
        return mixed.transpose(1, 2).flatten(2), None

    def _split(self, states: torch.Tensor) -> torch.Tensor:
        return states.view(states.shape[1], self._heads, -1).transpose(0, 1)

    def _by_distance(self, content: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
        length = content.shape[1]
        scores = content @ positions[:, MAX_TOKENS - length : MAX_TOKENS + length - 1].mT
        return scores.as_strided((self._heads, length, length), (scores.stride(0), scores.stride(1) - 1, 1), length - 1)


def speed_up(network: Any) -> None:
    encoder = network.deberta.encoder
    with torch.no_grad():
        for layer in encoder.layer:
            layer.attention.self = Attention(layer.attention.self, encoder)
