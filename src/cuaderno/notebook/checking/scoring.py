"""From what was measured of a claim to a score and a verdict. docs/checker.md says how the numbers were fitted."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from cuaderno.notebook.checking.verdicts import Verdict

WEIGHTS = {
    "entailed": 0.107,
    "weakest_clause": 0.05,
    "contradicted_clause": -0.061,
    "covered": 1.617,
    "stray": -0.667,
    "altered": -0.383,
    "bias": -1.034,
}
SUPPORTED_FROM, NOT_FOUND_UNDER = 0.75, 0.3
OVERLAP_NOT_FOUND_UNDER = 0.2
_NEAR_COPY = 0.85


class Findings(NamedTuple):
    """All that is measured of a claim that is not a quotation."""

    evidence: list[int]
    doubts: list[str]
    overlap: float  # the mean of two shares: of its terms, and of its pairs of terms, that the note has
    features: dict[str, float]  # what WEIGHTS weighs; empty for the overlap checker
    whole: bool = True  # the entailment model read all of it


def verdict_of(findings: Findings, weights: Mapping[str, float] = WEIGHTS) -> tuple[Verdict, float]:
    features = findings.features
    if not features:  # shared words never earn "supported"
        verdict: Verdict = "not_found" if findings.overlap < OVERLAP_NOT_FOUND_UNDER else "uncertain"
        return verdict, findings.overlap * (0.5 if findings.doubts else 0.95)
    support = 1 / (1 + math.exp(-sum(weights[name] * value for name, value in features.items())))
    if findings.doubts or not findings.whole:
        support = min(support, SUPPORTED_FROM - 0.01)
    if features["altered"] and findings.overlap >= _NEAR_COPY and features["contradicted_clause"] > 0:
        support = min(support, NOT_FOUND_UNDER - 0.01)  # the note's own words, changed: sharing them is no support
    if support >= NOT_FOUND_UNDER:
        return "supported" if support >= SUPPORTED_FROM else "uncertain", support
    # The model also calls unrelated sentences contradictory, so the claim must be about the evidence.
    contradicted = features["contradicted_clause"] > 0 and features["covered"] >= 0.5
    return "contradicted" if contradicted else "not_found", support
