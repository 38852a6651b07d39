"""The notebook's results as an outline, which is then written as terminal text or as Markdown."""

from cuaderno.notebook.ask import Answers
from cuaderno.notebook.checking import CheckReport
from cuaderno.notebook.summarize import Summary
from cuaderno.notebook.summarize.sheet import StudySheet
from cuaderno.notebook.titles import Titles
from cuaderno.reports.answers import answers_lines
from cuaderno.reports.checks import check_lines
from cuaderno.reports.lines import Line
from cuaderno.reports.sheets import sheet_lines
from cuaderno.reports.summaries import summary_lines
from cuaderno.reports.titles import titles_lines

Result = Summary | StudySheet | CheckReport | Titles | Answers


def outline(result: Result, lang: str | None = None) -> list[Line]:
    """In `lang`; else in the language of the note or question; else in the locale's."""
    lang = lang or result.language
    if isinstance(result, Summary):
        lines = summary_lines(result, lang)
    elif isinstance(result, StudySheet):
        lines = sheet_lines(result, lang)
    elif isinstance(result, CheckReport):
        lines = check_lines(result, lang)
    elif isinstance(result, Titles):
        lines = titles_lines(result, lang)
    else:
        lines = answers_lines(result, lang)
    return list(lines)
