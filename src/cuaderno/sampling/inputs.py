"""Turning what callers pass into arrays, or into an error that names the row, the id and the value."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from cuaderno.errors import InputError

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.int64]


class NoTokenLeftError(InputError):
    """Masks and penalties ruled out every token."""


def on_host(values: Any) -> Any:
    """A torch tensor comes to the CPU in one transfer. Anything else is returned as it is."""
    return values.detach().cpu() if hasattr(values, "detach") else values


def as_array(values: Any, name: str) -> NDArray[Any]:
    """`values` as an array of real numbers, without a copy where NumPy can do without."""
    if hasattr(values, "detach"):
        values = on_host(values)
        values = (values.float() if values.is_floating_point() and values.itemsize < 4 else values).numpy()
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must be a rectangular array of numbers") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers; got {array.dtype.name} values")
    return array


def as_float64(values: Any, name: str) -> NDArray[np.float64]:
    array = as_array(values, name).astype(np.float64, copy=False)
    if array.ndim == 0 or array.size == 0:
        raise InputError(f"{name} must hold at least one value along its last axis; got shape {array.shape}")
    return array


def as_logits(values: Any) -> Floats:
    """Checked logits in float64, of any shape."""
    logits = as_float64(values, "logits")
    if not np.isfinite(tops := logits.max(axis=-1)).all():
        row = int(np.argmin(np.isfinite(tops)))
        refuse(logits.reshape(-1, logits.shape[-1])[row], None, row if logits.ndim > 1 else None)
    return logits


def as_probabilities(values: Any) -> Floats:
    probs = as_float64(values, "probabilities")
    rows = probs.reshape(-1, probs.shape[-1])
    if not (valid := (rows >= 0) & (rows < np.inf)).all():
        row, token = np.argwhere(~valid)[0]
        where = _in_row(row if probs.ndim > 1 else None)
        raise InputError(f"the probability of id {token}{where} is {rows[row, token]}; it must be from 0 to 1")
    sums = rows.sum(axis=-1)
    if (wrong := np.abs(sums - 1) > 0.01 + 1e-12).any():
        row = np.argmax(wrong)
        where = _in_row(row if probs.ndim > 1 else None)
        raise InputError(f"the probabilities{where} sum to {sums[row]:.6g}, not 1; for logits, call softmax first")
    return np.reshape(rows / sums[:, None], probs.shape)


def as_ids(values: Any, name: str, vocabulary: int | None = None) -> Integers:
    """Token ids, checked against the size of the vocabulary if that is known."""
    ids = as_array(list(values) if isinstance(values, set | frozenset) else values, name)
    if ids.ndim != 1 or (ids.size and ids.dtype.kind not in "iu"):
        raise InputError(f"{name} must be a flat list of whole token ids; got {ids.dtype.name}, shape {ids.shape}")
    ids = np.require(ids, np.int64, ["C", "A", "W"])
    # Seen as unsigned, a negative id is huge, so that one pass finds both faults.
    unsigned = ids.view(np.uint64)
    if ids.size and unsigned.max() >= (vocabulary or 2**63):
        refuse_id(name, int(ids[unsigned.argmax()]), vocabulary)
    return ids


def refuse_id(name: str, token: int, vocabulary: int | None) -> NoReturn:
    limits = f"0 to {vocabulary - 1}" if vocabulary else "ids start at 0"
    raise InputError(f"{name} has id {token}, which is outside the vocabulary ({limits})")


def refuse(logits: Floats, ids: Integers | None, row: int | None) -> NoReturn:
    """Raises the reason why nothing can be drawn from these logits."""
    if not (valid := logits < np.inf).all():
        column = int(np.argmin(valid))
        token = column if ids is None else ids[column]
        raise InputError(f"the logit of id {token}{_in_row(row)} is {logits[column]}; it must be finite or -inf")
    raise NoTokenLeftError(f"no token is left{_in_row(row)}: every logit is -inf, masked or banned")


def _in_row(row: Any) -> str:
    return "" if row is None else f" in row {row}"
