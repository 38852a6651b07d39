"""Finding a claim in the note word for word."""

import unicodedata
from itertools import pairwise

from cuaderno.notebook.checking.denials import is_disowned
from cuaderno.notes import Note
from cuaderno.text.sentences import split_sentences

_STRAIGHT_QUOTES = str.maketrans("“”«»‘’", '""""\'\'')


class QuotationFinder:
    def __init__(self, note: Note) -> None:
        self._note = note
        self._position_by_wording: dict[str, int] = {}
        for position, sentence in enumerate(note):
            self._position_by_wording.setdefault(_wording(sentence.text), position)

    def find(self, claim: str) -> list[int]:
        """The positions of the whole sentence, or the whole sentences in a row, that the claim repeats.

        Empty if it repeats none, or if the note states it only to deny it.
        """
        wordings = [_wording(claim)]
        if wordings[0] not in self._position_by_wording:
            wordings = [_wording(sentence) for sentence in split_sentences(claim, self._note.language)]
        if not wordings or any(wording not in self._position_by_wording for wording in wordings):
            return []

        positions = [self._position_by_wording[wording] for wording in wordings]
        in_a_row = all(following == position + 1 for position, following in pairwise(positions))
        if not in_a_row or is_disowned(self._note.sentences, positions[-1]):
            return []
        return positions


def normalized(text: str) -> str:
    """With composed accents and single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _wording(sentence: str) -> str:
    """A sentence without what does not change its words: spacing, quote style, emphasis, capital and full stop."""
    text = normalized(sentence).translate(_STRAIGHT_QUOTES)
    if "$" not in text:  # in a formula, these marks are not emphasis
        text = text.replace("**", "").replace("`", "")
    return (text[:1].lower() + text[1:]).rstrip(". ")
