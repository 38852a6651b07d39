"""The notebook's results as terminal text."""

import shutil
import sys
import textwrap
from collections.abc import Sequence

from cuaderno.language import say
from cuaderno.language.display import safe
from cuaderno.language.tables import Table
from cuaderno.notebook.ask import Answers
from cuaderno.reports.outline import Line, Result, Role, answer_text, outline

_WIDEST = 110  # longer lines are hard to read, however wide the terminal
_DETAIL_INDENT = " " * 6
_MOST_ANSWERS_SIDE_BY_SIDE = 5


def terminal_layout(result: Result, lang: str | None) -> tuple[Table | None, list[Line]]:
    """The result's outline; and, for a few answers at different efforts, a table to show above it."""
    lines = outline(result, lang)
    if not (isinstance(result, Answers) and _compares_efforts(result)):
        return None, lines
    has_verdicts = any(answer.sentences for answer in result.answers)
    if not has_verdicts:  # the table says all that the numbered answers would
        lines = [line for line in lines if line.role == "remark"]
    return _efforts_table(result, lang or result.language), lines


def as_text(lines: Sequence[Line], wrap: bool = False) -> str:
    width = sys.maxsize
    if wrap:
        width = min(shutil.get_terminal_size().columns, _WIDEST) - 1
    written: list[str] = []
    item_number = 0
    previous: Role | None = None
    for role, text in lines:
        indent = ""
        if role == "heading":
            item_number = 0
        elif role == "item":
            item_number += 1
            indent = f"{item_number:2}. "
        elif role == "detail":
            indent = _DETAIL_INDENT
        if _blank_line_between(previous, role):
            written.append("")
        written.append(textwrap.fill(safe(text), width, initial_indent=indent, subsequent_indent=" " * len(indent)))
        previous = role
    return "\n".join(written)


def _blank_line_between(previous: Role | None, role: Role) -> bool:
    """A heading stands apart, and so does a run of remarks."""
    if previous is None:
        return False
    if "heading" in (previous, role):
        return True
    return (previous == "remark") != (role == "remark")


def _compares_efforts(result: Answers) -> bool:
    efforts = {answer.effort for answer in result.answers}
    return len(efforts) > 1 and len(result.answers) <= _MOST_ANSWERS_SIDE_BY_SIDE


def _efforts_table(result: Answers, lang: str | None) -> Table:
    """A column for each answer."""
    answers = result.answers
    cells_by_label = {
        "answer": [answer_text(answer, lang) for answer in answers],
        "stop_reason": [answer.stop_reason for answer in answers],
        "tokens_in": [str(answer.input_tokens or "?") for answer in answers],
        "tokens_out": [str(answer.output_tokens or "?") for answer in answers],
        "cost_usd": [f"{answer.cost_usd:.6f}" for answer in answers],
    }
    headings = [say("writers.effort", lang), *(answer.effort or "" for answer in answers)]
    rows = [[say(f"notebook.{label}", lang), *cells] for label, cells in cells_by_label.items()]
    return Table(headings, rows, text_columns=len(headings))
