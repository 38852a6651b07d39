"""Calling a user's own filter, `f(logits, history) -> logits`, and checking what it returns."""

import numpy as np

from cuaderno.errors import InputError
from cuaderno.sampling.inputs import Floats, Integers, NoTokenLeftError, as_logit_array
from cuaderno.sampling.settings import OwnFilter


class FilteredOutError(NoTokenLeftError):
    """A user's filter dropped every token that it was given."""


def apply_own_filter(name: str, function: OwnFilter, logits: Floats, history: Integers, ids: Integers | None) -> Floats:
    """The filter always sees a logit at its token's id, and arrays that are its own to change."""
    if ids is None:
        by_id = logits.copy()
    else:
        by_id = np.full(max(ids.max(), history.max(initial=0)) + 1, -np.inf)
        by_id[ids] = logits

    result = _checked(name, function(by_id, history.copy()), by_id.shape)
    # A token that was out stays out, or a filter could undo a constraint.
    filtered = np.where(logits > -np.inf, result if ids is None else result[ids], -np.inf)
    if filtered.max() == -np.inf:
        raise FilteredOutError(
            f"no token is left: the filter {name} dropped them all. To run it before greedy and the cuts, "
            f"pass order=[{name!r}]"
        )
    return filtered


def _checked(name: str, returned: object, shape: tuple[int, ...]) -> Floats:
    if returned is None:
        raise InputError(f"the filter {name} returned None; it must return the logits, even if it edits them in place")
    try:
        logits = as_logit_array(returned)
    except InputError as error:
        raise InputError(f"the filter {name} did not return logits: {error}") from None
    if logits.shape != shape:
        raise InputError(
            f"the filter {name} returned shape {logits.shape}, and must return {shape}; -inf drops a token"
        )
    if logits.dtype == bool:
        raise InputError(f"the filter {name} returned bools; return np.where(keep, logits, -np.inf)")
    valid = logits < np.inf  # false for NaN too
    if not valid.all():
        token = int(np.argmin(valid))
        raise InputError(f"the filter {name} returned {logits[token]} for id {token}; a logit must be finite or -inf")
    return logits.astype(np.float64, copy=False)
