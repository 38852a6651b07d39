"""Titles as an outline."""

from collections.abc import Iterator

from cuaderno.language import say
from cuaderno.notebook.titles import Titles
from cuaderno.reports.lines import Line, remarks, unread_pages


def titles_lines(result: Titles, lang: str | None) -> Iterator[Line]:
    has_model = result.kind == "titles"
    yield Line("heading", say("notebook.titles" if has_model else "summaries.own_titles", lang))
    for title in result:
        yield Line("item", title.text)
    yield from remarks(unread_pages(result.unread_pages, lang))
    if len(result) < result.wanted:
        yield Line(
            "remark",
            say(
                "notebook.too_few" if has_model else "summaries.few_titles",
                lang,
                found=len(result),
                wanted=result.wanted,
            ),
        )
    if result.variety is not None:
        yield Line("remark", say("notebook.variety", lang, variety=result.variety))
