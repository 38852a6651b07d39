"""The notebook's results as an outline, which is then written as terminal text or as Markdown."""

import math
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from cuaderno.language import say
from cuaderno.notebook.ask import Answer, Answers
from cuaderno.notebook.checking import CheckedSentence, CheckReport
from cuaderno.notebook.summarize import Summary
from cuaderno.notebook.titles import Titles
from cuaderno.notebook.writers.base import explained
from cuaderno.notes import Sentence
from cuaderno.notes.folders import page_ranges

Result = Summary | CheckReport | Titles | Answers
# An item is a numbered sentence, title or answer. A detail is about the item above it; a remark, about them all.
Role = Literal["heading", "item", "detail", "remark"]
_LONGEST_EVIDENCE = 400  # characters


class Line(NamedTuple):
    role: Role
    text: str


def outline(result: Result, lang: str | None = None) -> list[Line]:
    """In `lang`; else in the language of the note or question; else in the locale's."""
    lang = lang or result.language
    if isinstance(result, Summary):
        lines = _summary(result, lang)
    elif isinstance(result, CheckReport):
        lines = _check(result, lang)
    elif isinstance(result, Titles):
        lines = _titles(result, lang)
    else:
        lines = _answers(result, lang)
    return list(lines)


def _remarks(texts: Iterable[str]) -> Iterator[Line]:
    return (Line("remark", text) for text in texts)


def _unread_pages(result: Result, lang: str | None) -> Iterator[str]:
    if result.unread_pages:
        yield say("notebook.unread_pages", lang, pages=page_ranges(result.unread_pages))


# Summaries


def _summary(summary: Summary, lang: str | None) -> Iterator[Line]:
    yield Line("heading", summary.path.name if summary.path else say("notebook.summary", lang))
    for sentence in summary.sentences:
        yield Line("item", sentence.text)
        yield from _verdict_details(sentence, summary.unit, lang, quote_evidence=not sentence.passed)
    yield from _remarks(summary_remarks(summary, lang))


def summary_remarks(summary: Summary, lang: str | None) -> Iterator[str]:
    """What the summary lacks, and how it was made."""
    if summary.failure:
        yield say("notebook.writer_failed", lang, reason=summary.failure.removesuffix("."))
    yield from _unread_pages(summary, lang)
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


# Checks


def _check(report: CheckReport, lang: str | None) -> Iterator[Line]:
    for sentence in report.sentences:
        yield Line("item", sentence.text)
        yield from _verdict_details(sentence, report.unit, lang, quote_evidence=sentence.verdict != "quoted")
    yield from _remarks(_unread_pages(report, lang))
    passed = sum(sentence.passed for sentence in report.sentences)
    yield Line("remark", say("notebook.passed", lang, count=passed, total=len(report.sentences)))
    yield Line("remark", say(f"notebook.{report.checker}", lang))


# Titles


def _titles(result: Titles, lang: str | None) -> Iterator[Line]:
    yield Line("heading", say(f"notebook.{result.kind}", lang))
    for title in result:
        yield Line("item", title.text)
    yield from _remarks(_unread_pages(result, lang))
    if len(result) < result.wanted:
        yield Line("remark", say("notebook.too_few", lang, found=len(result), wanted=result.wanted))
    if result.variety is not None:
        yield Line("remark", say("notebook.variety", lang, variety=result.variety))


# Answers


def _answers(result: Answers, lang: str | None) -> Iterator[Line]:
    yield Line("heading", result.question)
    for answer in sorted(result.answers, key=_largest_group_first):
        yield Line("item", answer_text(answer, lang))
        yield from _answer_details(answer, result, lang)
    yield from _remarks(_answers_remarks(result, lang))


def answer_text(answer: Answer, lang: str | None) -> str:
    """The answer, or why there is none."""
    return answer.text or f"({explained(answer.stop_reason, lang)})"


def _largest_group_first(answer: Answer) -> float:
    """Group 0 is the largest. An unfinished answer has no group, and goes last."""
    return math.inf if answer.group is None else answer.group


def _answer_details(answer: Answer, result: Answers, lang: str | None) -> Iterator[Line]:
    if answer.group is not None and len(result.answers) > 1:
        size = result.groups[answer.group]
        yield Line("detail", say("notebook.group", lang, number=answer.group + 1, size=size, total=sum(result.groups)))
    if answer.cost_usd:
        yield Line("detail", _bill(answer, lang))
    for sentence in answer.sentences:
        yield from _verdict_details(sentence, result.unit, lang, quote_evidence=not sentence.passed)


def _bill(answer: Answer, lang: str | None) -> str:
    return say(
        "notebook.bill",
        lang,
        effort=answer.effort or "–",
        reason=answer.stop_reason,
        read="?" if answer.input_tokens is None else answer.input_tokens,
        written="?" if answer.output_tokens is None else answer.output_tokens,
        usd=answer.cost_usd,
    )


def _answers_remarks(result: Answers, lang: str | None) -> Iterator[str]:
    yield from _unread_pages(result, lang)
    bits = result.semantic_entropy
    if bits is None:
        yield say("notebook.one_answer", lang)
    else:
        sizes = " + ".join(map(str, result.groups))
        yield say("notebook.semantic_entropy", lang, sizes=sizes, bits=bits, ceiling=result.max_entropy)
        yield say(f"notebook.by_{result.grouped_by}", lang)
    if result.excerpt:
        yield say("notebook.excerpt", lang)
    yield say("notebook.not_truth", lang)


# A checked sentence, in any of them


def _verdict_details(sentence: CheckedSentence, unit: str, lang: str | None, quote_evidence: bool) -> Iterator[Line]:
    """The verdict and its evidence, which is either quoted or only pointed to."""
    verdict = _verdict(sentence, lang)
    if quote_evidence:
        yield Line("detail", verdict)
        for source in sentence.evidence:
            yield Line("detail", f"{_place(source, unit, lang)}: {_shortened(source.text)}")
    else:
        yield Line("detail", ", ".join([verdict, *_pointers(sentence.evidence, unit, lang)]))

    if sentence.replaced:
        its_verdict = say(f"notebook.{sentence.replaced.verdict}", lang)
        yield Line("detail", say("notebook.replaces", lang, verdict=its_verdict, text=sentence.replaced.text))


def _verdict(sentence: CheckedSentence, lang: str | None) -> str:
    verdict = say(f"notebook.{sentence.verdict}", lang)
    if sentence.verdict != "quoted":
        verdict += f" ({sentence.support:.2f})"
    doubts = [say(f"notebook.doubt_{doubt}", lang) for doubt in sentence.doubts]
    return ", ".join([verdict, *doubts])


def _pointers(evidence: list[Sentence], unit: str, lang: str | None) -> list[str]:
    """Each place once, and the heading that the first one is under."""
    pointers = list(dict.fromkeys(_place(source, unit, lang) for source in evidence))
    if evidence and evidence[0].headings:
        pointers.append(f"“{evidence[0].headings[-1]}”")
    return pointers


def _place(source: Sentence, unit: str, lang: str | None) -> str:
    unit_name = say(f"notebook.{unit}", lang)
    if source.end_line > source.line:
        return f"{unit_name} {source.line}–{source.end_line}"
    return f"{unit_name} {source.line}"


def _shortened(text: str) -> str:
    if len(text) > _LONGEST_EVIDENCE:
        return text[:_LONGEST_EVIDENCE] + "…"
    return text
