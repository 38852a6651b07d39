"""Choosing among a part's drafts, and replacing the sentences of the chosen one that fail their check."""

import re
from collections.abc import Sequence

from cuaderno.notebook.checking import CheckedSentence, Checker
from cuaderno.notebook.checking.evidence import share_found
from cuaderno.notebook.checking.verdicts import mean_support
from cuaderno.notebook.replies import claims_in
from cuaderno.notebook.summarize.extractive import central_statements
from cuaderno.notebook.summarize.fitness import stands_alone
from cuaderno.notebook.summarize.summary import CLOSING_MARKS, Draft
from cuaderno.notes import Note, Sentence
from cuaderno.text.terms import keys_of
from cuaderno.text.words import is_foreign

STABLE_DRAFT = 0  # the number of the draft that is drawn with the stable preset

# A draft's merit adds up four measures from 0 to 1. The note's support counts double.
_SUPPORT_WEIGHT = 2
_WRONG_LANGUAGE_PENALTY = 9  # more than all four together, so such a draft wins only against others like it

_MAX_EXTRA_CLAIMS = 3  # how far past the length asked for a draft is still checked
_WELL_FORMED_BONUS = 0.3  # added to a sentence's support when a draft must be shortened
_MIN_WELL_FORMED_WORDS = 6
_ABOUT_THE_NOTE = re.compile(r"(?:the|these|this|los|estos|el|este) (?:notes|text|apuntes|texto)\b", re.IGNORECASE)


def choose_draft(
    drafts: Sequence[Draft], count: int, checker: Checker, has_stable_draft: bool
) -> list[CheckedSentence]:
    """Up to `count` checked sentences of the draft that the note and the other drafts back best.

    It fills in each draft's `support`, `agreement` and `chosen`. If no draft has a sentence, it returns none.
    """
    checked: dict[int, list[CheckedSentence]] = {}
    draft_checkers: dict[int, Checker] = {}
    for number, draft in enumerate(drafts):
        if claims := claims_in(draft.text):
            checked[number] = _best_claims(claims, count, checker)
            draft_checkers[number] = _checker_against(claims, like=checker)
    if not checked:
        return []

    merits = {}
    for number, sentences in checked.items():
        draft = drafts[number]
        others = [other for other in checked if other != number]
        # The stable draft is near the likeliest text, so its agreeing shows little. It counts only if no other can.
        if has_stable_draft and STABLE_DRAFT in others and len(others) > 1:
            others.remove(STABLE_DRAFT)
        draft.support = mean_support(sentences)
        draft.agreement = _agreement(sentences, [draft_checkers[other] for other in others])
        merits[number] = _merit(draft, sentences, count, checker)

    best = max(merits, key=merits.__getitem__)
    drafts[best].chosen = True
    return checked[best]


def _best_claims(claims: list[str], count: int, checker: Checker) -> list[CheckedSentence]:
    """The claims, checked and in their order. Of more than `count`, those that the note backs best."""

    def quality(sentence: CheckedSentence) -> float:
        bonus = _WELL_FORMED_BONUS if _is_well_formed(sentence.text) else 0.0
        return sentence.support + bonus

    checked = [checker.check(claim) for claim in claims[: count + _MAX_EXTRA_CLAIMS]]
    best = sorted(checked, key=quality, reverse=True)[:count]
    return [sentence for sentence in checked if sentence in best]


def _checker_against(claims: list[str], like: Checker) -> Checker:
    """A checker that takes a draft's claims for its note."""
    sentences = tuple(Sentence(claim, line=1, end_line=1) for claim in claims)
    return Checker(Note(sentences, language=like.note.language), like.judge)


def _agreement(sentences: list[CheckedSentence], other_drafts: list[Checker]) -> float | None:
    if not other_drafts:
        return None
    return mean_support([other.check(sentence.text) for other in other_drafts for sentence in sentences])


def _merit(draft: Draft, sentences: list[CheckedSentence], count: int, checker: Checker) -> float:
    language = checker.note.language
    well_formed_share = sum(_is_well_formed(sentence.text) for sentence in sentences) / count
    # A small model misspells and invents terms, which the judge hardly notices.
    keys = [key for sentence in sentences for key in keys_of(sentence.text, language)]
    known_term_share = share_found(keys, set(keys_of(checker.note.text, checker.note.language)))

    merit = _SUPPORT_WEIGHT * mean_support(sentences) + (draft.agreement or 0.0) + well_formed_share + known_term_share
    if is_foreign(draft.text, language):
        merit -= _WRONG_LANGUAGE_PENALTY
    return merit


def _is_well_formed(claim: str) -> bool:
    """A whole statement about the subject, rather than a fragment or a remark on the note."""
    is_statement = len(claim.split()) >= _MIN_WELL_FORMED_WORDS and claim.rstrip(CLOSING_MARKS).endswith(".")
    return is_statement and not _ABOUT_THE_NOTE.match(claim)


def replace_failed(
    sentences: list[CheckedSentence], part: Sequence[Sentence], earlier: Sequence[CheckedSentence], checker: Checker
) -> list[CheckedSentence]:
    """Puts a sentence of the note in the place of each that failed. `earlier` is the summary of the parts before."""
    # Without a judge, a failure shows only that the words differ, so the sentence stays, marked.
    if checker.judge is None or not any(sentence.failed for sentence in sentences):
        return sentences

    fallbacks = central_statements(part, len(sentences) + 1, checker.note.language)
    used = {sentence.text for sentence in [*earlier, *sentences]}
    result = []
    for sentence in sentences:
        if not sentence.failed:
            result.append(sentence)
            continue
        candidates = _quotable_evidence(sentence, checker) + fallbacks
        if not candidates:  # the part states nothing, so the sentence stays, marked
            result.append(sentence)
            continue
        unused = [candidate for candidate in candidates if candidate.text not in used]
        replacement = unused[0] if unused else candidates[0]
        used.add(replacement.text)
        result.append(CheckedSentence.quoting(replacement, replaced=sentence))
    return result


def _quotable_evidence(sentence: CheckedSentence, checker: Checker) -> list[Sentence]:
    """The note's closest sentence, unless it cannot stand alone or the note denies it."""
    closest = sentence.evidence[:1]
    return [evidence for evidence in closest if checker.quotations.find(evidence.text) and stands_alone(evidence)]
