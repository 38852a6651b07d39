"""Rows that hold only some tokens. `ids` gives each column's token id; with None, a column's number is its id."""

from typing import Any

import numpy as np

from cuaderno.errors import InputError
from cuaderno.sampling.inputs import Integers, as_ids
from cuaderno.sampling.kernels.input_checks import first_repeated_or_negative


def as_column_ids(ids: Any, columns: int) -> Integers:
    # An n-gram model passes such an array for every token, and converting it would take longer than the draw.
    ready = type(ids) is np.ndarray and ids.dtype == np.int64 and ids.ndim == 1 and ids.flags.carray
    checked: Integers = ids if ready else as_ids(ids, "ids")
    if len(checked) != columns:
        raise InputError(f"ids needs one id per logit ({columns}); got {len(checked)}")
    column = first_repeated_or_negative(checked)
    if column >= 0:
        raise InputError(f"ids must be distinct and not negative; got {checked[column]} at column {column}")
    return checked


def columns_of(tokens: Integers, ids: Integers | None) -> Integers:
    """Each token's column, or -1 if the row lacks it."""
    if ids is None:
        return tokens
    by_id = np.argsort(ids)
    nearest = np.minimum(np.searchsorted(ids, tokens, sorter=by_id), len(ids) - 1)
    columns = by_id[nearest]
    return np.where(ids[columns] == tokens, columns, -1)
