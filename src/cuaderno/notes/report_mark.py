"""How a report of ours is told from a person's note, and our words in it from theirs.

A report is made of items (the summary's sentences) and labels (headings, verdicts and remarks). Its last line is a
comment with a short fingerprint of each label, and a seal: the SHA-256 of everything before it. The seal shows that
nobody has edited the report. If somebody has, the fingerprints still show which lines are only labels.

Version 0.1.0 wrote neither, so its reports are recognised by their wording, at the end of this file.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from string import Formatter

from cuaderno.language import catalogue
from cuaderno.text.cuts import CUT_MARK

_OPENING = "<!-- Written by Cuaderno Vivo. Edit it and it is yours: it will be read as a note, and never replaced. -->"
_CLOSING = re.compile(r"<!-- Cuaderno Vivo's labels:(?P<fingerprints>[0-9a-f ]*); seal: [0-9a-f]{64} -->")
_FINGERPRINT_LENGTH = 10
_HEADING = re.compile("#{1,6} ")

# Ends an item that goes on in the note. The same signs in a note's own text are written with backslashes.
OUR_CUT_MARK = f" {CUT_MARK}"


def sealed_report(lines: Iterable[str], labels: Iterable[str]) -> str:
    """The whole text of a report with these lines. `labels` are those of them that claim nothing."""
    fingerprints = " ".join(dict.fromkeys(map(_fingerprint, labels)))
    unsealed = "\n".join([_OPENING, *lines, "", f"<!-- Cuaderno Vivo's labels: {fingerprints}"])
    return f"{unsealed}; seal: {_digest(unsealed)} -->\n"


def is_unedited_report(text: str) -> bool:
    """Whether the text is a sealed report and nothing else. Saving it again in an editor does not count as an edit."""
    if _OPENING not in text:
        return False
    unsealed, _, seal = "\n".join(_lines_of(text)).rpartition("; seal: ")
    return seal == f"{_digest(unsealed)} -->"


def is_report(text: str) -> bool:
    """Whether a file's whole text holds nothing of a person's, so that it is not a note."""
    return is_unedited_report(text) or _has_only_the_lines_of_an_old_report(text)


def holds_a_report(text: str) -> bool:
    """Whether there is a report anywhere in the text, edited or not."""
    if "<" not in text:  # the quickest thing to look for
        return False
    return REPORT_MARK in text or _OPENING in text or bool(_CLOSING.search(text))


def without_labels(text: str) -> list[str]:
    """The text's lines, with the labels of any report in it left blank. Items, and all that a person wrote, remain."""
    return _without_labels(_lines_of(_without_comments(text)), _fingerprints_in(text), REPORT_MARK in text)


def without_boilerplate(text: str) -> str:
    """A note, with the labels of any report in it left blank. Its headings stay, to part it from the rest."""
    if not holds_a_report(text):
        return text
    lines = _without_comments(text).split("\n")
    fingerprints = _fingerprints_in(text)
    old_start = text.partition(REPORT_MARK)[0].count("\n") if REPORT_MARK in text else len(lines)
    kept = _without_labels(lines[:old_start], fingerprints, has_old_report=False)
    kept += _without_labels(lines[old_start:], fingerprints, has_old_report=True)
    return "\n".join(line if _HEADING.match(line) else rest for line, rest in zip(lines, kept, strict=True))


def _fingerprints_in(text: str) -> set[str]:
    return {word for closing in _CLOSING.finditer(text) for word in closing["fingerprints"].split()}


def _without_comments(text: str) -> str:
    return _CLOSING.sub("", text).replace(_OPENING, "").replace(REPORT_MARK, "")


def _without_labels(lines: list[str], fingerprints: set[str], has_old_report: bool) -> list[str]:
    kept = []
    for line in lines:
        if _fingerprint(line) in fingerprints:
            kept.append("##" if _HEADING.match(line) else "")  # what a heading parted stays apart
        elif has_old_report:
            kept.append(_without_old_label(line))
        else:
            kept.append(line.removesuffix(OUR_CUT_MARK))
    return kept


