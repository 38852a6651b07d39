"""`allowed=`: the tokens that may be drawn, given as ids or as a mask of bools."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuaderno.errors import InputError
from cuaderno.sampling.columns import columns_of
from cuaderno.sampling.inputs import Floats, Integers, NoTokenLeftError, as_array, as_ids


def apply_allowed(logits: Floats, allowed: Any, ids: Integers | None) -> None:
    """Sets every other token's logit to -inf, in place."""
    allowed = as_array(allowed, "allowed")
    if allowed.dtype == bool:
        columns = _columns_from_mask(allowed, len(logits), ids)
    else:
        columns = _columns_from_ids(allowed, len(logits), ids)
    if not len(columns):
        raise NoTokenLeftError("no token is left: allowed permits none of this row's tokens")
    kept = logits[columns]
    logits.fill(-np.inf)
    logits[columns] = kept


def _columns_from_mask(mask: NDArray[np.bool_], width: int, ids: Integers | None) -> Integers:
    covers_every_id = ids is not None and mask.ndim == 1 and len(mask) > ids.max()
    if covers_every_id:
        return np.flatnonzero(mask[ids])
    if mask.shape != (width,):
        raise InputError(f"allowed, as a mask, needs one entry per token ({width}); got {mask.shape}")
    return np.flatnonzero(mask)


def _columns_from_ids(allowed: NDArray[Any], width: int, ids: Integers | None) -> Integers:
    if _looks_like_a_mask(allowed, width):
        raise InputError(
            f"allowed has {len(allowed)} numbers, all 0 or 1, and numbers are token ids; "
            "for a mask give bools, as with mask.astype(bool)"
        )
    tokens = as_ids(allowed, "allowed", width if ids is None else None)
    columns = columns_of(tokens, ids)
    return columns[columns >= 0]


def _looks_like_a_mask(allowed: NDArray[Any], width: int) -> bool:
    """Half the row's length is enough, since a tokenizer's mask can be shorter than a model's padded row."""
    if allowed.ndim != 1 or 2 * len(allowed) < width:
        return False
    zeros, ones = np.count_nonzero(allowed == 0), np.count_nonzero(allowed == 1)
    repeats_an_id = zeros > 1 or ones > 1
    return bool(zeros + ones == len(allowed) and repeats_an_id)
