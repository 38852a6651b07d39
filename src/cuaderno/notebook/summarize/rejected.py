"""What a note has without stating it, and so is never quoted.

`is_disowned` finds most of it. A check cannot afford to doubt a true sentence, and a summary can, so this also
leaves out what only looks like a myth or like an answer to choose from.
"""

import re
from itertools import pairwise

from cuaderno.notebook.checking.denials import is_disowned
from cuaderno.notebook.summarize.pieces import Piece
from cuaderno.notes import Note

_TAKES_IT_BACK = re.compile(r"(?:pero |sin embargo, |but )?(?:en realidad|lo cierto es|in reality|actually),? ")
_OPTION_LETTER = re.compile(r"\(?[a-e]\)")
_LONGEST_LABEL = 3  # words


def drop_rejected(note: Note, pieces: list[Piece]) -> None:
    sentences = [piece for piece in pieces if not piece.is_code]
    for position, piece in enumerate(sentences):
        piece.is_usable = not (piece.sentence.is_task or is_disowned(note.sentences, position))
    for piece, following in pairwise(sentences):
        if not following.sentence.opens_paragraph and _TAKES_IT_BACK.match(following.prose):
            piece.is_usable = False
        if piece.text.endswith("?") and _is_an_option(following):
            piece.is_usable = False
            _drop_options(pieces, start=following.position)
        elif _labels_a_myth(piece, following):
            _drop_paragraph(pieces, start=following.position)


def _is_an_option(piece: Piece) -> bool:
    return bool(_OPTION_LETTER.match(piece.sentence.marker) or _OPTION_LETTER.match(piece.prose))


def _labels_a_myth(piece: Piece, following: Piece) -> bool:
    """Such as a callout's title. All of the paragraph under it is the myth, not only its first sentence."""
    is_label = piece.sentence.kind == "fragment" and len(piece.words) <= _LONGEST_LABEL
    return is_label and not following.is_usable and not following.sentence.marker


def _drop_options(pieces: list[Piece], start: int) -> None:
    for position in range(start, len(pieces)):
        piece = pieces[position]
        if piece.sentence.opens_paragraph and not _is_an_option(piece):
            return
        piece.is_usable = False
        if piece.text.endswith("?"):  # the next question, whose own turn will come
            return


def _drop_paragraph(pieces: list[Piece], start: int) -> None:
    for position in range(start + 1, len(pieces)):
        piece = pieces[position]
        if piece.sentence.opens_paragraph or _TAKES_IT_BACK.match(piece.prose):
            return
        piece.is_usable = False
