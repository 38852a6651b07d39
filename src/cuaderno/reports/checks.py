"""Verdicts and their evidence as an outline."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from cuaderno.language import say
from cuaderno.notebook.checking import CheckedSentence, CheckReport
from cuaderno.notebook.checking.judges import NLI_MODEL
from cuaderno.notes import Sentence
from cuaderno.reports.lines import Line, place, remarks, unread_pages
from cuaderno.text.cuts import CUT_MARK
from cuaderno.text.formulas import formula_spans

_LONGEST_EVIDENCE = 400  # characters
_UNIT_BY_SUFFIX = {".pdf": "page", ".docx": "paragraph"}  # a folder may hold files of each kind


def check_lines(report: CheckReport, lang: str | None) -> Iterator[Line]:
    for sentence in report.sentences:
        yield Line("item", sentence.text)
        yield from verdict_details(sentence, report.unit, lang, sentence.verdict != "quoted", report.folder)
    yield from remarks(check_remarks(report, lang))


def check_remarks(report: CheckReport, lang: str | None) -> Iterator[str]:
    yield from unread_pages(report.unread_pages, lang)
    passed = sum(sentence.passed for sentence in report.sentences)
    yield say("notebook.passed", lang, count=passed, total=len(report.sentences))
    yield say(f"notebook.{report.checker}", lang)
    if report.checker == "overlap" and any(sentence.verdict == "uncertain" for sentence in report.sentences):
        yield say("notebook.overlap_advice", lang)
    if report.judge not in (None, NLI_MODEL):
        yield say("search.judged_by", lang, judge=report.judge)


def verdict_details(
    sentence: CheckedSentence, unit: str, lang: str | None, quote_evidence: bool, folder: Path | None = None
) -> Iterator[Line]:
    """The verdict and its evidence, which is either quoted or only pointed to. In a `folder`, each file is named."""
    verdict = verdict_in_words(sentence, lang)
    if quote_evidence:
        yield Line("detail", verdict)
        for source in sentence.evidence:
            yield Line("detail", f"{_place(source, unit, lang, folder)}: {_shortened(source.text)}")
    else:
        yield Line("detail", ", ".join([verdict, *_pointers(sentence.evidence, unit, lang, folder)]))
    yield from (Line("detail", remark) for remark in stand_in_remark(sentence, lang))


def stand_in_remark(sentence: CheckedSentence, lang: str | None) -> Iterator[str]:
    if sentence.replaced:
        its_verdict = say(f"notebook.{sentence.replaced.verdict}", lang)
        yield say("notebook.replaces", lang, verdict=its_verdict, text=sentence.replaced.text)


def verdict_in_words(sentence: CheckedSentence, lang: str | None) -> str:
    verdict = say(f"notebook.{sentence.verdict}", lang)
    if sentence.verdict != "quoted":
        verdict += f" ({sentence.support:.2f})"
    doubts = [say(f"notebook.doubt_{doubt}", lang) for doubt in sentence.doubts]
    return ", ".join([verdict, *doubts])


def _pointers(evidence: list[Sentence], unit: str, lang: str | None, folder: Path | None) -> list[str]:
    """Each place once, and the heading that the first one is under."""
    runs: list[Sentence] = []  # each spans the lines of some sentences that follow one another
    for source in evidence:
        if runs and runs[-1].path == source.path and runs[-1].line <= source.line <= runs[-1].end_line + 1:
            runs[-1] = replace(runs[-1], end_line=max(runs[-1].end_line, source.end_line))
        else:
            runs.append(source)
    pointers = list(dict.fromkeys(_place(source, unit, lang, folder) for source in runs))
    if evidence and evidence[0].headings:
        pointers.append(f"“{evidence[0].headings[-1]}”")
    return pointers


def _place(source: Sentence, unit: str, lang: str | None, folder: Path | None) -> str:
    if folder is None or source.path is None:
        return place(source.line, source.end_line, unit, lang)
    name = source.path.relative_to(folder) if source.path.is_relative_to(folder) else source.path
    return f"{name}, {place(source.line, source.end_line, unit_of(name), lang)}"


def unit_of(path: Path | None) -> str:
    """What a file's line numbers count."""
    return _UNIT_BY_SUFFIX.get(path.suffix.lower(), "line") if path else "line"


def _shortened(text: str) -> str:
    """Between words. A formula is kept whole, unless it is far too long and other text comes before it."""
    if len(text) <= _LONGEST_EVIDENCE:
        return text
    end = text.rfind(" ", 1, _LONGEST_EVIDENCE + 1)
    if end < 0:
        end = _LONGEST_EVIDENCE
    for start, stop in formula_spans(text):
        if start < end < stop:
            end = start if start and stop > 2 * _LONGEST_EVIDENCE else stop
    return f"{text[:end].rstrip()} {CUT_MARK}" if end < len(text) else text
