"""What was spent, in billionths of a dollar. Money is reserved before a call and settled after it."""

import math
import sqlite3
from dataclasses import dataclass
from datetime import datetime

from cuaderno.errors import CuadernoError, InputError
from cuaderno.store.database import preference, set_preference, transaction

NANO = 10**9
DEFAULT_LIMIT_USD = 10
_LARGEST_LIMIT_USD = 1_000_000


class OverBudgetError(CuadernoError):
    """The call's worst case does not fit in what is left of the month's budget."""


@dataclass
class Spending:
    task: str
    effort: str | None
    calls: int
    usd: float
    unsettled_usd: float  # the part of `usd` that is reserved for calls whose outcome is not known


def now() -> datetime:
    return datetime.now().astimezone()


def reserve(task: str, model: str, effort: str | None, usd: float) -> int:
    """Books `usd` if it fits, and returns the entry's id. Checking and booking are one step across processes."""
    with transaction(write=True) as connection:
        time, amount = now(), math.ceil(usd * NANO)
        month, limit = f"{time:%Y-%m}", _limit(connection)
        (spent,) = connection.execute(
            "SELECT coalesce(sum(nano_usd), 0) FROM spending WHERE month = ?", (month,)
        ).fetchone()
        if spent + amount > limit:
            raise OverBudgetError(
                f"this call could cost {usd:.4f} USD, and {max(0, limit - spent) / NANO:.4f} of the month's "
                f"{limit / NANO:g} USD budget is left; `cuaderno budget --set USD` raises it"
            )
        entry = connection.execute(
            "INSERT INTO spending (time, month, task, model, effort, nano_usd, settled) VALUES (?, ?, ?, ?, ?, ?, 0)",
            (time.isoformat(timespec="seconds"), month, task, model, effort, amount),
        )
        return entry.lastrowid or 0


def settle(entry: int, usd: float, input_tokens: int, output_tokens: int, outcome: str) -> None:
    with transaction(write=True) as connection:
        connection.execute(
            "UPDATE spending SET nano_usd = ?, settled = 1, input_tokens = ?, output_tokens = ?, outcome = ? "
            "WHERE id = ?",
            (round(usd * NANO), input_tokens, output_tokens, outcome, entry),
        )


def release(entry: int) -> None:
    """For an attempt that is known not to be billed."""
    with transaction(write=True) as connection:
        connection.execute("DELETE FROM spending WHERE id = ?", (entry,))


def this_month() -> tuple[str, float, list[Spending]]:
    """The month, its limit, and its spending by task and effort."""
    month = f"{now():%Y-%m}"
    with transaction(write=False) as connection:
        rows = connection.execute(
            "SELECT task, effort, count(*), sum(nano_usd) / 1e9, sum(nano_usd * (1 - settled)) / 1e9 "
            "FROM spending WHERE month = ? GROUP BY task, effort ORDER BY 4 DESC",
            (month,),
        )
        return month, _limit(connection) / NANO, [Spending(*row) for row in rows]


def set_limit(usd: float) -> None:
    if not 0 <= usd <= _LARGEST_LIMIT_USD:
        raise InputError(f"the budget must be from 0 to {_LARGEST_LIMIT_USD} USD; got {usd}")
    set_preference("budget_nano_usd", str(round(usd * NANO)))


def _limit(connection: sqlite3.Connection) -> int:
    return int(preference(connection, "budget_nano_usd", str(DEFAULT_LIMIT_USD * NANO)))
