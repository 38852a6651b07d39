"""What the model reads of a note before it answers."""

from cuaderno.notebook.checking.evidence import NoteIndex
from cuaderno.notes import Sentence
from cuaderno.text.terms import terms_of


def passages_for(question: str, index: NoteIndex, max_characters: int) -> list[Sentence]:
    """The whole note if it fits; else the sentences that share most with the question, and their neighbours."""
    sentences = index.note.sentences
    if sum(len(sentence.text) for sentence in sentences) <= max_characters:
        return list(sentences)

    chosen: set[int] = set()
    characters_left = max_characters
    for match in index.rank(terms_of(question, index.note.language)):
        for position in (match, match + 1, match - 1):
            if position in chosen or not 0 <= position < len(sentences):
                continue
            length = len(sentences[position].text)
            if length <= characters_left:
                chosen.add(position)
                characters_left -= length
    return [sentences[position] for position in sorted(chosen)]
