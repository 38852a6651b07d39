"""What was spent, in billionths of a dollar. Money is reserved before a call and settled after it."""

import math
import sqlite3
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

import msgspec

from cuaderno.errors import CuadernoError, InputError
from cuaderno.store.database import StoreError, database_path, preference, set_preference, transaction

_NANO = 10**9
_DEFAULT_LIMIT_USD = 10
_LARGEST_LIMIT_USD = 1_000_000
_LIMIT_PREFERENCE = "budget_nano_usd"
_NanoUsd = Annotated[int, msgspec.Meta(ge=0, le=_LARGEST_LIMIT_USD * _NANO)]

# An entry has its month in two columns, so damage to one cannot hide it. With both damaged, it counts in every month.
_ENTRIES_OF_MONTH = """
    SELECT id, task, effort, nano_usd, settled FROM spending
    WHERE month = :month
       OR substr(time, 1, 7) = :month
       OR (date(month || '-01') IS NULL AND date(substr(time, 1, 10)) IS NULL)
"""


class OverBudgetError(CuadernoError):
    """The call's worst case does not fit in what is left of the month's budget."""


@dataclass
class Spending:
    """A month's calls for one task at one effort."""

    task: str
    effort: str | None
    calls: int
    usd: float
    unsettled_usd: float  # the part of `usd` that is reserved for calls whose outcome is not known


class _Entry(msgspec.Struct):
    task: str
    effort: str | None
    nano_usd: _NanoUsd
    settled: Literal[0, 1]


def now() -> datetime:
    return datetime.now().astimezone()


def reserve(task: str, model: str, effort: str | None, usd: float) -> int:
    """Books `usd` if it fits, and returns the entry's id. Checking and booking are one step across processes."""
    amount = math.ceil(usd * _NANO)
    with transaction(write=True, patient=True) as connection:
        time = now()
        month = f"{time:%Y-%m}"
        limit = _limit(connection)
        left = limit - sum(entry.nano_usd for entry in _entries(connection, month))
        if amount > left:
            raise OverBudgetError(
                f"this call could cost {usd:.4f} USD, and {max(0, left) / _NANO:.4f} of the month's "
                f"{limit / _NANO:g} USD budget is left; `cuaderno budget --set USD` raises it"
            )
        inserted = connection.execute(
            "INSERT INTO spending (time, month, task, model, effort, nano_usd, settled) VALUES (?, ?, ?, ?, ?, ?, 0)",
            (time.isoformat(timespec="seconds"), month, task, model, effort, amount),
        )
        assert inserted.lastrowid is not None
        return inserted.lastrowid


def settle(entry: int, usd: float, input_tokens: int, output_tokens: int, outcome: str) -> None:
    """Replaces a reservation with what the call cost."""
    with transaction(write=True, patient=True) as connection:
        connection.execute(
            "UPDATE spending SET nano_usd = ?, settled = 1, input_tokens = ?, output_tokens = ?, outcome = ? "
            "WHERE id = ?",
            (round(usd * _NANO), input_tokens, output_tokens, outcome, entry),
        )


def release(entry: int) -> None:
    """Drops the reservation of an attempt that is known not to be billed."""
    with transaction(write=True, patient=True) as connection:
        connection.execute("DELETE FROM spending WHERE id = ?", (entry,))


def this_month() -> tuple[str, float, list[Spending]]:
    """The month, its limit in USD, and its spending by task and effort, largest first."""
    month = f"{now():%Y-%m}"
    with transaction(write=False) as connection:
        limit = _limit(connection)
        entries = _entries(connection, month)

    groups: dict[tuple[str, str | None], list[_Entry]] = defaultdict(list)
    for entry in entries:
        groups[entry.task, entry.effort].append(entry)
    spending = []
    for (task, effort), group in groups.items():
        total = sum(entry.nano_usd for entry in group)
        unsettled = sum(entry.nano_usd for entry in group if not entry.settled)
        spending.append(Spending(task, effort, len(group), total / _NANO, unsettled / _NANO))
    return month, limit / _NANO, sorted(spending, key=lambda row: row.usd, reverse=True)


def set_limit(usd: float) -> None:
    if not 0 <= usd <= _LARGEST_LIMIT_USD:
        raise InputError(f"the budget must be from 0 to {_LARGEST_LIMIT_USD} USD; got {usd}")
    set_preference(_LIMIT_PREFERENCE, str(round(usd * _NANO)))


def _limit(connection: sqlite3.Connection) -> int:
    stored = preference(connection, _LIMIT_PREFERENCE, default=str(_DEFAULT_LIMIT_USD * _NANO))
    try:
        limit: int = msgspec.json.decode(stored, type=_NanoUsd)
    except msgspec.DecodeError:
        # The default is no stand-in: the limit that the user set may have been lower.
        raise StoreError("the stored budget is damaged; `cuaderno budget --set USD` sets it again") from None
    return limit


def _entries(connection: sqlite3.Connection, month: str) -> list[_Entry]:
    """A damaged entry is an error: leaving it out would let the budget be overspent."""
    entries = []
    for row in connection.execute(_ENTRIES_OF_MONTH, {"month": month}).fetchall():
        try:
            entries.append(msgspec.convert(dict(row), _Entry))
        except msgspec.ValidationError:
            raise StoreError(
                f"row {row['id']} of the spending table in {database_path()} is damaged, so this month's spending "
                "is not known; correct that row, or move the file aside to start a new one"
            ) from None
    return entries
