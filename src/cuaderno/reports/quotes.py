"""Passages of the notes, each with its place, as an outline."""

from collections.abc import Iterator, Sequence

from cuaderno.language import say
from cuaderno.notebook.checking.denials import is_disowned
from cuaderno.reports.lines import Line, place
from cuaderno.search import Method, Quote


def search_lines(query: str, quotes: Sequence[Quote], method: Method, lang: str | None) -> Iterator[Line]:
    yield Line("heading", query)
    for quote in quotes:
        yield from quote_lines(quote, lang)
    if not quotes:
        yield Line("remark", say("search.no_match", lang))
    yield Line("remark", say(f"search.by_{method}", lang))


def quote_lines(quote: Quote, lang: str | None) -> Iterator[Line]:
    yield Line("excerpt", blocks=quote.blocks)
    where = place(quote.line, quote.end_line, quote.unit, lang)
    if quote.path:
        where = f"{quote.path}, {where}"
    if quote.headings and "#" not in quote.link:
        where += f", “{quote.headings[-1]}”"
    yield Line("source", where, link=quote.link, address=quote.address)

    # Out of its note, a myth or a task would read as a fact.
    sentences = quote.sentences
    if any(is_disowned(sentences, position) for position in range(len(sentences))):
        yield Line("source", say("search.disowned", lang))
    if any(sentence.is_task for sentence in sentences):
        yield Line("source", say("search.has_tasks", lang))
