"""Exact comparisons, for the small changes that an entailment model lets through."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import groupby

from cuaderno.notebook.terms import Term

Terms = Sequence[Term]
_DENIAL = re.compile(
    r"""\b(?:
      (?:es|era|sería|resulta)\ (?:una?\ )?(?:fals[oa]|mentira|erróne[oa]|incorrect[oa]|error|dudoso|imposible)
    | mitos? | bulos? | nieg(?:a|an|o) | neg(?:ó|aron|ar|ado) | desm[ie]+nt\w+ | refut\w+ | descart(?:a|an|ó|ado)
    | erróneamente | equivocadamente | se\ equivoca\w* | (?:falso|error)\ ?:
    | no\ (?:es|era|son)\ (?:cierto|verdad|así|correcto|el\ caso) | no\ lo\ es(?=\W*$)
    | (?:nadie|no|nunca|ningun?\w*)\ (?:\w+\ ){0,3}
      (?:signific|implic|dec|di[cjg]|dem[ou]e?str|pr[ou]e?b|cre|afirm|evidenc|const|parec|segur|clar)\w*\ (?:de\ )?que
    | (?:is|was|are|it's|that's)\ (?:an?\ )?(?:false|untrue|wrong|incorrect|mistake|doubtful|unlikely)
    | myths? | misconceptions? | den(?:y|ies|ied) | debunk\w+ | disprov\w+ | wrongly | mistakenly | falsely | false\ ?:
    | (?:not|\w+n't)\ (?:true|the\ case|correct)
    | (?:no|not|nobody|never|\w+n't)\ (?:\w+\ ){0,2}
      (?:mean|impl|pro[vo]|show|sa[yi]|evidence|believ|think|clear|claim|follow)\w*\ that
    )(?!\w)""",
    re.IGNORECASE | re.VERBOSE,
)
_EDGE = ""


def strays(claim: Terms, nearby: Container[str], note: Container[str]) -> list[str]:
    """The kinds of what the claim brings in: a name that the note lacks, or a number or formula not near the evidence."""
    return [term.kind for term in claim if term.kind != "word" and term.key not in (note if term.kind == "name" else nearby)]


def alterations(claim: Terms, evidence: Sequence[Terms]) -> list[str]:
    """The kinds of what the claim changes in the sentences that cover it."""
    named, named_evidence = _with_whole_names(claim), [_with_whole_names(terms) for terms in evidence]
    found: list[str] = [
        "name" if term.kind == "word" else term.kind
        for position, term in enumerate(named)
        if _kind(named, position) != "word" and _displaces_another(named, position, named_evidence)
    ]
    flipped = _negates_what_is_stated([claim], evidence) or _negates_what_is_stated(evidence, [claim])
    return found + ["negation"] * (flipped or _lifted_from_a_negation(claim, evidence))


def drops_a_denial(claim: str, evidence: str) -> bool:
    """Whether the evidence denies or disowns something, and the claim does not."""
    return bool(_DENIAL.search(evidence)) and not _DENIAL.search(claim)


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


def _slot(terms: Terms, position: int) -> tuple[str, str]:
    """The terms on either side. One of the same kind counts only as that kind, since the two may be swapped."""
    kind = _kind(terms, position)
    before, after = (
        _EDGE if not 0 <= side < len(terms) else kind if terms[side].kind == kind else terms[side].key
        for side in (position - 1, position + 1)
    )
    return before, after


def _displaces_another(claim: Terms, position: int, evidence: Sequence[Terms]) -> bool:
    """Whether the note has another number, name or formula just where the claim has this one."""
    kind, slot = _kind(claim, position), _slot(claim, position)
    tenants = {
        key
        for terms in evidence
        for place, term in enumerate(terms)
        if _kind(terms, place) == kind and _slot(terms, place) == slot
        for key in term.key.split()
    }
    return bool(tenants and set(slot) - {_EDGE, kind}) and tenants.isdisjoint(claim[position].key.split())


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
