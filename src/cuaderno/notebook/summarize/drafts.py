"""Choosing among a part's drafts, and mending the one chosen."""

import re
from collections.abc import Sequence

from cuaderno.errors import InputError
from cuaderno.notebook.checking import CheckedSentence, Checker
from cuaderno.notebook.checking.verdicts import mean_support
from cuaderno.notebook.summarize.extractive import central, stands_alone
from cuaderno.notebook.summarize.summary import Draft
from cuaderno.notes import Note, Sentence, note_from_text
from cuaderno.text.terms import keys_of
from cuaderno.text.words import is_foreign

_ABOUT_THE_NOTE = re.compile(r"(?:the|these|this|los|estos|el|este) (?:notes|text|apuntes|texto)\b", re.IGNORECASE)
_SPARE_SENTENCES = 3
_LABEL = re.compile(r"^(?:resumen|summary|idea principal|main point|definición|definition)\s*:\s*", re.IGNORECASE)


def claims_in(text: str) -> list[str]:
    """A reply's sentences, without markup, repeats, or a line such as "Here is the summary:"."""
    try:
        sentences = note_from_text(text)
    except InputError:
        return []
    return list(dict.fromkeys(_LABEL.sub("", s.text) for s in sentences if not s.text.endswith(":")))


def choose(drafts: Sequence[Draft], count: int, checker: Checker, first_is_stable: bool) -> list[CheckedSentence]:
    """The checked sentences of the draft that the note and the other drafts back best. It scores each draft."""
    language = checker.note.language
    claims = {index: own for index, draft in enumerate(drafts) if (own := claims_in(draft.text))}
    witnesses = {
        i: Checker(Note(tuple(Sentence(c, 1, 1) for c in own), None, language), checker.name)
        for i, own in claims.items()
    }
    checked = {index: _best(own, count, checker) for index, own in claims.items()}
    for index, sentences in checked.items():
        others = [other for other in claims if other != index]
        if first_is_stable:  # a stable draft is the likeliest text, so its agreeing shows little
            others = [other for other in others if other] or others
        drafts[index].support = mean_support(sentences)
        if others:
            drafts[index].agreement = mean_support(
                [witnesses[other].check(s.text) for other in others for s in sentences]
            )
    if not checked:
        return []

    def merit(index: int) -> float:
        draft = drafts[index]
        foreign = is_foreign(draft.text, language)
        well_formed = sum(_reads_well(sentence.text) for sentence in checked[index]) / count
        keys = [key for sentence in checked[index] for key in keys_of(sentence.text, language)]
        # A small model misspells and invents terms, which the entailment model hardly notices.
        own_words = sum(key in checker.index for key in keys) / (len(keys) or 1)
        return 2 * (draft.support or 0) + (draft.agreement or 0) + well_formed + own_words - 9 * foreign

    drafts[best := max(checked, key=merit)].chosen = True
    return checked[best]


def _reads_well(claim: str) -> bool:
    """A whole statement about the subject, rather than a fragment or a remark on the note."""
    return len(claim.split()) > 5 and claim.rstrip('"”»)').endswith(".") and not _ABOUT_THE_NOTE.match(claim)


def _best(claims: list[str], count: int, checker: Checker) -> list[CheckedSentence]:
    """Of a draft that runs over, the sentences that the note backs best, in their order."""
    checked = [checker.check(claim) for claim in claims[: count + _SPARE_SENTENCES]]
    kept = sorted(checked, key=lambda sentence: -sentence.support - 0.3 * _reads_well(sentence.text))[:count]
    return [sentence for sentence in checked if sentence in kept]


def mend(
    sentences: list[CheckedSentence], part: Sequence[Sentence], earlier: Sequence[CheckedSentence], checker: Checker
) -> list[CheckedSentence]:
    """Puts a sentence of the note in the place of each that failed. The overlap checker only marks."""
    if checker.name == "overlap" or not any(sentence.failed for sentence in sentences):
        return sentences
    spares = [part[place] for place in central(part, len(sentences) + 1, checker.note.language)]
    used, mended = {sentence.text for sentence in [*earlier, *sentences]}, []
    for sentence in sentences:
        if sentence.failed:
            fitting = [s for s in sentence.evidence[:1] if checker.quotation(s.text) and stands_alone(s)] + spares
            own = next((s for s in fitting if s.text not in used), fitting[0])
            used.add(own.text)
            sentence = CheckedSentence.quoting(own, replaced=sentence)
        mended.append(sentence)
    return mended
