"""Verdicts and their evidence as an outline."""

from collections.abc import Iterator

from cuaderno.language import say
from cuaderno.notebook.checking import CheckedSentence, CheckReport
from cuaderno.notes import Sentence
from cuaderno.reports.lines import Line, place, remarks, unread_pages

_LONGEST_EVIDENCE = 400  # characters


def check_lines(report: CheckReport, lang: str | None) -> Iterator[Line]:
    for sentence in report.sentences:
        yield Line("item", sentence.text)
        yield from verdict_details(sentence, report.unit, lang, quote_evidence=sentence.verdict != "quoted")
    yield from remarks(unread_pages(report.unread_pages, lang))
    passed = sum(sentence.passed for sentence in report.sentences)
    yield Line("remark", say("notebook.passed", lang, count=passed, total=len(report.sentences)))
    yield Line("remark", say(f"notebook.{report.checker}", lang))


def verdict_details(sentence: CheckedSentence, unit: str, lang: str | None, quote_evidence: bool) -> Iterator[Line]:
    """The verdict and its evidence, which is either quoted or only pointed to."""
    verdict = _verdict(sentence, lang)
    if quote_evidence:
        yield Line("detail", verdict)
        for source in sentence.evidence:
            yield Line("detail", f"{place(source.line, source.end_line, unit, lang)}: {_shortened(source.text)}")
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
    pointers = list(dict.fromkeys(place(source.line, source.end_line, unit, lang) for source in evidence))
    if evidence and evidence[0].headings:
        pointers.append(f"“{evidence[0].headings[-1]}”")
    return pointers


def _shortened(text: str) -> str:
    if len(text) > _LONGEST_EVIDENCE:
        return text[:_LONGEST_EVIDENCE] + "…"
    return text
