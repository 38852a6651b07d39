"""Writing an outline as Markdown, and keeping our reports apart from people's notes."""

import re
from collections.abc import Sequence
from pathlib import Path

from cuaderno.errors import CuadernoError, InputError
from cuaderno.language.display import safe
from cuaderno.notes import Note, note_from_text, read_note
from cuaderno.notes.report_mark import REPORT_MARK
from cuaderno.reports.outline import Line
from cuaderno.text.formulas import FORMULA

_MARKUP = re.compile(rf"(?P<formula>{FORMULA})|[\\`*_\[\]<>#|~&]|%(?=%)|=(?==)|^[-+]|(?<=\d)[.)](?= )")


def as_markdown(lines: Sequence[Line]) -> str:
    forms = {"heading": "\n## {}\n", "item": "1. {}", "detail": "    - {}", "remark": "\n{}"}
    return "\n".join([REPORT_MARK, *(forms[role].format(_escaped(text)) for role, text in lines), ""])


def _escaped(text: str) -> str:
    def escape(match: re.Match[str]) -> str:
        # A formula stays as written, but for a space that stops a viewer from seeing a tag or a link in it.
        return re.sub(r"<(?=[a-zA-Z/!?])|\](?=\()", r"\g<0> ", match[0]) if match["formula"] else "\\" + match[0]

    return _MARKUP.sub(escape, safe(" ".join(text.split())))


def is_report(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return REPORT_MARK.encode() in file.read(2000)


def check_target(path: Path) -> None:
    if path.suffix.lower() in (".pdf", ".docx"):
        raise InputError(f"{path}: the report is Markdown, so end its name in .md")
    if path.exists() and not is_report(path):
        raise InputError(f"{path} exists and is not one of our reports, so it is not written over; choose another name")


def write_report(path: Path, lines: Sequence[Line]) -> None:
    """Whole or not at all."""
    check_target(path)
    draft = path.with_name(f".{path.name}.partial")
    try:
        draft.write_text(as_markdown(lines), encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise CuadernoError(f"{path} cannot be written: {error.strerror}") from error


def read_summary(path: Path) -> Note:
    """A summary from anywhere. Of a report of ours, it is the numbered sentences."""
    if not is_report(path):
        return read_note(path)
    return note_from_text("\n\n".join(re.findall(r"^\d+\. (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)))
