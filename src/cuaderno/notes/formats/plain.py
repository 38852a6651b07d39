"""Plain text, and the rule that tells a wrapped line from a new thought."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from cuaderno.notes.structure import Passage
from cuaderno.text.words import FUNCTION_WORDS

_BULLET = re.compile(r"\s*(?:[-*+•◦▪–·]|\d{1,2}[.)])\s+")
# List marks that Markdown does not know. A dash before a capital opens a line of dialogue instead.
_LOOSE_BULLET = re.compile(r"\s*(?:[•◦▪]\s*|-(?=[a-záéíóúñ]{2})|[a-h]\)\s+)")
_LABEL = re.compile(r"\s*[A-ZÁÉÍÓÚ]\w+(?: \w+){0,2}: ")
_UNDERLINE = re.compile(r"\s*([=\-_*~])\1{2,}\s*")
_WIDEST_WRAP = 140


def read_plain(lines: Iterable[tuple[int, str]]) -> list[Passage]:
    passages: list[Passage] = []
    current: Passage | None = None
    for number, line in lines:
        if not line.strip():
            current = None
        elif _UNDERLINE.fullmatch(line):
            if current and len(current.lines) == 1:
                current.heading_level = 1 if "=" in line else 2
            current = None
        elif (bullet := _BULLET.match(line)) and not (current and _runs_on(current)):
            if passages and passages[-1].kind == "prose":
                passages[-1].leads_in = True
            passages.append(current := Passage([(number, line[bullet.end() :])], "item"))
        elif current:
            current.lines.append((number, line))
        else:
            passages.append(current := Passage([(number, line)]))
    return [part for passage in passages for part in unwrap(passage, [len(text) for _, text in passage.lines])]


def _runs_on(passage: Passage) -> bool:
    """Wrapping can put "12." or a dash at the start of a line, in the middle of a sentence."""
    last = passage.lines[-1][1].rstrip()
    return passage.kind == "prose" and len(last) > 50 and last.rsplit(" ", 1)[-1] in ("el", "la", "the", "is", "es")


def unwrap(passage: Passage, widths: list[int]) -> Iterator[Passage]:
    """Parts a passage where a line ends a thought with no full stop. `widths` are its lines' lengths as saved."""
    lines, widest = passage.lines, max(widths)
    marks = [_LOOSE_BULLET.match(text) for _, text in lines]
    listed, labelled = sum(map(bool, marks)) > 1, bool(_LABEL.match(lines[0][1]))
    starts = [0] + [
        index
        for index, ((_, before), (_, after)) in enumerate(pairwise(lines), start=1)
        if (listed and marks[index])
        or (labelled and _LABEL.match(after) and before.rsplit(" ", 1)[-1] not in FUNCTION_WORDS)
        or _starts_anew(before.rstrip(), after.split(None, 2), widths[index - 1], widest)
    ]
    for start, end in pairwise([*starts, len(lines)]):
        part = Passage(lines[start:end], passage.kind, passage.heading_level)
        part.leads_in = passage.leads_in if end == len(lines) else listed and not marks[start]
        if listed and (mark := marks[start]):
            part.kind, part.lines[0] = "item", (lines[start][0], lines[start][1][mark.end() :])
        yield part


def _starts_anew(before: str, after: list[str], width: int, widest: int) -> bool:
    if not before or not after or not after[0].lstrip("¿¡")[:1].isupper():
        return False
    if before[-1] in ".?!,;:(-–—" or before.rsplit(" ", 1)[-1].lower() in FUNCTION_WORDS:
        return False
    had_room = width + 1 + len(after[0]) <= 0.75 * min(widest, _WIDEST_WRAP)
    opener = (
        len(after[0]) > 1 and after[0].lower() in FUNCTION_WORDS and after[-1 if len(after) < 2 else 1][:1].islower()
    )
    return had_room or width > _WIDEST_WRAP or (opener and after[0][1:].islower() and before[-1] not in "\"'”’»)")
