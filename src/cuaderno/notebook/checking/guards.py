"""Exact comparisons, for the small changes that an entailment model lets through."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import groupby

from cuaderno.text.terms import Term

Terms = Sequence[Term]
Slot = tuple[str, ...]
_OPPOSITE = re.compile("^(?:i[mnr]|i(?=l)|des|dis|un|non)")
_EDGE = ""


def strays(claim: Terms, nearby: Container[str], note: Container[str]) -> list[str]:
    """The kinds of what the claim brings in: a name that the note lacks, a number or formula far from the evidence."""
    return [
        term.kind for term in claim if term.kind != "word" and term.key not in (note if term.kind == "name" else nearby)
    ]


def alterations(claim: Terms, evidence: Sequence[Terms]) -> list[str]:
    """The kinds of what the claim changes in the sentences that cover it."""
    named, slots = _with_whole_names(claim), _slots([_with_whole_names(terms) for terms in evidence])
    found: list[str] = [
        _kind(named, position)
        for position in range(len(named))
        if _kind(named, position) != "word" and _displaces_another(named, position, slots)
    ]
    flipped = _negates_what_is_stated([claim], evidence) or _negates_what_is_stated(evidence, [claim])
    return found + ["negation"] * (flipped or _lifted_from_a_negation(claim, evidence) or _prefixed(claim, evidence))


def _kind(terms: Terms, position: int) -> str:
    """Any first word has a capital, so it may be a name."""
    term = terms[position]
    return "name" if term.kind == "word" and position == 0 and term.text[0].isupper() else term.kind


def _with_whole_names(terms: Terms) -> list[Term]:
    """The words of one name become one term, whose key has spaces between theirs."""
    joined: list[Term] = []
    for term in terms:
        if term.kind == "name" and joined and _kind(joined, len(joined) - 1) == "name" and term.adjoins:
            term = term._replace(key=f"{joined.pop().key} {term.key}")
        joined.append(term)
    return joined


def _slots_of(terms: Terms, position: int) -> list[Slot]:
    """Where a term stands: between its two nearest neighbours on each side, then between just one.

    A neighbour of the same kind counts only as that kind, since the two may be swapped.
    """
    kind = _kind(terms, position)
    sides = [
        _EDGE if not 0 <= side < len(terms) else kind if terms[side].kind == kind else terms[side].key
        for side in (position - 2, position - 1, position + 1, position + 2)
    ]
    return [(kind, *around) for around in (sides, sides[1:3]) if set(around) - {_EDGE, kind}]


def _slots(evidence: Sequence[Terms]) -> dict[Slot, set[str]]:
    tenants: dict[Slot, set[str]] = {}
    for terms in evidence:
        for place, term in enumerate(terms):
            for slot in _slots_of(terms, place):
                tenants.setdefault(slot, set()).update(term.key.split())
    return tenants


def _displaces_another(claim: Terms, position: int, slots: dict[Slot, set[str]]) -> bool:
    """Whether the note has another number, name or formula just where the claim has this one."""
    tenants = next((slots[slot] for slot in _slots_of(claim, position) if slot in slots), None)
    return tenants is not None and tenants.isdisjoint(claim[position].key.split())


def _prefixed(claim: Terms, evidence: Sequence[Terms]) -> bool:
    """Whether one side has "reversible" where the other has only "irreversible"."""
    mine, theirs = {term.key for term in claim}, {term.key for terms in evidence for term in terms}
    sides = (mine - theirs, theirs - mine), (theirs - mine, mine - theirs)
    return any(len(key) > 6 and _OPPOSITE.sub("", key) in others for own, others in sides for key in own)


def _clauses(sentences: Sequence[Terms]) -> Iterator[list[Term]]:
    return (list(clause) for terms in sentences for _, clause in groupby(terms, lambda term: term.clause))


def _negates_what_is_stated(negating: Sequence[Terms], stating: Sequence[Terms]) -> bool:
    """Whether a negated clause on one side finds its best match, on the other, in a clause with no negation."""
    for clause in _clauses(negating):
        if not (denied := [term.key for term in clause if term.negated][:2]):
            continue
        keys = {term.key for term in clause}
        matches = [
            (len(keys & {term.key for term in other}), any(term.negated for term in other), other)
            for other in _clauses(stating)
            if any(term.key in denied for term in other)
        ]
        if matches:
            shared, negated, other = max(matches, key=lambda match: match[:2])
            # The other clause may answer to a different one on this side: "the mean is…, the median is not…".
            own = {term.key for term in other}
            rival = max(len(own & {term.key for term in mine}) for mine in _clauses(negating))
            if not negated and shared >= max(rival, min(2, len(keys), len(own))):
                return True
    return False


def _lifted_from_a_negation(claim: Terms, evidence: Sequence[Terms]) -> bool:
    """Whether nearly all of a claim with no negation stands, in the note, only after one."""
    stated = {term.key for terms in evidence for term in terms if not term.negated}
    denied = {term.key for terms in evidence for term in terms} - stated
    return not any(term.negated for term in claim) and sum(term.key in denied for term in claim) > 0.7 * len(claim)
