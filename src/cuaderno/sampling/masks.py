"""`allowed=` and `bitmask=`: the tokens that may be drawn. Both become a packed mask with a bit for each column."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuaderno.errors import InputError
from cuaderno.sampling.inputs import Bitmask, Integers, NoTokenLeftError, as_array, as_ids, for_kernels

_INT32 = np.dtype(np.int32)
_WORD_BITS = 32


def pack(is_allowed: NDArray[np.bool_]) -> Bitmask:
    words = np.zeros(word_count(len(is_allowed)), np.int32)
    as_bytes = np.packbits(is_allowed, bitorder="little")
    words.view(np.uint8)[: len(as_bytes)] = as_bytes
    return words


def unpack(bitmask: Bitmask, size: int) -> NDArray[np.bool_]:
    """A bool for each of `size` tokens. Those past the mask's end are not allowed."""
    return np.unpackbits(bitmask.view(np.uint8), count=size, bitorder="little").view(np.bool_)


def allows_one_token(bitmask: Bitmask | None, size: int) -> bool:
    return bitmask is not None and np.count_nonzero(unpack(bitmask, size)) == 1


def word_count(tokens: int) -> int:
    return (tokens + _WORD_BITS - 1) // _WORD_BITS


def from_bitmask(bitmask: Any, width: int, ids: Integers | None) -> Bitmask:
    # One comes with every constrained token, and converting it would take a good part of the draw's time.
    is_ready = type(bitmask) is np.ndarray and bitmask.dtype is _INT32 and bitmask.flags.carray
    if is_ready and ids is None and bitmask.shape == (word_count(width),):
        return bitmask  # type: ignore[no-any-return]
    words = as_array(bitmask, "bitmask")
    if words.ndim == 2 and len(words) == 1:  # as llguidance and xgrammar allocate it
        words = words[0]
    if words.dtype not in (np.int32, np.uint32) or words.ndim != 1 or not len(words):
        raise InputError(
            f"bitmask must be a row of int32 words, with a bit for each token; got {words.dtype.name}, "
            f"shape {words.shape}. Ids and bools go to allowed="
        )
    words = for_kernels(words).view(np.int32)
    if ids is not None:
        return pack(unpack(words, int(ids.max()) + 1)[ids])
    # A model's row is often padded beyond its tokenizer's mask, but never by this much.
    needed = word_count(width)
    if not needed / 2 <= len(words) <= 2 * needed:
        raise InputError(f"bitmask needs {needed} words of 32 bits for {width} tokens; got {len(words)}")
    return words


def from_allowed(allowed: Any, width: int, ids: Integers | None) -> Bitmask:
    allowed = as_array(allowed, "allowed")
    if allowed.dtype == bool:
        is_allowed = _by_column(allowed, width, ids)
    else:
        is_allowed = np.zeros(width, bool)
        is_allowed[_columns_from_ids(allowed, width, ids)] = True
    if not is_allowed.any():
        raise NoTokenLeftError("no token is left: allowed permits none of this row's tokens")
    return pack(is_allowed)


def _by_column(mask: NDArray[np.bool_], width: int, ids: Integers | None) -> NDArray[np.bool_]:
    if ids is not None and mask.ndim == 1 and len(mask) > ids.max():
        return mask[ids]
    if mask.shape != (width,):
        raise InputError(f"allowed, as a mask, needs one entry per token ({width}); got {mask.shape}")
    return mask


def _columns_from_ids(allowed: NDArray[Any], width: int, ids: Integers | None) -> Integers:
    if _looks_like_a_mask(allowed, width):
        raise InputError(
            f"allowed has {len(allowed)} numbers, all 0 or 1, and numbers are token ids; "
            "for a mask give bools, as with mask.astype(bool)"
        )
    tokens = as_ids(allowed, "allowed", width if ids is None else None)
    return tokens if ids is None else np.flatnonzero(np.isin(ids, tokens))


def _looks_like_a_mask(allowed: NDArray[Any], width: int) -> bool:
    """Half the row's length is enough, since a tokenizer's mask can be shorter than a model's padded row."""
    if allowed.ndim != 1 or 2 * len(allowed) < width:
        return False
    zeros, ones = np.count_nonzero(allowed == 0), np.count_nonzero(allowed == 1)
    repeats_an_id = zeros > 1 or ones > 1
    return bool(zeros + ones == len(allowed) and repeats_an_id)
