"""DeBERTa's attention, rearranged for one short input at a time. The results are the same.

DeBERTa scores a pair of tokens three ways: content against content, content against their distance, and distance
against content. transformers projects the embeddings of all distances again in every layer of every call, which for
a sentence and its evidence takes longer than the text does. Here they are projected once.
"""

import math
from typing import Any

import torch
from torch import nn
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

_MAX_TOKENS = 512
_SCORE_TERMS = 3


def fits_fast_attention(config: Any) -> bool:
    """Whether the network is laid out as DeBERTa v3 is."""
    if config.model_type != "deberta-v2" or not getattr(config, "share_att_key", False):
        return False
    return bool(
        config.relative_attention and sorted(config.pos_att_type) == ["c2p", "p2c"] and config.position_buckets > 0
    )


def use_fast_attention(network: Any) -> None:
    encoder = network.deberta.encoder
    with torch.no_grad():
        for layer in encoder.layer:
            layer.attention.self = FastAttention(layer.attention.self, encoder)


class FastAttention(nn.Module):
    """For a batch of one, with no padding."""

    def __init__(self, original: Any, encoder: Any) -> None:
        super().__init__()
        self.query = original.query_proj
        self.key = original.key_proj
        self.value = original.value_proj
        self._heads = original.num_attention_heads
        self._scale = 1 / math.sqrt(_SCORE_TERMS * original.attention_head_size)

        embeddings = _distance_embeddings(original, encoder)
        distance_keys = self._split_heads(self.key(embeddings)) * self._scale
        distance_queries = self._split_heads(self.query(embeddings)) * self._scale
        # The distance from a query to a key is the opposite of that from the key to the query.
        self._distance_keys = distance_keys.flip(1).contiguous()
        self._distance_queries = distance_queries.contiguous()

    def forward(self, hidden: torch.Tensor, *_: Any, **__: Any) -> tuple[torch.Tensor, None]:
        query = self._split_heads(self.query(hidden))
        key = self._split_heads(self.key(hidden))
        value = self._split_heads(self.value(hidden))
        content_to_distance = self._scores_by_distance(query, self._distance_keys)
        distance_to_content = self._scores_by_distance(key, self._distance_queries).mT
        bias = content_to_distance + distance_to_content
        attended = nn.functional.scaled_dot_product_attention(
            query[None], key[None], value[None], bias[None], scale=self._scale
        )
        return attended.transpose(1, 2).flatten(2), None

    def _split_heads(self, states: torch.Tensor) -> torch.Tensor:
        """(1, length, hidden size) -> (heads, length, head size)"""
        return states.view(states.shape[1], self._heads, -1).transpose(0, 1)

    def _scores_by_distance(self, content: torch.Tensor, distances: torch.Tensor) -> torch.Tensor:
        """(heads, length, length): entry [i, j] scores token i's content against the distance j - i."""
        length = content.shape[1]
        in_reach = distances[:, _MAX_TOKENS - length : _MAX_TOKENS + length - 1]
        scores = content @ in_reach.mT  # a column for each distance, from 1 - length to length - 1
        # Row i needs the `length` columns from distance -i on. Each row starts one column earlier than the one
        # above, so a view whose row stride is one shorter picks them out without copying.
        return scores.as_strided(
            size=(self._heads, length, length),
            stride=(scores.stride(0), scores.stride(1) - 1, 1),
            storage_offset=length - 1,
        )


def _distance_embeddings(attention: Any, encoder: Any) -> torch.Tensor:
    """(1, distances, hidden size), for every distance that two tokens can have. Far ones share an embedding."""
    distances = torch.arange(1 - _MAX_TOKENS, _MAX_TOKENS, device=encoder.rel_embeddings.weight.device)
    buckets = make_log_bucket_position(distances, attention.position_buckets, attention.max_relative_positions)
    rows = (buckets.long() + attention.pos_ebd_size).clamp(0, 2 * attention.pos_ebd_size - 1)
    embeddings: torch.Tensor = encoder.get_rel_embedding()[None, rows]
    return embeddings
