"""From what was measured of a claim to a score and a verdict. docs/checker.md says how the numbers were fitted."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from cuaderno.notebook.checking.verdicts import Doubt, Verdict


class Features(NamedTuple):
    """What the support is computed from when there is a judge. The first three are the judge's log-odds."""

    entailed: float  # that the evidence entails the claim
    weakest_clause: float  # that it entails the clause that it backs least
    contradicted_clause: float  # that it contradicts the clause that it opposes most
    covered: float  # the share of the claim's terms that the evidence has
    has_additions: bool  # the claim brings in a number, name or formula
    has_alterations: bool  # it substitutes one, flips a negation, or asserts what the note does not
    bias: float = 1.0


# The support is a logistic model, with a weight for each feature.
WEIGHTS = {
    "entailed": 0.107,
    "weakest_clause": 0.05,
    "contradicted_clause": -0.061,
    "covered": 1.617,
    "has_additions": -0.667,
    "has_alterations": -0.383,
    "bias": -1.034,
}
SUPPORTED_FROM = 0.75
NOT_FOUND_UNDER = 0.3
_MARGIN = 0.01  # how far under a threshold a capped support is put
_NEAR_COPY_FROM = 0.85  # of overlap
_ON_TOPIC_FROM = 0.5  # of "covered"

# With no judge, the support is the overlap, discounted so that it never equals a quotation's.
OVERLAP_NOT_FOUND_UNDER = 0.2
_OVERLAP_DISCOUNT = 0.95
_DOUBTED_OVERLAP_DISCOUNT = 0.5


class Findings(NamedTuple):
    """All that is measured of a claim that is not a quotation."""

    evidence: list[int]  # positions in the note
    doubts: list[Doubt]
    overlap: float  # from 0 to 1: how much of the claim's wording the note has
    features: Features | None  # None if no judge was asked
    read_whole_claim: bool = True


def parameters() -> tuple[object, ...]:
    """The fitted numbers, for telling the verdicts of one fit from those of another."""
    return WEIGHTS, SUPPORTED_FROM, NOT_FOUND_UNDER, OVERLAP_NOT_FOUND_UNDER


def verdict_of(findings: Findings, weights: Mapping[str, float] = WEIGHTS) -> tuple[Verdict, float]:
    """The verdict and the support, from 0 to 1."""
    if findings.features is None:
        return _verdict_by_overlap(findings)
    return _verdict_with_judge(findings, findings.features, weights)


def _verdict_by_overlap(findings: Findings) -> tuple[Verdict, float]:
    """Shared words never earn "supported"."""
    discount = _DOUBTED_OVERLAP_DISCOUNT if findings.doubts else _OVERLAP_DISCOUNT
    support = findings.overlap * discount
    if findings.overlap < OVERLAP_NOT_FOUND_UNDER:
        return "not_found", support
    return "uncertain", support


def _verdict_with_judge(findings: Findings, features: Features, weights: Mapping[str, float]) -> tuple[Verdict, float]:
    log_odds = sum(weights[name] * value for name, value in features._asdict().items())
    support = 1 / (1 + math.exp(-log_odds))
    judged_contradictory = features.contradicted_clause > 0

    if findings.doubts or not findings.read_whole_claim:
        support = min(support, SUPPORTED_FROM - _MARGIN)
    # The note's own sentence with one thing changed shares nearly all its words, and that must not count for it.
    if features.has_alterations and findings.overlap >= _NEAR_COPY_FROM and judged_contradictory:
        support = min(support, NOT_FOUND_UNDER - _MARGIN)

    if support >= SUPPORTED_FROM:
        return "supported", support
    if support >= NOT_FOUND_UNDER:
        return "uncertain", support
    # The NLI model also calls unrelated sentences contradictory, so the claim must be about the evidence.
    if judged_contradictory and features.covered >= _ON_TOPIC_FROM:
        return "contradicted", support
    return "not_found", support
