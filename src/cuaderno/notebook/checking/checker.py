"""From a claim and a note to a score and a verdict. docs/checker.md says how the numbers here were fitted."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from cuaderno.errors import InputError, has_extra, require_extra
from cuaderno.notebook.checking.evidence import NoteIndex
from cuaderno.notebook.checking.guards import alterations, strays
from cuaderno.notebook.checking.verdicts import CheckedSentence, CheckReport, Verdict
from cuaderno.notebook.denials import denies, disowned
from cuaderno.notebook.sources import Source, as_note
from cuaderno.notebook.terms import terms_of
from cuaderno.notes import Note
from cuaderno.notes.sentences import split_sentences

CHECKERS = ("entailment", "overlap")
WEIGHTS = {
    "closest": 0.15,
    "passage": 0.15,
    "contradiction": -0.11,
    "new_words": -0.46,
    "stray": -0.8,
    "altered": -0.4,
    "bias": 0.9,
}
SUPPORTED_FROM, NOT_FOUND_UNDER = 0.75, 0.3
OVERLAP_NOT_FOUND_UNDER = 0.2
_MOST_TERMS = 400  # far more than the entailment model reads, so a longer claim cannot pass
Progress = Callable[[str, int, int], None]


class Findings(NamedTuple):
    """All that is measured of a claim that is not a quotation."""

    evidence: list[int]
    doubts: list[str]
    overlap: float  # the mean of two shares: of its terms, and of its pairs of terms, that the note has
    features: dict[str, float]  # what WEIGHTS weighs; empty for the overlap checker
    whole: bool = True


def checker_name(name: str | None) -> str:
    if name is not None and name not in CHECKERS:
        raise InputError(f"checker must be {' or '.join(CHECKERS)}; got {name!r}")
    if name == "entailment":
        require_extra("local", "The entailment checker")
    return name or ("entailment" if has_extra("local") else "overlap")


def warm_up(name: str | None) -> None:
    """Loads the checker's model, so that a failure shows before anything is paid for."""
    if name == "entailment":
        from cuaderno.notebook.checking.entailment import load

        load()


def check(
    summary: Source | Sequence[str], source: Source, checker: str | None = None, *, progress: Progress | None = None
) -> CheckReport:
    """A verdict for each sentence of `summary`. A list of sentences gives exactly one result each."""
    if isinstance(summary, list | tuple):
        if not all(isinstance(claim, str) for claim in summary):
            raise InputError("a summary given as a list must hold one str for each sentence")
        claims = list(summary)
    else:
        claims = [sentence.text for sentence in as_note(summary)]  # type: ignore[arg-type]
    judge, sentences = Checker(as_note(source), checker), []
    for done, claim in enumerate(claims):
        if progress:
            progress("check", done, len(claims))
        sentences.append(judge.check(claim))
    return CheckReport(sentences, judge.name, judge.note.language, judge.note.unit)


class Checker:
    def __init__(self, note: Note, name: str | None = None) -> None:
        self.note, self.name = note, checker_name(name)
        self.index = NoteIndex(note)
        self._by_wording = {_wording(s.text): place for place, s in reversed(list(enumerate(note)))}

    def check(self, claim: str) -> CheckedSentence:
        if quoted := self.quotation(claim):
            return CheckedSentence(claim, "quoted", 1.0, [self.note.sentences[place] for place in quoted])
        findings = self.examine(claim)
        verdict, support = verdict_of(findings)
        return CheckedSentence(
            claim, verdict, support, [self.note.sentences[i] for i in findings.evidence], findings.doubts
        )

    def quotation(self, claim: str) -> list[int]:
        """Where the note has this whole sentence, or these whole sentences in a row; if it does."""
        parts = [claim] if _wording(claim) in self._by_wording else split_sentences(claim, self.note.language)
        places = [self._by_wording.get(_wording(part), -1) for part in parts]
        in_a_row = -1 not in places and all(b == a + 1 for a, b in pairwise(places))
        return places if in_a_row and not any(disowned(self.note.sentences, p) for p in places[-1:]) else []

    def examine(self, claim: str) -> Findings:
        index, claim = self.index, " ".join(unicodedata.normalize("NFC", claim).split())
        terms = terms_of(claim, self.note.language)[:_MOST_TERMS]
        keys, ranked = [term.key for term in terms], index.ranked(terms)
        if not any(map(str.isalnum, claim)):
            return Findings([], [], 0.0, {})
        cover = index.cover(terms, ranked)
        passage = index.passage(cover, ranked)
        nearby = set().union(*map(index.keys, passage))
        brought = strays(terms, nearby, index)
        altered = alterations(terms, [index.terms(place) for place in cover])
        closest_text = self.note.sentences[cover[0]].text
        asked = closest_text.endswith("?") and not claim.endswith("?")
        if (denies(closest_text) or asked or disowned(self.note.sentences, cover[0])) and not denies(claim):
            altered.append("denial")
        found = list(dict.fromkeys(brought + altered))
        known = sum(key in index for key in keys)
        pairs = [pair in index.pairs for pair in pairwise(keys)] or [bool(known)]
        overlap = (known / (len(keys) or 1) + sum(pairs) / len(pairs)) / 2
        if self.name == "overlap":
            return Findings(cover if known else [], found, overlap, {})
        from cuaderno.notebook.checking.entailment import judge

        closest, wider = judge(index.text(cover[:1]), claim), judge(index.text(passage, titled=True), claim)
        features = {
            "closest": closest.entailment,
            "passage": wider.entailment,
            "contradiction": closest.contradiction,
            "new_words": math.log1p(len(keys) - known),
            "stray": float(bool(brought)),
            "altered": float(bool(altered)),
            "bias": 1.0,
        }
        return Findings(
            cover if known or wider.entailment > 0 else [], found, overlap, features, closest.whole and wider.whole
        )


def verdict_of(findings: Findings) -> tuple[Verdict, float]:
    if not findings.features:  # shared words never earn "supported"
        verdict: Verdict = "not_found" if findings.overlap < OVERLAP_NOT_FOUND_UNDER else "uncertain"
        return verdict, findings.overlap * (0.5 if findings.doubts else 0.95)
    support = 1 / (1 + math.exp(-sum(WEIGHTS[name] * value for name, value in findings.features.items())))
    if findings.doubts or not findings.whole:
        support = min(support, SUPPORTED_FROM - 0.01)
    if support >= NOT_FOUND_UNDER:
        return "supported" if support >= SUPPORTED_FROM else "uncertain", support
    # The model also calls unrelated sentences contradictory, so the claim must be about the evidence.
    return "contradicted" if findings.features[
        "contradiction"
    ] > 0 and findings.overlap >= 0.35 else "not_found", support


def _wording(sentence: str) -> str:
    """A sentence without what does not change its words: spacing, quote style, its capital and its full stop."""
    text = re.sub("[“”«»]", '"', re.sub("[‘’]", "'", " ".join(unicodedata.normalize("NFC", sentence).split())))
    text = text.replace("**", "").replace("`", "") if "$" not in text else text
    return (text[:1].lower() + text[1:]).rstrip(". ")
