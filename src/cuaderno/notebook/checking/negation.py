"""Whether a claim negates what its evidence states, or states what its evidence negates.

Only the very word that is negated is compared. Whether "no cierra" means "deja abierta" is for the judge.
"""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from cuaderno.text.terms import Term
from cuaderno.text.words import without_accents

Sentences = Sequence[Sequence[Term]]

_NEGATIVE_PREFIX = re.compile(r"(?:i[mnr]|i(?=l)|des|dis|un|non)(?=\w{3})|a(?=\w{7})")
_SHORTEST_ROOT = 4  # letters; with fewer, "indica" would be the opposite of "dice"
_ENDINGS = "aos"  # of gender and number
# These negate without a "no", or only in part. A clause that has one is left to the judge.
_HALF_NEGATION = re.compile(
    r"evit|imp[ie]d|imposible|prohib|ausen|falt|salvo|except|nul[oa]|únicamente|s[oó]lo$|solamente|poc[oa]|apenas|deja|rechaz"
    r"|[cz]ero$"
    r"|avoid|prevent|impossible|forbid|absen|unless|only$|few$|little$|rarely|stop|refus|free$|libre|instead|lugar$|vez$",
    re.IGNORECASE,
)
# A negation passes through these to the next word: "no suele reenviar".
_AUXILIARY = re.compile(
    r"suel|deb|siempre|necesari|posible|general|lleg|logr|vuelv|always|usually|necessar|possible|must|need|able|even",
    re.IGNORECASE,
)
_MIN_SHARED_TERMS = 2  # for two clauses to be about the same thing
_MOSTLY = 0.7  # of a claim's terms


class _Clause(NamedTuple):
    keys: set[str]
    negated: set[str]  # the keys of the words that a negation or a negative prefix falls on
    may_be_negative: bool


def negation_differs(claim: Sequence[Term], evidence: Sentences) -> bool:
    claim_clauses = _clauses_of([claim], _opposites([claim], evidence))
    evidence_clauses = _clauses_of(evidence, _opposites(evidence, [claim]))
    return (
        _negates_what_is_stated(claim_clauses, evidence_clauses)
        or _negates_what_is_stated(evidence_clauses, claim_clauses)
        or (not any(clause.may_be_negative for clause in claim_clauses) and _has_only_what_is_negated(claim, evidence))
    )


def _opposites(own: Sentences, others: Sentences) -> dict[str, str]:
    """Where one side has only "irreversible" and the other only "reversible", the key of the second by the first's."""
    own_words, other_words = _words_by_key(own), _words_by_key(others)
    roots = {}
    for key in own_words.keys() - other_words.keys():
        if prefix := _NEGATIVE_PREFIX.match(own_words[key]):
            # A stemmer may cut the two at different places, so each stem is only sought in the other word.
            word, root = own_words[key][prefix.end() :], key[prefix.end() :]
            for other_key in other_words.keys() - own_words.keys():
                other_word = other_words[other_key]
                is_long = min(len(root), len(other_key)) >= _SHORTEST_ROOT
                share_a_root = is_long and word.startswith(other_key) and other_word.startswith(root)
                if share_a_root or word.rstrip(_ENDINGS) == other_word.rstrip(_ENDINGS) != "":
                    roots[key] = other_key
    return roots


def _words_by_key(sentences: Sentences) -> dict[str, str]:
    words = (term for sentence in sentences for term in sentence if term.kind == "word")
    return {term.key: without_accents(term.text.lower()) for term in words}


def _clauses_of(sentences: Sentences, opposites: dict[str, str]) -> list[_Clause]:
    return [
        _read_clause(list(terms), opposites)
        for sentence in sentences
        for _, terms in groupby(sentence, key=lambda term: term.clause)
    ]


def _read_clause(terms: list[Term], opposites: dict[str, str]) -> _Clause:
    roots = {term.key: opposites[term.key] for term in terms if term.key in opposites}
    negated = set()
    for term in terms:
        if term.negated:
            negated.add(roots.get(term.key, term.key))
            if not _AUXILIARY.match(term.text):
                break
    negated ^= set(roots.values())  # "no es inválido" negates nothing
    if any(term.negated and _HALF_NEGATION.match(term.text) for term in terms):
        negated = set()
    may_be_negative = bool(negated) or any(
        _HALF_NEGATION.match(term.text) or (term.negated and term.key not in roots) for term in terms
    )
    return _Clause({roots.get(term.key, term.key) for term in terms}, negated, may_be_negative)


def _negates_what_is_stated(negating: list[_Clause], stating: list[_Clause]) -> bool:
    """Whether a negated clause on one side has its counterpart, on the other, in a clause with no negation."""
    for clause in negating:
        counterpart = _counterpart(clause, stating)
        if counterpart is None or counterpart.may_be_negative:
            continue
        shared = len(clause.keys & counterpart.keys)
        shares_enough = shared >= min(_MIN_SHARED_TERMS, len(clause.keys), len(counterpart.keys))
        # Of "the mean is sensitive, but the median is not sensitive", only the first clause is about the mean.
        is_the_closest = all(len(other.keys & counterpart.keys) <= shared for other in negating)
        # There, "the median" is all that the second clause may have.
        is_elliptic = len(clause.keys) == 1 and not any(
            clause.keys <= other.keys for other in negating if other != clause
        )
        if shares_enough and (is_the_closest or is_elliptic):
            return True
    return False


def _counterpart(clause: _Clause, others: list[_Clause]) -> _Clause | None:
    """Of the clauses that mention what this one negates, the closest. A tie goes to one that is negated too."""
    mentions = [other for other in others if not other.keys.isdisjoint(clause.negated)]
    return max(mentions, key=lambda other: (len(clause.keys & other.keys), other.may_be_negative), default=None)


def _has_only_what_is_negated(claim: Sequence[Term], evidence: Sentences) -> bool:
    """Whether the evidence has most of the claim's terms only after a negation."""
    if any(term.negated and _HALF_NEGATION.match(term.text) for sentence in evidence for term in sentence):
        return False
    stated = {term.key for sentence in evidence for term in sentence if not term.negated}
    only_negated = _keys_of(evidence) - stated
    return sum(term.key in only_negated for term in claim) > _MOSTLY * len(claim)


def _keys_of(sentences: Sentences) -> set[str]:
    return {term.key for sentence in sentences for term in sentence}
