"""Setting the evidence out as a judge reads it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from cuaderno.notebook.checking.evidence import Candidate, Claim, keys_in
from cuaderno.text.terms import Term

_CLOSED = (".", ":", ";", "?", "!", "…")
_POINTS_BACK = re.compile(
    r"(?:(?:además|por (?:lo )?tanto|así|luego|also|so|thus),? )?"
    r"(?:est[aeo]s?|es[aeo]s?|ell[ao]s?|él|sus?|dich[ao]s?|donde|siendo|it|its|they|their|he|she|his|her|this|these)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Premise:
    """Sentences of the note, the closest to the claim first."""

    sentences: Sequence[Candidate]
    claim: Claim
    is_one_place: bool  # one sentence with what it leans on, or one short list, and not pieces from here and there

    @cached_property
    def text(self) -> str:
        """In the note's order, each after its lead-in, and after its titles if the claim may lean on them."""
        pieces: list[str] = []
        missing = set(self.claim.keys).difference(*(sentence.own_keys for sentence in self.sentences))
        for sentence in sorted(self.sentences, key=lambda sentence: sentence.position):
            for title, keys in sentence.titles.items():
                if self.claim.is_foreign or not missing.isdisjoint(keys):
                    pieces.append(title)
                    missing -= keys
            pieces += [*sentence.lead_ins, sentence.text]
        return " ".join(piece if piece.endswith(_CLOSED) else f"{piece}." for piece in dict.fromkeys(pieces))

    @property
    def keys(self) -> set[str]:
        return keys_in(self.sentences)

    @property
    def terms(self) -> list[list[Term]]:
        return [sentence.terms for sentence in self.sentences]


def points_back(sentence: str) -> bool:
    """Whether it opens with a word such as "Esto", and so leans on the sentence before."""
    return bool(_POINTS_BACK.match(sentence))


def filled(chosen: Sequence[Candidate], spare: Sequence[Candidate], max_words: int) -> list[Candidate]:
    """The chosen sentences, with as many of the spare ones as fit."""
    sentences = {candidate.position: candidate for candidate in chosen}
    words_left = max_words - sum(len(candidate.text.split()) for candidate in chosen)
    for candidate in spare:
        words = len(candidate.text.split())
        if candidate.position not in sentences and words <= words_left:
            sentences[candidate.position] = candidate
            words_left -= words
    return list(sentences.values())
