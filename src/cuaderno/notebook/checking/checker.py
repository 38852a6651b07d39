"""Examining a claim against a note."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import pairwise

from cuaderno.errors import InputError, has_extra, require_extra
from cuaderno.notebook.checking.denials import denies, disowned
from cuaderno.notebook.checking.evidence import NoteIndex
from cuaderno.notebook.checking.guards import alterations, strays
from cuaderno.notebook.checking.scoring import Findings, verdict_of
from cuaderno.notebook.checking.verdicts import CheckedSentence, CheckReport
from cuaderno.notebook.sources import Source, as_note
from cuaderno.notes import Note
from cuaderno.text.sentences import split_sentences
from cuaderno.text.terms import Term, terms_of

CHECKERS = ("entailment", "overlap")
_CLAUSE_START = re.compile(
    r"(?<=[,;:]) (?=(?:and|but|while|which|who|with|including|as|after|\w+ing|y|que|con|lo que|tras|\w+ndo)\b)"
    r"|; | (?=(?:and|but|while|because|y|pero|mientras|porque|aunque) )"
)
_MOST_CLAUSES = 3
_MOST_TERMS = 400  # far more than the entailment model reads, so a longer claim cannot pass
Progress = Callable[[str, int, int], None]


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
    return CheckReport(sentences, judge.name, judge.note.language, judge.note.unit, judge.note.unread_pages)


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
        return places if in_a_row and places and not disowned(self.note.sentences, places[-1]) else []

    def examine(self, claim: str) -> Findings:
        index, claim = self.index, " ".join(unicodedata.normalize("NFC", claim).split())
        if not any(map(str.isalnum, claim)):
            return Findings([], [], 0.0, {})
        terms = self._terms(claim)
        keys, ranked = [term.key for term in terms], index.ranked(terms)
        cover = index.cover(terms, ranked)
        passage = index.passage(cover, ranked)
        brought = strays(terms, set().union(*map(index.keys, passage)), index)
        altered = alterations(terms, [index.terms(place) for place in cover]) + self._denial(claim, cover[0])
        doubts, known = list(dict.fromkeys(brought + altered)), sum(key in index for key in keys)
        pairs = [pair in index.pairs for pair in pairwise(keys)] or [bool(known)]
        overlap = (known / (len(keys) or 1) + sum(pairs) / len(pairs)) / 2
        if self.name == "overlap":
            return Findings(cover if known else [], doubts, overlap, {})
        from cuaderno.notebook.checking.entailment import judge

        wholes = judge(index.text(cover[:1], terms), claim), judge(index.text(passage, terms, titled=True), claim)
        clauses = [judge(self._evidence_for(clause), clause) for clause in _clauses(claim)]
        covered = set().union(*map(index.keys, cover))
        features = {
            "entailed": max(judgement.entailment for judgement in wholes),
            "weakest_clause": min(judgement.entailment for judgement in clauses),
            "contradicted_clause": max(judgement.contradiction for judgement in clauses),
            "covered": sum(key in covered for key in keys) / (len(keys) or 1),
            "stray": float(bool(brought)),
            "altered": float(bool(altered)),
            "bias": 1.0,
        }
        whole = all(judgement.whole for judgement in wholes)
        return Findings(cover if known or features["entailed"] > 0 else [], doubts, overlap, features, whole)

    def _terms(self, text: str) -> list[Term]:
        return terms_of(text, self.note.language)[:_MOST_TERMS]

    def _evidence_for(self, clause: str) -> str:
        terms = self._terms(clause)
        return self.index.text(self.index.cover(terms, self.index.ranked(terms), most=2), terms)

    def _denial(self, claim: str, place: int) -> list[str]:
        evidence = self.note.sentences[place].text
        only_asked = evidence.endswith("?") and not claim.endswith("?")
        denied = denies(evidence) or only_asked or disowned(self.note.sentences, place)
        return ["denial"] if denied and not denies(claim) else []


def _clauses(claim: str) -> list[str]:
    """A false clause hides well in a sentence that is mostly true, so each is also judged alone."""
    clauses: list[str] = []
    for piece in _CLAUSE_START.split(claim):
        if clauses and (min(len(piece.split()), len(clauses[-1].split())) < 5 or len(clauses) == _MOST_CLAUSES):
            clauses[-1] += " " + piece
        else:
            clauses.append(piece)
    return clauses


def _wording(sentence: str) -> str:
    """A sentence without what does not change its words: spacing, quote style, its capital and its full stop."""
    text = re.sub("[“”«»]", '"', re.sub("[‘’]", "'", " ".join(unicodedata.normalize("NFC", sentence).split())))
    text = text.replace("**", "").replace("`", "") if "$" not in text else text
    return (text[:1].lower() + text[1:]).rstrip(". ")
