"""What a note has without stating it, and so is never quoted.

`is_disowned` finds most of it. A check cannot afford to doubt a true sentence, and a summary can, so this also
leaves out what only looks like a myth.
"""

import re
from itertools import pairwise

from cuaderno.notebook.summarize.pieces import Piece
from cuaderno.notes import Note
from cuaderno.notes.denials import is_an_option, is_disowned

_TAKES_IT_BACK = re.compile(r"(?:pero |sin embargo, |but )?(?:en realidad|lo cierto es|in reality|actually),? ")
_LONGEST_LABEL = 3  # words


def drop_rejected(note: Note, pieces: list[Piece]) -> None:
    sentences = [piece for piece in pieces if not piece.is_code]
    for position, piece in enumerate(sentences):
        piece.is_usable = not (piece.sentence.is_task or is_disowned(note.sentences, position))
    for position, (piece, following) in enumerate(pairwise(sentences)):
        if not following.sentence.opens_paragraph and _TAKES_IT_BACK.match(following.prose):
            piece.is_usable = False
        if is_an_option(note.sentences, position + 1):  # nor its question, nor the rest of the option
            piece.is_usable = False
            _drop_paragraph(pieces, start=following.position)
        elif _labels_a_myth(piece, following):
            _drop_paragraph(pieces, start=following.position)


def _labels_a_myth(piece: Piece, following: Piece) -> bool:
    """Such as a callout's title. All of the paragraph under it is the myth, not only its first sentence."""
    is_label = piece.sentence.kind == "fragment" and len(piece.words) <= _LONGEST_LABEL
    return is_label and not following.is_usable and not following.sentence.marker


def _drop_paragraph(pieces: list[Piece], start: int) -> None:
    for position in range(start + 1, len(pieces)):
        piece = pieces[position]
        if piece.sentence.opens_paragraph or _TAKES_IT_BACK.match(piece.prose):
            return
        piece.is_usable = False
