"""A summary as an outline."""

from collections.abc import Iterator

from cuaderno.language import say
from cuaderno.notebook.summarize import Summary
from cuaderno.notebook.writers.base import explained
from cuaderno.reports.checks import verdict_details
from cuaderno.reports.lines import Line, remarks, unread_pages


def summary_lines(summary: Summary, lang: str | None) -> Iterator[Line]:
    yield Line("heading", summary.path.name if summary.path else say("notebook.summary", lang))
    for sentence in summary.sentences:
        yield Line("item", sentence.text)
        yield from verdict_details(sentence, summary.unit, lang, quote_evidence=not sentence.passed)
    yield from remarks(summary_remarks(summary, lang))


def summary_remarks(summary: Summary, lang: str | None) -> Iterator[str]:
    """What the summary lacks, and how it was made."""
    if summary.failure:
        yield say("notebook.writer_failed", lang, reason=summary.failure.removesuffix("."))
    yield from unread_pages(summary.unread_pages, lang)
    if summary.model is None:
        yield say("notebook.extracted" if summary.sentences else "notebook.nothing_to_quote", lang)
        return

    agreement = say("notebook.not_measured", lang) if summary.agreement is None else f"{summary.agreement:.2f}"
    yield say("notebook.scores", lang, support=summary.support, agreement=agreement)

    drafts_per_part = len(summary.drafts) // summary.parts
    made_by = say("notebook.made_by", lang, model=summary.model, drafts=drafts_per_part, parts=summary.parts)
    checked_by = say(f"notebook.{summary.checker}", lang)
    yield f"{made_by} {checked_by}"

    lost_drafts = [draft for draft in summary.drafts if not draft.text]
    if lost_drafts:
        reasons = dict.fromkeys(explained(draft.stop_reason, lang) for draft in lost_drafts)
        yield say("notebook.lost_drafts", lang, count=len(lost_drafts), reasons="; ".join(reasons))
    if summary.unwritten_parts:
        numbers = ", ".join(str(part + 1) for part in summary.unwritten_parts)
        yield say("notebook.unwritten", lang, parts=numbers)
    if summary.from_store:
        yield say("notebook.from_store", lang)
