"""Sentences put back into their paragraphs and lists, to be shown as the note had them."""

from collections.abc import Iterable
from typing import NamedTuple

from cuaderno.notes.structure import Code, Sentence


class Block(NamedTuple):
    """A paragraph, an item of a list, a table's row or a block of code."""

    text: str
    depth: int = 0  # how many lists it is inside
    marker: str = ""  # "-" or "3." if it opens an item
    code_language: str | None = None  # None unless it is code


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


def plain_text(blocks: Iterable[Block]) -> str:
    return "\n".join(margin_of(block) + block.text for block in blocks)
