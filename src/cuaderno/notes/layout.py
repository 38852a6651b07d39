"""Sentences put back into their paragraphs and lists, to be shown as the note had them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from cuaderno.notes.structure import Code, Sentence
from cuaderno.text.cuts import CUT_MARK
from cuaderno.text.formulas import formula_spans

_LONGEST_SYMBOL = 32  # characters

_PLAIN_LINE = re.compile(r"^(?P<indent> *)(?:(?P<marker>-|\d+\.) )?(?P<words>.+)$", re.MULTILINE)


class Block(NamedTuple):
    """A paragraph, an item of a list, a table's row or a block of code."""

    text: str
    depth: int = 0  # how many lists it is inside
    marker: str = ""  # "-" or "3." if it opens an item
    code_language: str | None = None  # None unless it is code
    is_cut: bool = False  # its item or its list goes on in the note, and is shown with a mark that says so

    @property
    def marked_text(self) -> str:
        return f"{self.text} {CUT_MARK}" if self.is_cut else self.text


def blocks_of(pieces: Iterable[Sentence | Code]) -> list[Block]:
    """Of sentences that follow one another in the note, and any code among them."""
    blocks: list[Block] = []
    for piece in pieces:
        if isinstance(piece, Code):
            blocks.append(Block(piece.text, code_language=piece.language))
        elif piece.opens_paragraph or not blocks or blocks[-1].code_language is not None:
            blocks.append(Block(piece.text, piece.depth, piece.marker))
        else:
            blocks[-1] = blocks[-1]._replace(text=f"{blocks[-1].text} {piece.text}")
    return outdented(blocks)


def outdented(blocks: list[Block]) -> list[Block]:
    """Blocks taken from deep inside a list start at the margin."""
    outer_lists = min((block.depth - bool(block.marker) for block in blocks), default=0)
    if outer_lists <= 0:
        return blocks
    return [block._replace(depth=block.depth - outer_lists) for block in blocks]


def margin_of(block: Block, step: str = "  ") -> str:
    """What stands before the block's text: its indent, and its marker if it has one."""
    if block.marker:
        return f"{step * (block.depth - 1)}{block.marker} "
    return step * block.depth


def around_displayed_formulas(text: str) -> list[str]:
    """The text in parts, of which each `$$formula$$` is one, with any punctuation that follows it."""
    parts = []
    position = 0
    for start, end in displayed_formulas(text):
        end += text.startswith((".", ",", ";"), end)
        stands_apart = not text[start - 1 : start].strip() and not text[end : end + 1].strip()
        if stands_apart:  # or a space would be added to the note's words
            parts += [text[position:start], text[start:end]]
            position = end
    return [part.strip() for part in [*parts, text[position:]] if part.strip()] or [text]


def displayed_formulas(text: str) -> list[tuple[int, int]]:
    """Their spans. Some people write every symbol between `$$`, so a short one inside a sentence does not count."""
    if "$$" not in text:
        return []
    return [
        (start, end)
        for start, end in formula_spans(text)
        if text.startswith("$$", start)
        and (end == len(text) or end - start > _LONGEST_SYMBOL or "=" in text[start:end])
    ]


def fenced(code: str, language: str = "") -> str:
    """As a block of Markdown that nothing in the code can close."""
    fence = "`" * max(3, longest_run_of_backticks(code) + 1)
    return f"{fence}{language}\n{code}\n{fence}"


def longest_run_of_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def plain_text(blocks: Iterable[Block]) -> str:
    return "\n".join(margin_of(block) + block.text for block in blocks)


def blocks_from(text: str) -> list[Block]:
    """The reverse of `plain_text`, for text with no code."""
    blocks = []
    for indent, marker, words in _PLAIN_LINE.findall(text):
        blocks.append(Block(words, len(indent) // 2 + bool(marker), marker))
    return blocks
