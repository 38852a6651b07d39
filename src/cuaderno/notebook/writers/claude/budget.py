"""The month's budget, as a person reads it."""

from dataclasses import asdict, dataclass
from typing import Any

from cuaderno.language import say
from cuaderno.language.tables import Table, Tabular
from cuaderno.store import ledger

ASK_FIRST_OVER_USD = 0.50
_TYPICAL_SUMMARY_USD = 0.006  # 1,500 tokens in and 300 out, at 2 and 10 USD a million


@dataclass(repr=False)
class Budget(Tabular):
    month: str
    limit_usd: float
    spending: list[ledger.Spending]

    @property
    def spent_usd(self) -> float:
        return round(sum(row.usd for row in self.spending), 9)

    @property
    def unsettled_usd(self) -> float:
        return round(sum(row.unsettled_usd for row in self.spending), 9)

    @property
    def left_usd(self) -> float:
        return round(max(0.0, self.limit_usd - self.spent_usd), 9)

    @property
    def summaries_left(self) -> int:
        """At what this month's calls to summarise cost, or at a typical one's price."""
        rows = [row for row in self.spending if row.task == "summarize" and row.usd and not row.unsettled_usd]
        each = sum(row.usd for row in rows) / sum(row.calls for row in rows) if rows else _TYPICAL_SUMMARY_USD
        return int(self.left_usd / each)

    def headline(self, lang: str | None = None) -> str:
        return say(
            "writers.budget", lang, month=self.month, spent=self.spent_usd, limit=self.limit_usd, left=self.left_usd
        )

    def notes(self, lang: str | None = None) -> list[str]:
        unsettled = [say("writers.unsettled", lang, usd=self.unsettled_usd)] if self.unsettled_usd else []
        buys = say("writers.buys", lang, count=self.summaries_left)
        return [self.headline(lang), buys, *unsettled, say("writers.budget_scope", lang)]

    def table(self, lang: str | None = None) -> Table:
        rows = [[row.task, row.effort or "", str(row.calls), f"{row.usd:.6f}"] for row in self.spending]
        headings = [say(f"writers.{name}", lang) for name in ("task", "effort", "calls")]
        return Table([*headings, "USD"], rows, notes=self.notes(lang), text_columns=2)

    def to_dict(self) -> dict[str, Any]:
        names = "spent_usd", "unsettled_usd", "left_usd", "summaries_left"
        return (
            asdict(self) | {name: getattr(self, name) for name in names} | {"scope": say("writers.budget_scope", "en")}
        )


def budget(limit_usd: float | None = None) -> Budget:
    """This calendar month's spending. With `limit_usd`, that becomes the limit of every month from now on."""
    if limit_usd is not None:
        ledger.set_limit(limit_usd)
    return Budget(*ledger.this_month())
