"""Finding the sentences of a note that bear on a claim, in a time that hardly depends on the note's length."""

import math
from collections import defaultdict
from functools import cache
from itertools import pairwise

import numpy as np

from cuaderno.notebook.checking.denials import lead_in
from cuaderno.notes import Note, Sentence
from cuaderno.notes.structure import title_of
from cuaderno.text.terms import Term, keys_of, terms_of

_SHORTLIST = 30
_EXCERPT_WORDS = 60
_PASSAGE_WORDS = 120  # the entailment model judges worse with more


class NoteIndex:
    def __init__(self, note: Note) -> None:
        self.note = note
        self.terms = cache(lambda index: terms_of(note.sentences[index].text, note.language))
        self._heading_keys = cache(lambda headings: frozenset(keys_of(" ".join(headings), note.language)))
        self.pairs: set[tuple[str, str]] = set()
        places = defaultdict(list)
        for index, sentence in enumerate(note):
            keys = keys_of(sentence.text, note.language)
            self.pairs.update(pairwise(keys))
            for key in set(keys) | self._heading_keys(_titles(sentence)):
                places[key].append(index)
        self._places = dict(places)

    def __contains__(self, key: object) -> bool:
        return key in self._places

    def rarity(self, key: str) -> float:
        return math.log(1 + len(self.note) / len(self._places.get(key, "?")))

    def keys(self, index: int) -> set[str]:
        """A sentence's terms, and those of the headings that it stands under."""
        return {term.key for term in self.terms(index)} | self._heading_keys(_titles(self.note.sentences[index]))

    def ranked(self, claim: list[Term]) -> list[int]:
        """The sentences that share most with the claim, best first. Rare words and whole phrases count more."""
        keys = [term.key for term in claim]
        scores = np.zeros(len(self.note))
        for key in dict.fromkeys(keys):
            scores[self._places.get(key, [])] += self.rarity(key)
        phrases = set(pairwise(keys))

        def closeness(index: int) -> float:
            own = [term.key for term in self.terms(index)]
            return float(scores[index] + len(phrases.intersection(pairwise(own))) - 0.01 * len(own))

        shortlist = np.argsort(-scores, kind="stable")[:_SHORTLIST].tolist()
        return sorted(shortlist, key=closeness, reverse=True)

    def cover(self, claim: list[Term], ranked: list[int], most: int = 3) -> list[int]:
        """The best sentence, then whichever adds most of what the claim says and is still missing."""
        chosen = ranked[:1]
        missing = {term.key for term in claim} - self.keys(chosen[0])
        while len(chosen) < most:
            gains = [math.fsum(map(self.rarity, missing & self.keys(index))) for index in ranked]
            if not max(gains):
                break
            chosen.append(ranked[gains.index(max(gains))])
            missing -= self.keys(chosen[-1])
        return chosen

    def passage(self, cover: list[int], ranked: list[int]) -> list[int]:
        """The cover, with what fits of the next best sentences and of the best one's neighbours."""
        chosen = list(cover)
        room = _PASSAGE_WORDS - len(self.text(chosen, []).split())
        for index in [*ranked[:3], cover[0] - 1, cover[0] + 1, *ranked]:
            if index not in chosen and 0 <= index < len(self.note):
                words = len(self.note.sentences[index].text.split())
                if words <= room:
                    chosen.append(index)
                    room -= words
        return chosen

    def text(self, indexes: list[int], claim: list[Term], titled: bool = False) -> str:
        """Those sentences in the note's order. Notes often name their subject only in a title."""
        first = self.note.sentences[indexes[0]]
        titles = [f"{title}." for title in _titles(first)[:1] + _titles(first)[-1:]] if titled else []
        parts = (
            part
            for index in sorted(indexes)
            for part in (lead_in(self.note.sentences, index), self._excerpt(index, claim))
        )
        return " ".join(dict.fromkeys([*titles, *filter(None, parts)]))

    def _excerpt(self, index: int, claim: list[Term]) -> str:
        """Of a very long sentence, the stretch that shares most with the claim. It bounds the model's time."""
        words = self.note.sentences[index].text.split(" ")
        if len(words) <= _EXCERPT_WORDS:
            return " ".join(words)
        wanted = {term.key for term in claim}
        hits = np.array([not wanted.isdisjoint(keys_of(word, self.note.language)) for word in words])
        shared = np.convolve(hits, np.ones(_EXCERPT_WORDS), "valid")
        best = np.flatnonzero(shared == shared.max())
        start = best[len(best) // 2] if len(best) < _EXCERPT_WORDS else best[0]
        return " ".join(words[start : start + _EXCERPT_WORDS])


def _titles(sentence: Sentence) -> tuple[str, ...]:
    return (title_of(sentence.path), *sentence.headings) if sentence.path else sentence.headings
