"""From a judge's ruling to a verdict and a support. docs/checker.md says how the thresholds were chosen."""

import math
from typing import NamedTuple

from cuaderno.notebook.checking.verdicts import Verdict

# All in log-odds.
CONFIDENT_FROM = 3.0  # of entailment
REJECTED_UNDER = -2.0
BREADTH_DISCOUNT = 3.0  # for a premise of several sentences
NEW_TERM_DISCOUNT = 0.5  # for each of the claim's terms that the premise lacks, after the first few
FREE_NEW_TERMS = 3
CLAUSE_ALLOWANCE = 3.0  # for a clause, which has lost some of its context
WRITER_DISCOUNT = 4.0  # for a language model, which is surer of itself
ODD_FROM = 2.5  # that a word is garbled
ODD_IN_A_COPY_FROM = 0.0  # where few words are new, a false alarm is less likely
KNOWN_WORD_ALLOWANCE = 1.5

SUPPORTED_FROM = 0.75
NOT_FOUND_UNDER = 0.3
_SUPPORT_SLOPE = 0.25  # the log-odds of the support, for each of the judge's, which are overconfident
_MARGIN = 0.01  # how far under a threshold a capped support is put
_ON_TOPIC_FROM = 0.5  # of relevance
_OFF_TOPIC_UNDER = 0.2

# With no judge, the support is the overlap, discounted so that it never equals a quotation's.
OVERLAP_NOT_FOUND_UNDER = 0.2
_OVERLAP_DISCOUNT = 0.95
_DOUBTED_OVERLAP_DISCOUNT = 0.5


class Ruling(NamedTuple):
    """What a judge found. The first three are log-odds."""

    backing: float  # that the note says all of the claim, after the discounts
    entailment: float  # that some premise entails it, at their most generous
    contradiction: float  # that the closest sentence contradicts it
    read_whole_claim: bool
    is_garbled: bool = False

    @property
    def is_confident(self) -> bool:
        return self.backing >= CONFIDENT_FROM and self.read_whole_claim


def parameters() -> tuple[float, ...]:
    """The chosen numbers, for telling the verdicts of one choice from those of another."""
    discounts = BREADTH_DISCOUNT, NEW_TERM_DISCOUNT, FREE_NEW_TERMS, CLAUSE_ALLOWANCE, WRITER_DISCOUNT
    oddness = ODD_FROM, ODD_IN_A_COPY_FROM, KNOWN_WORD_ALLOWANCE
    return CONFIDENT_FROM, REJECTED_UNDER, *discounts, *oddness, OVERLAP_NOT_FOUND_UNDER


def verdict_by_overlap(overlap: float, is_doubted: bool) -> tuple[Verdict, float]:
    """Shared words never earn "supported"."""
    support = overlap * (_DOUBTED_OVERLAP_DISCOUNT if is_doubted else _OVERLAP_DISCOUNT)
    return "not_found" if overlap < OVERLAP_NOT_FOUND_UNDER else "uncertain", support


def verdict_by_ruling(ruling: Ruling, is_doubted: bool, is_altered: bool, relevance: float) -> tuple[Verdict, float]:
    """Only the judge can pass a claim. A doubt can stop it; `relevance` only tells the ways of not passing apart."""
    at_the_threshold = math.log(SUPPORTED_FROM / (1 - SUPPORTED_FROM))
    log_odds = at_the_threshold + _SUPPORT_SLOPE * (ruling.backing - CONFIDENT_FROM)
    support = 1 / (1 + math.exp(-max(log_odds, -50)))
    if ruling.is_confident and not is_doubted:
        return "supported", support
    if is_doubted:
        support *= SUPPORTED_FROM
    if ruling.entailment >= (CONFIDENT_FROM if relevance < _OFF_TOPIC_UNDER else REJECTED_UNDER):
        return "uncertain", min(max(support, NOT_FOUND_UNDER), SUPPORTED_FROM - _MARGIN)
    # An entailment model also calls unrelated sentences contradictory, so the claim must be about the evidence.
    is_contradicted = relevance >= _ON_TOPIC_FROM and (ruling.contradiction > 0 or is_altered)
    return "contradicted" if is_contradicted else "not_found", min(support, NOT_FOUND_UNDER - _MARGIN)
