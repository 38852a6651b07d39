"""A question and its answers as an outline."""

import math
from collections.abc import Iterator

from cuaderno.language import say
from cuaderno.notebook.ask import Answer, Answers
from cuaderno.notebook.writers.base import explained
from cuaderno.reports.checks import verdict_details
from cuaderno.reports.lines import Line, remarks, unread_pages


def answers_lines(result: Answers, lang: str | None) -> Iterator[Line]:
    yield Line("heading", result.question)
    for answer in sorted(result.answers, key=_largest_group_first):
        yield Line("item", answer_text(answer, lang))
        yield from _answer_details(answer, result, lang)
    yield from remarks(_answers_remarks(result, lang))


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
        yield from verdict_details(sentence, result.unit, lang, quote_evidence=not sentence.passed)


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
