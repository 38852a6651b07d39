"""Summaries and paid drafts, kept so that the same request never runs a model twice."""

import hashlib
import json
from typing import Any

from cuaderno.errors import notify
from cuaderno.store.database import StoreError, transaction


def key_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()


def recall(key: str) -> Any:
    """What was kept under `key`, or None. Without a usable store, nothing was."""
    try:
        with transaction(write=False) as connection:
            row = connection.execute("SELECT value FROM results WHERE key = ?", (key,)).fetchone()
    except StoreError:
        return None
    return json.loads(row[0]) if row else None


def keep(key: str, value: Any) -> None:
    try:
        with transaction(write=True) as connection:
            connection.execute("INSERT OR REPLACE INTO results VALUES (?, ?)", (key, json.dumps(value)))
    except StoreError as error:
        notify(f"this result was not stored: {error}")


def forget_all() -> int:
    with transaction(write=True) as connection:
        return connection.execute("DELETE FROM results").rowcount
