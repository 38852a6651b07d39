"""Finding the sentences of a note that bear on a claim, in a time that hardly depends on the note's length.

A sentence is named by its position in the note, from 0.
"""

import math
from collections.abc import Collection, Container, Iterable
from itertools import pairwise

import numpy as np

from cuaderno.notebook.checking.denials import lead_in
from cuaderno.notes import Note, Sentence
from cuaderno.notes.structure import title_of
from cuaderno.text.terms import Term, idf, keys_of, terms_of

_SHORTLIST_SIZE = 30
_LENGTH_PENALTY = 0.01  # for each term; just enough to prefer the shorter of two equal matches
_RANKED_BEFORE_NEIGHBOURS = 3
_MAX_PASSAGE_WORDS = 120  # the NLI model judges worse with more
_MAX_EXCERPT_WORDS = 60  # of one sentence; it bounds the judge's time


class NoteIndex:
    """An inverted index of a note. A sentence is filed under its own terms and those of its titles."""

    def __init__(self, note: Note) -> None:
        self.note = note
        self.bigrams: set[tuple[str, str]] = set()
        self._positions_by_key: dict[str, list[int]] = {}
        # Filled on demand: the terms of every sentence of a long note would take much memory.
        self._terms_by_position: dict[int, list[Term]] = {}
        self._keys_by_titles: dict[tuple[str, ...], set[str]] = {}
        for position, sentence in enumerate(note):
            keys = keys_of(sentence.text, note.language)
            self.bigrams.update(pairwise(keys))
            for key in set(keys) | self._title_keys(sentence):
                self._positions_by_key.setdefault(key, []).append(position)

    def __contains__(self, key: object) -> bool:
        return key in self._positions_by_key

    def terms_at(self, position: int) -> list[Term]:
        if position not in self._terms_by_position:
            self._terms_by_position[position] = terms_of(self.note.sentences[position].text, self.note.language)
        return self._terms_by_position[position]

    def keys_in(self, positions: Iterable[int]) -> set[str]:
        """The keys of those sentences, and of the titles that they stand under."""
        keys: set[str] = set()
        for position in positions:
            keys.update(term.key for term in self.terms_at(position))
            keys.update(self._title_keys(self.note.sentences[position]))
        return keys

    def rank(self, claim: list[Term]) -> list[int]:
        """The sentences that share most with the claim, best first. Rare words and whole phrases count more."""
        keys = [term.key for term in claim]
        scores = np.zeros(len(self.note))
        for key in dict.fromkeys(keys):
            if key in self:
                scores[self._positions_by_key[key]] += self._idf(key)
        shortlist: list[int] = np.argsort(-scores, kind="stable")[:_SHORTLIST_SIZE].tolist()
        claim_bigrams = set(pairwise(keys))

        def closeness(position: int) -> float:
            sentence_keys = [term.key for term in self.terms_at(position)]
            shared_bigrams = claim_bigrams.intersection(pairwise(sentence_keys))
            return float(scores[position] + len(shared_bigrams) - _LENGTH_PENALTY * len(sentence_keys))

        # Of two that are equally close, a statement goes before a task.
        shortlist.sort(key=lambda position: self.note.sentences[position].is_task)
        return sorted(shortlist, key=closeness, reverse=True)

    def cover(self, claim: list[Term], ranking: list[int], max_sentences: int = 3) -> list[int]:
        """A greedy set cover: the best sentence, then whichever adds most of the claim's terms still missing."""
        chosen = ranking[:1]
        missing = {term.key for term in claim} - self.keys_in(chosen)

        def gain(position: int) -> float:
            return math.fsum(self._idf(key) for key in missing & self.keys_in([position]))

        while len(chosen) < max_sentences:
            best = max(ranking, key=gain)
            if gain(best) == 0:
                break
            chosen.append(best)
            missing -= self.keys_in([best])
        return chosen

    def passage(self, cover: list[int], ranking: list[int]) -> list[int]:
        """The cover, with what fits of the next best sentences and of the best one's neighbours."""
        chosen = list(cover)
        words_left = _MAX_PASSAGE_WORDS - len(self.premise(chosen, claim=[]).split())
        neighbours = [cover[0] - 1, cover[0] + 1]
        for position in [*ranking[:_RANKED_BEFORE_NEIGHBOURS], *neighbours, *ranking]:
            if position in chosen or not 0 <= position < len(self.note):
                continue
            if self.note.sentences[position].is_task:  # the judge would read it as a statement
                continue
            words = len(self.note.sentences[position].text.split())
            if words <= words_left:
                chosen.append(position)
                words_left -= words
        return chosen

    def premise(self, positions: list[int], claim: list[Term], with_titles: bool = False) -> str:
        """Those sentences as the judge reads them: in the note's order, each after its lead-in."""
        pieces = []
        titles = _titles_of(self.note.sentences[positions[0]])
        if with_titles and titles:  # notes often name their subject only in a title
            pieces += [f"{titles[0]}.", f"{titles[-1]}."]
        for position in sorted(positions):
            pieces += [lead_in(self.note.sentences, position), self._excerpt(position, claim)]
        return " ".join(piece for piece in dict.fromkeys(pieces) if piece)

    def _excerpt(self, position: int, claim: list[Term]) -> str:
        """The sentence; or of a very long one, the stretch that shares most with the claim."""
        words = self.note.sentences[position].text.split(" ")
        if len(words) <= _MAX_EXCERPT_WORDS:
            return " ".join(words)
        claim_keys = {term.key for term in claim}
        is_shared = np.array([not claim_keys.isdisjoint(keys_of(word, self.note.language)) for word in words])
        shared_by_start = np.convolve(is_shared, np.ones(_MAX_EXCERPT_WORDS), "valid")
        best_starts = np.flatnonzero(shared_by_start == shared_by_start.max())
        # A few tied stretches hold the same words, and the middle one centres them. Among many, take the first.
        few_ties = len(best_starts) < _MAX_EXCERPT_WORDS
        start = best_starts[len(best_starts) // 2] if few_ties else best_starts[0]
        return " ".join(words[start : start + _MAX_EXCERPT_WORDS])

    def _idf(self, key: str) -> float:
        return idf(len(self._positions_by_key[key]), len(self.note))

    def _title_keys(self, sentence: Sentence) -> set[str]:
        titles = _titles_of(sentence)
        if titles not in self._keys_by_titles:
            self._keys_by_titles[titles] = set(keys_of(" ".join(titles), self.note.language))
        return self._keys_by_titles[titles]


def share_found(items: Collection[object], among: Container[object]) -> float:
    """The share of `items` that are in `among`; 0 if there are none."""
    return sum(item in among for item in items) / len(items) if items else 0.0


def _titles_of(sentence: Sentence) -> tuple[str, ...]:
    """The title of the sentence's file, if it has one, and its headings from the outermost."""
    if sentence.path is None:
        return sentence.headings
    return (title_of(sentence.path), *sentence.headings)
