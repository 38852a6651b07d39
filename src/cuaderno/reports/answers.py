"""A question and its answers as an outline."""

import math
import textwrap
from collections.abc import Iterator

from cuaderno.language import say
from cuaderno.notebook.ask import Answer, Answers
from cuaderno.notebook.checking import CheckedSentence
from cuaderno.reports.checks import verdict_in_words
from cuaderno.reports.lines import Line, place, remarks, unread_pages
from cuaderno.reports.quotes import quote_lines, source_line
from cuaderno.writers.base import explained

_OPENING = 50  # characters of a sentence, to say which one a verdict is about


def answers_lines(result: Answers, lang: str | None) -> Iterator[Line]:
    yield Line("heading", result.question)
    if result.found is False:
        yield Line("remark", say("search.not_found", lang))
        if result.unknown_words and not result.is_foreign:
            yield Line("remark", say("search.unknown_words", lang, words=", ".join(result.unknown_words)))
    if any(answer.passed for answer in result.answers) and result.found:
        yield from _written(result, "search.written_by", lang)
        yield from _quoted(result, "search.own_words", lang)
    else:  # what did not pass its check is not read first
        yield from _quoted(result, None if result.found else "search.nearest", lang)
        yield from _written(result, "search.written_unproven" if result.found else "search.written_anyway", lang)
    yield from remarks(_answers_remarks(result, lang))


def _written(result: Answers, label: str, lang: str | None) -> Iterator[Line]:
    answers = _worth_showing(result)
    if answers and result.found is not None:
        yield Line("remark", say(label, lang, model=result.model))
    for answer in sorted(answers, key=_largest_group_first):
        yield Line("item", answer_text(answer, lang))
        yield from _answer_details(answer, result, lang)


def _quoted(result: Answers, label: str | None, lang: str | None) -> Iterator[Line]:
    """With no label, the first quotation is the answer."""
    if label and result.quotes:
        yield Line("remark", say(label, lang))
    for rank, quote in enumerate(result.quotes):
        if rank == 1 and not label:
            yield Line("remark", say("search.also", lang))
        is_only_named = rank > 0 and result.found is False  # pages of what is no answer would bury that it is none
        yield from [source_line(quote, lang)] if is_only_named else quote_lines(quote, lang)


def _worth_showing(result: Answers) -> list[Answer]:
    """If every answer declines, the first line has said so."""
    return [] if all(answer.declined for answer in result.answers) else result.answers


def answer_text(answer: Answer, lang: str | None) -> str:
    """The answer, or why there is none."""
    if answer.declined:
        return say("search.declined", lang)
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
        verdict = verdict_in_words(sentence, lang)
        if len(answer.sentences) > 1:
            verdict = f"“{textwrap.shorten(sentence.text, _OPENING, placeholder='…')}”: {verdict}"
        yield Line("detail", ", ".join([verdict, *_citations(sentence, result, lang)]))


def _citations(sentence: CheckedSentence, result: Answers, lang: str | None) -> Iterator[str]:
    """Where its evidence is, in each of the passages that are shown."""
    for quote in result.quotes:
        inside = [source for source in sentence.evidence if quote.holds(source)]
        if inside:
            first, last = min(source.line for source in inside), max(source.end_line for source in inside)
            yield f"{quote.link or quote.title} {place(first, last, quote.unit, lang)}".strip()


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
    yield from unread_pages(result.unread_pages, lang)
    if result.found is None or len(_worth_showing(result)) > 1:
        yield from _agreement(result, lang)
    if result.excerpt and _worth_showing(result):
        yield say("search.excerpt", lang)
    if result.method is None:
        return
    how = [say(f"search.by_{result.method}", lang), say("search.confidence", lang, confidence=result.confidence)]
    if not result.found and result.quotes:  # again, since long passages may have scrolled it away
        how.insert(0, say("search.no_answer", lang))
    if result.judge:
        how.append(say("search.judged_by", lang, judge=result.judge))
    yield " ".join(how)
    if result.method == "words" and result.is_foreign:
        yield say("search.other_language", lang)
    elif result.method == "words" and not result.found:
        yield say("search.try_meaning", lang)


def _agreement(result: Answers, lang: str | None) -> Iterator[str]:
    bits = result.semantic_entropy
    if bits is None:
        yield say("notebook.one_answer", lang)
    else:
        sizes = " + ".join(map(str, result.groups))
        yield say("notebook.semantic_entropy", lang, sizes=sizes, bits=bits, ceiling=result.max_entropy)
        yield say(f"notebook.by_{result.grouped_by}", lang)
    yield say("notebook.not_truth", lang)
