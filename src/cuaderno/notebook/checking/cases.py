"""A claim with its evidence: all that can be known of it before a judge is asked."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from cuaderno.notebook.checking import wording
from cuaderno.notebook.checking.evidence import Candidate, Claim, EvidenceFinder, cover, keys_in, rank, share_found
from cuaderno.notebook.checking.mismatches import find_additions, substitutions
from cuaderno.notebook.checking.negation import negation_differs
from cuaderno.notebook.checking.premises import Premise, filled, points_back
from cuaderno.notebook.checking.verdicts import Doubt
from cuaderno.notes import Note, stance
from cuaderno.notes.denials import is_disowned

_SINGLE_SENTENCES = 2  # that are each tried alone; one more for a claim in another language, whose ranking is less sure
_NEARLY_AS_CLOSE = 0.7  # of the terms that the best sentence shares with the claim
_RANKED_BEFORE_NEIGHBOURS = 3
_PASSAGE_WORDS = 120  # an entailment model judges worse with more
_WIDE_PASSAGE_WORDS = 300
_SHORT_ITEM_WORDS = 12
_MORE_THAN_CHANCE = 2  # shared terms
_SAME_TOPIC_FROM = 0.7  # of the cosine


class Case:
    def __init__(
        self, claim: Claim, found: list[Candidate], note: Note, finder: EvidenceFinder, is_rewording: bool
    ) -> None:
        """`found` is best first, and not empty. A rewording was written from just those sentences."""
        self.claim = claim
        self._found = found
        self._note = note
        self._finder = finder
        self.is_rewording = is_rewording
        # The judge would take a myth or a task for a statement, so it is shown one only if there is nothing else.
        self._stated = [candidate for candidate in found if not self._is_unasserted(candidate)]
        self._ranking = self._stated or found
        self.cover = cover(claim, self._ranking)

    @property
    def evidence(self) -> list[Candidate]:
        """What to show when no judge has chosen."""
        return cover(self.claim, self._found) if "denial" in self.doubts else self.cover

    @cached_property
    def relevance(self) -> float:
        """The share of the claim's terms that the evidence has. In another language, 1 if it is close in meaning."""
        if self.claim.is_foreign and self._found[0].cosine >= _SAME_TOPIC_FROM:
            return 1.0
        return share_found(self.claim.keys, keys_in(self.evidence))

    @cached_property
    def overlap(self) -> float:
        """The mean of two shares: of the claim's terms, and of its bigrams, that are in the passages found."""
        term_share = share_found(self.claim.keys, keys_in(self._found))
        bigrams = list(pairwise(self.claim.keys))
        if not bigrams:
            return term_share
        known = {bigram for candidate in self._found for bigram in pairwise(term.key for term in candidate.terms)}
        return (term_share + share_found(bigrams, known)) / 2

    @cached_property
    def doubts(self) -> list[Doubt]:
        """What exact comparisons find wrong. No judge overrules them."""
        doubts = self.additions_to(self.passage) + self.alterations
        if wording.is_fragment(self.claim, self.cover[0]):
            doubts.append("fragment")
        if not doubts:
            doubts += wording.flaws_of(self.claim, self.cover, self._ranking, self.is_rewording)
        return list(dict.fromkeys(doubts))

    @cached_property
    def alterations(self) -> list[Doubt]:
        """What the claim changes in the sentences that cover it: substitutions, a negation, or a denial."""
        doubts = substitutions(self.claim.terms, [candidate.terms for candidate in self.cover])
        # "Es falso que A" backs "no A", which only the judge can tell.
        plain = [candidate.terms for candidate in self.cover if not stance.denies(candidate.text)]
        if not stance.denies(self.claim.text) and negation_differs(self.claim.terms, plain):
            doubts.append("negation")
        if self._rests_on_what_is_unasserted():
            doubts.append("denial")
        return doubts

    def additions_to(self, premise: Premise) -> list[Doubt]:
        return find_additions(self.claim.terms, premise.terms, premise.keys, keys_in(self._found))

    def premises(self) -> Iterator[Premise]:
        """From the narrowest to the widest."""
        yield from self._places()
        if len(self.cover) > 1:
            yield Premise(self.cover, self.claim, is_one_place=False)
        if len(self.passage.sentences) > len(self.cover):
            yield self.passage

    @cached_property
    def passage(self) -> Premise:
        return self._passage_of(_PASSAGE_WORDS)

    @property
    def wide_passage(self) -> Premise:
        """For a large model, which can use more."""
        return self._passage_of(_WIDE_PASSAGE_WORDS)

    def premise_for(self, clause: str, whole: Premise) -> Premise:
        """The sentences that a clause of the claim is about, among those that back the whole."""
        claim = self._finder.read(clause)
        if whole.is_one_place or self.claim.is_foreign:
            return whole
        return Premise(cover(claim, rank(claim, whole.sentences), max_sentences=2), self.claim, is_one_place=False)

    def _places(self) -> Iterator[Premise]:
        best = self._ranking[0]
        shared = len(best.keys.intersection(self.claim.keys))
        for candidate in self._ranking[: _SINGLE_SENTENCES + self.claim.is_foreign]:
            if self.claim.is_foreign or len(candidate.keys.intersection(self.claim.keys)) >= _NEARLY_AS_CLOSE * shared:
                yield Premise([candidate, *self._antecedent_of(candidate)], self.claim, is_one_place=True)
        if len(self.cover) > 1 and (items := self._short_list_around(best)):
            yield Premise(filled([best], items, _PASSAGE_WORDS), self.claim, is_one_place=True)

    def _antecedent_of(self, candidate: Candidate) -> list[Candidate]:
        """The sentence before, if this one points back at it for something that the claim names."""
        missing = set(self.claim.keys) - candidate.keys
        if not missing or not points_back(candidate.text):
            return []
        before = self._neighbours(candidate, [-1])
        return [earlier for earlier in before if self.claim.is_foreign or not missing.isdisjoint(earlier.keys)]

    def _short_list_around(self, candidate: Candidate) -> list[Candidate]:
        """The items of a list that only enumerates, if the candidate is one of them or leads into them."""
        for group in reversed(self._note.groups):
            if group.kind == "list" and group.start <= candidate.position < group.stop:
                items = [other for other in self._stated if group.start <= other.position < group.stop]
                are_short = all(len(item.text.split()) <= _SHORT_ITEM_WORDS for item in items if item.lead_ins)
                return items if are_short else []
        return []

    def _passage_of(self, max_words: int) -> Premise:
        """The cover, with what fits of the next best sentences and of the best one's neighbours."""
        neighbours = self._neighbours(self.cover[0], [-1, 1])
        spare = [*self._stated[:_RANKED_BEFORE_NEIGHBOURS], *neighbours, *self._stated]
        return Premise(filled(self.cover, spare, max_words), self.claim, is_one_place=False)

    def _neighbours(self, candidate: Candidate, offsets: list[int]) -> list[Candidate]:
        sentences = self._note.sentences
        positions = [candidate.position + offset for offset in offsets]
        if self.is_rewording:
            return [other for other in self._stated if other.position in positions]
        neighbours = [
            self._finder.candidate(position, self.claim)
            for position in positions
            if 0 <= position < len(sentences) and sentences[position].path == sentences[candidate.position].path
        ]
        return [neighbour for neighbour in neighbours if not self._is_unasserted(neighbour)]

    def _rests_on_what_is_unasserted(self) -> bool:
        """Whether some of the claim is only in a myth, a question or a task. To negate a myth is not to rest on it."""
        if not self._stated:
            return True
        closest, *others = cover(self.claim, self._found)
        is_closest_unasserted = self._is_unasserted(closest) and not self._negates(closest)
        if is_closest_unasserted and (self.claim.is_foreign or self._leads(closest)):
            return True
        only_unasserted = set(self.claim.keys) - keys_in(self._stated)
        return any(
            len(only_unasserted & other.keys) >= _MORE_THAN_CHANCE and not self._negates(other)
            for other in (closest, *others)
        )

    def _negates(self, candidate: Candidate) -> bool:
        return self._claim_is_negative and negation_differs(self.claim.terms, [candidate.terms])

    def _leads(self, candidate: Candidate) -> bool:
        """Whether it has more of the claim than any sentence that the note asserts."""
        shared = [len(other.keys.intersection(self.claim.keys)) for other in (candidate, *self._stated)]
        return shared[0] > max(shared[1:])

    def _is_unasserted(self, candidate: Candidate) -> bool:
        """Whether the note only denies it, asks it or sets it as a task, while the claim asserts."""
        sentences = self._note.sentences
        if sentences[candidate.position].is_task:
            return True
        if self._claim_denies or self._takes_the_correction(candidate):
            return False
        if candidate.text.endswith("?") and not self.claim.text.endswith("?"):
            return True
        return is_disowned(sentences, candidate.position) or (
            stance.denies(candidate.text) and not self._claim_is_negative
        )

    @cached_property
    def _claim_is_negative(self) -> bool:
        return any(term.negated for term in self.claim.terms)

    @cached_property
    def _claim_denies(self) -> bool:
        return stance.denies(self.claim.text) or stance.carries_a_myth(self.claim.text)

    def _takes_the_correction(self, candidate: Candidate) -> bool:
        """Of "Mito: A; Realidad: B", whether the claim has something of B's own and nothing of A's own."""
        start = stance.start_of_correction(candidate.text)
        if start is None:
            return False
        myth = {term.key for term in self._finder.terms_of(candidate.text[:start])}
        correction = {term.key for term in self._finder.terms_of(candidate.text[start:])}
        return (myth - correction).isdisjoint(self.claim.keys) and not (correction - myth).isdisjoint(self.claim.keys)
