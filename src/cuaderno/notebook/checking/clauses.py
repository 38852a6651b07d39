"""Cutting a claim into clauses for the judge. A false clause hides well in a sentence that is mostly true."""

import re

_CONJUNCTION = "and|but|while|because|y|pero|mientras|porque|aunque"
_OPENS_CLAUSE_AFTER_COMMA = r"and|but|while|which|who|with|including|as|after|\w+ing|y|que|con|lo que|tras|\w+ndo"
_CLAUSE_BOUNDARY = re.compile(
    "|".join(
        [
            rf"(?<=[,;:]) (?=(?:{_OPENS_CLAUSE_AFTER_COMMA})\b)",
            "; ",
            rf" (?=(?:{_CONJUNCTION}) )",
        ]
    )
)
_AWAITS_ITS_PAIR = re.compile(
    r"\b(?:entre|between|both) (?:(?! y | and |, ).){1,80}$"
)  # "entre A y B" is no two clauses
_MAX_CLAUSES = 3  # each takes a run of the judge
_MIN_CLAUSE_WORDS = 5  # anything shorter cannot be judged alone


def split_clauses(claim: str) -> list[str]:
    first, *pieces = _CLAUSE_BOUNDARY.split(claim)
    clauses = [first]
    for piece in pieces:
        both_long_enough = min(len(piece.split()), len(clauses[-1].split())) >= _MIN_CLAUSE_WORDS
        if both_long_enough and len(clauses) < _MAX_CLAUSES and not _AWAITS_ITS_PAIR.search(clauses[-1]):
            clauses.append(piece)
        else:
            clauses[-1] += " " + piece
    return clauses
