"""Summaries and their drafts, kept so that the same request never runs a model twice."""

import hashlib
import json
from typing import Any

import msgspec

from cuaderno.errors import notify
from cuaderno.store.database import StoreError, transaction


def key_of(*parts: Any) -> str:
    """Changing how a key is made would lose every stored result, paid ones included."""
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()


def recall(key: str, shape: Any = dict, *, paid: bool = False) -> Any:
    """What was kept under `key`, as the type `shape`; None if nothing was, or if it is damaged.

    A store that cannot be read holds nothing. For a `paid` result that is an error, or it would be bought twice.
    """
    try:
        with transaction(write=False, patient=paid) as connection:
            row = connection.execute("SELECT value FROM results WHERE key = ?", (key,)).fetchone()
    except StoreError:
        if paid:
            raise
        return None
    if row is None:
        return None
    try:
        # json reads the text, because it wrote it: msgspec would refuse its NaN and Infinity.
        return msgspec.convert(json.loads(row["value"]), shape)
    except (ValueError, TypeError, RecursionError, msgspec.ValidationError):
        return None


def keep(key: str, value: Any, *, paid: bool = False) -> None:
    """Stores `value` as JSON. Failing to is only a notice; a `paid` result waits longer for a lock first."""
    try:
        with transaction(write=True, patient=paid) as connection:
            connection.execute("INSERT OR REPLACE INTO results VALUES (?, ?)", (key, json.dumps(value)))
    except StoreError as error:
        notify(f"this result was not stored: {error}")


def forget_all() -> int:
    with transaction(write=True) as connection:
        return connection.execute("DELETE FROM results").rowcount