def _lines_of(text: str) -> list[str]:
    """Without what an editor changes unasked: a byte-order mark, the kind of line break, and those at the end."""
    return text.removeprefix("\ufeff").rstrip("\r\n").splitlines()


def _digest(text: str) -> str:
    return hashlib.sha256(unicodedata.normalize("NFC", text).encode(errors="surrogatepass")).hexdigest()


def _fingerprint(line: str) -> str:
    return _digest(line.strip())[:_FINGERPRINT_LENGTH]


# The reports of version 0.1.0

REPORT_MARK = "<!-- Written by Cuaderno Vivo. This is a report, not a note. -->"  # their first line

_FILE_NAME_HEADING = re.compile(r"## .+\.(?:md|markdown|txt|docx|pdf)", re.IGNORECASE)
_SECTION_NAME = re.compile(r"(?<=\d), “[^”]*”$")  # after a verdict and its line number
# The start of a detail that goes on to quote the note, or a sentence of the model's.
_QUOTING_DETAIL = re.compile(
    r"    - (?:(?:line|paragraph|page|línea|párrafo|página) [\d–]+"
    r"|(?:in place of the model's|en lugar de la del modelo) \([^)]+\)): "
)
_WORDED_PLACEHOLDERS = {"model", "reasons", "reason", "effort", "agreement"}  # every other holds figures
# The order of a report's lines, as letters: heading, item, detail and remark.
_CHECKED_ITEMS = r"(?:id+)+r*"
_OLD_LAYOUT = re.compile(rf"h?{_CHECKED_ITEMS}(?:h{_CHECKED_ITEMS})*|hi+r*")  # the second is a list of titles


def _has_only_the_lines_of_an_old_report(text: str) -> bool:
    if not text.removeprefix("\ufeff").startswith(REPORT_MARK):
        return False
    first, *rest = _lines_of(text)
    layout = "".join(_old_role(line) for line in rest if line.strip())
    return first == REPORT_MARK and bool(_OLD_LAYOUT.fullmatch(layout))


def _old_role(line: str) -> str:
    """The line's letter in `_OLD_LAYOUT`, or "?" for a line that version 0.1.0 would not have written."""
    if line.startswith("## "):
        return "h"
    if line.startswith("1. "):
        return "i"
    if _QUOTING_DETAIL.match(line):
        return "d"
    if _is_made_of_labels(line):
        return "d" if line.startswith("    - ") else "r"
    return "?"


def _without_old_label(line: str) -> str:
    if _FILE_NAME_HEADING.fullmatch(line):
        return ""
    if not line.startswith("1. ") and _is_made_of_labels(line):
        return ""
    quoting = _QUOTING_DETAIL.match(line)
    if quoting:  # there is no telling whether the rest is still the quotation, so it stays
        return "- " + line[quoting.end() :]
    return line


def _is_made_of_labels(line: str) -> bool:
    """Whether only figures and punctuation are left once our labels are taken out."""
    unescaped = line.replace("\\", "")
    rest, labels_found = _any_label().subn("", _SECTION_NAME.sub("", unescaped))
    return labels_found > 0 and not any(character.isalpha() for character in rest)


@cache
def _any_label() -> re.Pattern[str]:
    templates: list[str] = []
    for key, translations in catalogue().items():
        if key.startswith("notebook."):
            templates += translations.values()
    templates.sort(key=len, reverse=True)  # or a short label would match inside a longer one, and leave the rest
    return re.compile("|".join(map(_pattern_of, templates)))


def _pattern_of(template: str) -> str:
    within_one_sentence = r"(?:(?!\. ).){1,300}?"
    figures = r"[\d.,+? ]+"
    pattern = ""
    for literal, placeholder, _, _ in Formatter().parse(template):
        pattern += re.escape(literal)
        if placeholder:
            pattern += within_one_sentence if placeholder in _WORDED_PLACEHOLDERS else figures
    return pattern
