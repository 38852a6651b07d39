"""Exact comparisons, for the small changes that an entailment model lets through."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from cuaderno.notebook.terms import Term

_DENIAL = re.compile(
    r"\b(?:(?:es|era|sería|resulta) (?:un |una )?(?:fals[oa]|mentira|erróne[oa]|incorrect[oa]|error|dudoso|imposible)|"
    r"mitos?|bulos?|nieg(?:a|an|o)|neg(?:ó|aron|ar|ado)|desm[ie]+nt\w+|refut\w+|erróneamente|equivocadamente|"
    r"se equivoca\w*|"
    r"no (?:es|era|lo es|son) (?:cierto|verdad|así|correcto|el caso)|(?:nadie|no) \w+(?: \w+){0,2} que|falso ?:|"
    r"(?:is|was|are|it's|that's) (?:an? )?(?:false|untrue|wrong|incorrect|mistake|doubtful)|myths?|misconceptions?|"
    r"den(?:y|ies|ied)|refut\w+|debunk\w+|disprov\w+|wrongly|mistakenly|falsely|false ?:|"
    r"(?:not|n't) (?:true|so|the case|correct)|(?:no|not|nobody) \w+(?: \w+){0,2} that)(?!\w)",
    re.IGNORECASE,
)


def doubts(
    claim: Sequence[Term], evidence: Sequence[Sequence[Term]], context: set[str], in_note: Callable[[str], bool]
) -> list[str]:
    """What the claim changes. `evidence` holds the sentences that cover it; `context`, the terms near them."""
    found: list[str] = [
        term.kind
        for position, term in enumerate(claim)
        if term.kind != "word"
        and (
            not (in_note(term.key) if term.kind == "name" else term.key in context)
            or _misplaced(claim, position, evidence)
        )
    ]
    if _opens_with_another_name(claim, evidence):
        found.append("name")
    if _flips_a_negation(claim, evidence):
        found.append("negation")
    return list(dict.fromkeys(found))


def drops_a_denial(claim: str, evidence: str) -> bool:
    """Whether the evidence denies or disowns something, and the claim does not."""
    return bool(_DENIAL.search(evidence)) and not _DENIAL.search(claim)


def _neighbours(terms: Sequence[Term], position: int) -> set[tuple[int, str]]:
    """The two terms on each side, each with its distance. The sentence's ends count as terms."""
    keys = ["^", "^", *(term.key for term in terms), "$", "$"]
    return {(step, keys[position + 2 + step]) for step in (-2, -1, 1, 2)} - {(-2, "^"), (2, "$")}


def _misplaced(claim: Sequence[Term], position: int, evidence: Sequence[Sequence[Term]]) -> bool:
    """Whether the note has another number, name or formula just where the claim has this one."""
    term, around = claim[position], _neighbours(claim, position)
    own = rival = 0
    for sentence in evidence:
        for place, other in enumerate(sentence):
            if other.key == term.key:
                own = max(own, len(around & _neighbours(sentence, place)))
            elif other.kind == term.kind or (term.kind == "name" and place == 0 and other.text[0].isupper()):
                rival = max(rival, len(around & _neighbours(sentence, place)))
    return rival > own and rival >= 2


def _opens_with_another_name(claim: Sequence[Term], evidence: Sequence[Sequence[Term]]) -> bool:
    """Any first word has a capital, so a name there shows only by its taking the place of another."""
    if len(claim) < 2 or claim[0].kind != "word" or not claim[0].text[0].isupper():
        return False
    return _misplaced([claim[0]._replace(kind="name"), *claim[1:]], 0, evidence)


def _flips_a_negation(claim: Sequence[Term], evidence: Sequence[Sequence[Term]]) -> bool:
    """Whether a term is negated on one side, and on the other stands only in clauses with no negation."""
    claimed, stated = _polarities([claim]), _polarities(evidence)
    if any(
        {*claimed[key], *stated[key]} == {True, False} and not claimed[key] & stated[key]
        for key in claimed.keys() & stated.keys()
    ):
        return True
    # A term that comes both ways is settled by the term before it: "the mean is…, the median is not…".
    pairs = [_pair_polarities(side) for side in ([claim], evidence)]
    return any(not pairs[0][pair] & pairs[1][pair] for pair in pairs[0].keys() & pairs[1].keys())


def _polarities(sentences: Sequence[Sequence[Term]]) -> dict[str, set[bool | None]]:
    """For each term: True after a negation, False in a clause with none, None ahead of one."""
    found: dict[str, set[bool | None]] = {}
    for terms in sentences:
        negative = {term.clause for term in terms if term.negated}
        for term in terms:
            found.setdefault(term.key, set()).add(term.negated or (None if term.clause in negative else False))
    return found


def _pair_polarities(sentences: Sequence[Sequence[Term]]) -> dict[tuple[str, str], set[bool]]:
    found: dict[tuple[str, str], set[bool]] = {}
    for terms in sentences:
        for before, term in pairwise(terms):
            found.setdefault((before.key, term.key), set()).add(term.negated and not before.negated)
    return found
