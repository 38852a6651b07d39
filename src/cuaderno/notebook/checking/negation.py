"""Whether a claim negates what its evidence states, or states what its evidence negates."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from cuaderno.text.terms import Term

Sentences = Sequence[Sequence[Term]]

_NEGATIVE_PREFIX = re.compile("^(?:i[mnr]|i(?=l)|des|dis|un|non)")
_MIN_PREFIXED_LETTERS = 7  # in a shorter stem, those letters are seldom a prefix
_NEGATION_SCOPE = 2  # how many terms after a negation count as the thing negated
_MIN_SHARED_TERMS = 2  # for two clauses to be about the same thing
_MOSTLY = 0.7  # of a claim's terms


class _Clause(NamedTuple):
    keys: set[str]
    negated_keys: list[str]  # in order


def negation_differs(claim: Sequence[Term], evidence: Sentences) -> bool:
    claim_clauses = _clauses_of([claim])
    evidence_clauses = _clauses_of(evidence)
    return (
        _negates_what_is_stated(claim_clauses, evidence_clauses)
        or _negates_what_is_stated(evidence_clauses, claim_clauses)
        or _drops_a_negation(claim, evidence)
        or _differs_by_a_prefix(claim, evidence)
    )


def _clauses_of(sentences: Sentences) -> list[_Clause]:
    clauses = []
    for sentence in sentences:
        for _, group in groupby(sentence, key=lambda term: term.clause):
            terms = list(group)
            clauses.append(_Clause({term.key for term in terms}, [term.key for term in terms if term.negated]))
    return clauses


def _negates_what_is_stated(negating: list[_Clause], stating: list[_Clause]) -> bool:
    """Whether a negated clause on one side has its counterpart, on the other, in a clause with no negation."""
    for clause in negating:
        counterpart = _counterpart(clause, stating)
        if counterpart is None or counterpart.negated_keys:
            continue
        shared = len(clause.keys & counterpart.keys)
        shares_enough = shared >= min(_MIN_SHARED_TERMS, len(clause.keys), len(counterpart.keys))
        # Of "the mean is sensitive, but the median is not sensitive", only the first clause is about the mean.
        is_the_closest = all(len(other.keys & counterpart.keys) <= shared for other in negating)
        if shares_enough and is_the_closest:
            return True
    return False


def _counterpart(clause: _Clause, others: list[_Clause]) -> _Clause | None:
    """Of the clauses that mention what this one negates, the closest. A tie goes to one that is negated too."""
    negated = clause.negated_keys[:_NEGATION_SCOPE]
    mentions = [other for other in others if not other.keys.isdisjoint(negated)]
    return max(mentions, key=lambda other: (len(clause.keys & other.keys), bool(other.negated_keys)), default=None)


def _drops_a_negation(claim: Sequence[Term], evidence: Sentences) -> bool:
    """Whether the claim has no negation, yet the evidence has most of its terms only after one."""
    if any(term.negated for term in claim):
        return False
    stated = {term.key for sentence in evidence for term in sentence if not term.negated}
    only_negated = _keys_of(evidence) - stated
    return sum(term.key in only_negated for term in claim) > _MOSTLY * len(claim)


def _differs_by_a_prefix(claim: Sequence[Term], evidence: Sentences) -> bool:
    """Whether one side has only "reversible" where the other has only "irreversible"."""
    claim_keys = _keys_of([claim])
    evidence_keys = _keys_of(evidence)
    only_in_claim = claim_keys - evidence_keys
    only_in_evidence = evidence_keys - claim_keys
    return _has_opposite(only_in_claim, only_in_evidence) or _has_opposite(only_in_evidence, only_in_claim)


def _has_opposite(keys: set[str], among: set[str]) -> bool:
    return any(len(key) >= _MIN_PREFIXED_LETTERS and _NEGATIVE_PREFIX.sub("", key) in among for key in keys)


def _keys_of(sentences: Sentences) -> set[str]:
    return {term.key for sentence in sentences for term in sentence}
