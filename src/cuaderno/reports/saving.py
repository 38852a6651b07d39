"""Saving a report to a Markdown file."""

import os
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from cuaderno.errors import InputError
from cuaderno.notes import decode
from cuaderno.notes.report_mark import is_unedited_report
from cuaderno.outputs.files import OutputKind
from cuaderno.reports.lines import Line
from cuaderno.reports.markdown import as_markdown


def _holds_unedited_report(content: bytes) -> bool:
    try:
        return is_unedited_report(decode(content))
    except InputError:  # it is not text
        return False


_REPORT = OutputKind("report", _holds_unedited_report)


def check_target(path: Path) -> None:
    """Refuses a path that `save_report` would refuse."""
    if path.suffix.lower() in (".pdf", ".docx"):
        raise InputError(f"{path}: the report is Markdown, so end its name in .md")
    _REPORT.check_target(path)


def save_report(path: Path, lines: Sequence[Line]) -> None:
    """The only file that it replaces is a report that it wrote and that nobody has edited."""
    _REPORT.write(path, as_markdown(lines).encode())


def save_partial_report(path: Path, lines: Sequence[Line], warning: str) -> Path:
    """Saves the report under its `warning`, and replaces nothing: if `path` is taken, it goes beside it. Says where."""
    content = as_markdown([Line("remark", warning), *lines]).encode()
    candidates = _path_and_alternatives(path)
    chosen = next(candidate for candidate in candidates if _is_free_or_holds(candidate, content))
    _REPORT.write(chosen, content)
    return chosen


def _path_and_alternatives(path: Path) -> Iterator[Path]:
    yield path
    yield path.with_stem(f"{path.stem}.partial")
    for number in count(2):
        yield path.with_stem(f"{path.stem}.partial-{number}")


def _is_free_or_holds(path: Path, content: bytes) -> bool:
    """A run that fails in the same way every day should not leave a new copy every day."""
    if not os.path.lexists(path):
        return True
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
