"""The notebook's results as an outline, which is then written as terminal text or as Markdown."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from cuaderno.language import say
from cuaderno.language.tables import Table
from cuaderno.notebook.ask.job import Answers
from cuaderno.notebook.checking import CheckedSentence, CheckReport
from cuaderno.notebook.summarize.summary import Summary
from cuaderno.notebook.titles.job import Titles
from cuaderno.notebook.writers.base import explained
from cuaderno.notes import Sentence

Result = Summary | CheckReport | Titles | Answers
_LONGEST_EVIDENCE = 400
_MOST_COLUMNS = 5


class Line(NamedTuple):
    role: Literal["heading", "item", "detail", "remark"]
    text: str


def outline(result: Result, lang: str | None = None) -> list[Line]:
    """In `lang`; else in the language of the note or question; else in the locale's."""
    lang = lang or result.language
    if isinstance(result, Summary):
        return list(_summary(result, lang))
    if isinstance(result, CheckReport):
        return list(_check(result, lang))
    return list(_titles(result, lang) if isinstance(result, Titles) else _answers(result, lang))


def _summary(summary: Summary, lang: str | None) -> Iterator[Line]:
    yield Line("heading", summary.path.name if summary.path else say("notebook.summary", lang))
    for sentence in summary.sentences:
        yield Line("item", sentence.text)
        yield from _details(sentence, summary.unit, lang)
    yield from (Line("remark", text) for text in summary_remarks(summary, lang))


def summary_remarks(summary: Summary, lang: str | None) -> Iterator[str]:
    if summary.model is None:
        yield say("notebook.extracted", lang)
        return
    agreement = say("notebook.not_measured", lang) if summary.agreement is None else f"{summary.agreement:.2f}"
    yield say("notebook.scores", lang, support=summary.support, agreement=agreement)
    made = {"model": summary.model, "drafts": len(summary.drafts) // summary.parts, "parts": summary.parts}
    yield say("notebook.made_by", lang, **made) + " " + say(f"notebook.{summary.checker}", lang)
    if lost := [explained(draft.stop_reason, lang) for draft in summary.drafts if not draft.text]:
        yield say("notebook.lost_drafts", lang, count=len(lost), reasons="; ".join(dict.fromkeys(lost)))
    if summary.unwritten_parts:
        yield say("notebook.unwritten", lang, parts=", ".join(str(part + 1) for part in summary.unwritten_parts))
    if summary.from_store:
        yield say("notebook.from_store", lang)


def _check(report: CheckReport, lang: str | None) -> Iterator[Line]:
    for sentence in report.sentences:
        yield Line("item", sentence.text)
        yield from _details(sentence, report.unit, lang, always_evidence=True)
    passed = sum(sentence.passed for sentence in report.sentences)
    yield Line("remark", say("notebook.passed", lang, count=passed, total=len(report.sentences)))
    yield Line("remark", say(f"notebook.{report.checker}", lang))


def _titles(result: Titles, lang: str | None) -> Iterator[Line]:
    yield Line("heading", say(f"notebook.{result.kind}", lang))
    yield from (Line("item", title.text) for title in result)
    if len(result) < result.wanted:
        yield Line("remark", say("notebook.too_few", lang, found=len(result), wanted=result.wanted))
    if result.variety is not None:
        yield Line("remark", say("notebook.variety", lang, variety=result.variety))


def _answers(result: Answers, lang: str | None) -> Iterator[Line]:
    yield Line("heading", result.question)
    for answer in sorted(result.answers, key=lambda a: len(result.answers) if a.group is None else a.group):
        yield Line("item", answer.text or f"({explained(answer.stop_reason, lang)})")
        if answer.group is not None and len(result.answers) > 1:
            size = result.groups[answer.group]
            yield Line(
                "detail", say("notebook.group", lang, number=answer.group + 1, size=size, total=sum(result.groups))
            )
        if answer.cost_usd:
            tokens = {
                name: "?" if count is None else count
                for name, count in (("read", answer.input_tokens), ("written", answer.output_tokens))
            }
            yield Line(
                "detail",
                say(
                    "notebook.bill",
                    lang,
                    effort=answer.effort or "–",
                    reason=answer.stop_reason,
                    usd=answer.cost_usd,
                    **tokens,
                ),
            )
        for sentence in answer.sentences:
            yield from _details(sentence, result.unit, lang)
    if (bits := result.semantic_entropy) is None:
        yield Line("remark", say("notebook.one_answer", lang))
    else:
        sizes = " + ".join(map(str, result.groups))
        yield Line("remark", say("notebook.semantic_entropy", lang, sizes=sizes, bits=bits, ceiling=result.max_entropy))
        yield Line("remark", say(f"notebook.by_{result.grouped_by}", lang))
    if result.excerpt:
        yield Line("remark", say("notebook.excerpt", lang))
    yield Line("remark", say("notebook.not_truth", lang))


def efforts_side_by_side(result: Result, lang: str | None) -> Table | None:
    """A column for each answer, if they are few and were asked for at different efforts."""
    answers = result.answers if isinstance(result, Answers) else []
    if len({answer.effort for answer in answers}) < 2 or len(answers) > _MOST_COLUMNS:
        return None
    lang = lang or result.language
    rows = {
        "answer": [answer.text or f"({explained(answer.stop_reason, lang)})" for answer in answers],
        "stop_reason": [answer.stop_reason for answer in answers],
        "tokens_in": [str(answer.input_tokens or "?") for answer in answers],
        "tokens_out": [str(answer.output_tokens or "?") for answer in answers],
        "cost_usd": [f"{answer.cost_usd:.6f}" for answer in answers],
    }
    headings = [say("writers.effort", lang), *(answer.effort or "" for answer in answers)]
    return Table(
        headings, [[say(f"notebook.{name}", lang), *cells] for name, cells in rows.items()], text_columns=len(headings)
    )


def _details(sentence: CheckedSentence, unit: str, lang: str | None, always_evidence: bool = False) -> Iterator[Line]:
    verdict = say(f"notebook.{sentence.verdict}", lang)
    parts = [verdict if sentence.verdict == "quoted" else f"{verdict} ({sentence.support:.2f})"]
    parts += [say(f"notebook.doubt_{doubt}", lang) for doubt in sentence.doubts]
    in_full = sentence.verdict != "quoted" and (always_evidence or not sentence.passed)
    places = [] if in_full else list(dict.fromkeys(_place(source, unit, lang) for source in sentence.evidence))
    section = [f"“{source.headings[-1]}”" for source in sentence.evidence[:1] if source.headings]
    yield Line("detail", ", ".join(parts + places + section * bool(places)))
    for source in sentence.evidence if in_full else ():
        shortened = source.text[:_LONGEST_EVIDENCE] + "…" * (len(source.text) > _LONGEST_EVIDENCE)
        yield Line("detail", f"{_place(source, unit, lang)}: {shortened}")
    if old := sentence.replaced:
        yield Line(
            "detail", say("notebook.replaces", lang, verdict=say(f"notebook.{old.verdict}", lang), text=old.text)
        )


def _place(source: Sentence, unit: str, lang: str | None) -> str:
    return f"{say(f'notebook.{unit}', lang)} {source.line}" + (
        f"–{source.end_line}" if source.end_line > source.line else ""
    )
