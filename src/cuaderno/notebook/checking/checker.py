"""Examining a claim against a note."""

from collections.abc import Sequence
from itertools import pairwise

from cuaderno.errors import suggests_keywords
from cuaderno.language.progress import Progress
from cuaderno.notebook.checking import scoring
from cuaderno.notebook.checking.claims import claims_of
from cuaderno.notebook.checking.clauses import split_clauses
from cuaderno.notebook.checking.denials import is_disowned
from cuaderno.notebook.checking.evidence import NoteIndex, share_found
from cuaderno.notebook.checking.judges import Judge, checker_name, open_judge
from cuaderno.notebook.checking.mismatches import find_additions, substitutions
from cuaderno.notebook.checking.negation import negation_differs
from cuaderno.notebook.checking.quotations import QuotationFinder, normalized
from cuaderno.notebook.checking.scoring import Features, Findings
from cuaderno.notebook.checking.stance import denies
from cuaderno.notebook.checking.verdicts import CheckedSentence, CheckReport, Doubt
from cuaderno.notes import Note, Sentence
from cuaderno.notes.sources import Source, as_note
from cuaderno.text.terms import Term, terms_of

# Raise this with any change, here or in text/, that can alter a verdict. Stored summaries are then written anew.
RULES_VERSION = 3

_MAX_CLAIM_TERMS = 400  # bounds the time; the NLI model reads far fewer, so a longer claim cannot pass anyway
_SENTENCES_PER_CLAUSE = 2


@suggests_keywords()
def check(
    summary: Source | Sequence[str], source: Source, checker: str | None = None, *, progress: Progress | None = None
) -> CheckReport:
    """A verdict for each sentence of `summary`. A list of sentences gives exactly one result each."""
    note = as_note(source)
    claims = claims_of(summary, note)
    note_checker = Checker(note, open_judge(checker))
    sentences = []
    for done, claim in enumerate(claims):
        if progress:
            progress("check", done, len(claims))
        sentences.append(note_checker.check(claim))
    return CheckReport(sentences, checker_name(note_checker.judge), note.language, note.unit, note.unread_pages)


def checker_version(judge: Judge | None) -> str | None:
    """Changes whenever the verdicts of a checker with this judge may. None if the judge's version is not known."""
    if judge is None:
        return repr((RULES_VERSION, scoring.parameters()))
    identity = judge.identity
    if identity is None:
        return None
    return repr((RULES_VERSION, scoring.parameters(), identity))


class Checker:
    """Checks claims against one note. With no judge it is the overlap checker, which only compares words."""

    def __init__(self, note: Note, judge: Judge | None) -> None:
        self.note = note
        self.judge = judge
        self.index = NoteIndex(note)
        self.quotations = QuotationFinder(note)

    def check(self, claim: str) -> CheckedSentence:
        if quoted := self.quotations.find(claim):
            return CheckedSentence(claim, "quoted", 1.0, self._sentences_at(quoted))
        findings = self.examine(claim)
        verdict, support = scoring.verdict_of(findings)
        return CheckedSentence(claim, verdict, support, self._sentences_at(findings.evidence), findings.doubts)

    def check_against(self, claim: str, evidence: Sequence[Sentence]) -> CheckedSentence:
        """Judges a claim against just these sentences of the note. Their titles and headings count as context."""
        return Checker(Note(tuple(evidence), language=self.note.language), self.judge).check(claim)

    def examine(self, claim: str) -> Findings:
        """Measures a claim that is not a quotation."""
        claim = normalized(claim)
        if not any(character.isalnum() for character in claim):
            return Findings(evidence=[], doubts=[], overlap=0.0, features=None)
        terms = self._terms_of(claim)
        keys = [term.key for term in terms]

        # 1. Find the evidence: the few sentences that cover the claim, and a longer passage around them.
        ranking = self.index.rank(terms)
        cover = self.index.cover(terms, ranking)
        passage = self.index.passage(cover, ranking)
        shares_a_term = any(key in self.index for key in keys)

        # 2. Compare exactly, for the small changes that a judge lets through.
        additions = find_additions(terms, nearby=self.index.keys_in(passage), note=self.index)
        alterations = self._find_alterations(claim, terms, cover)
        doubts = list(dict.fromkeys(additions + alterations))
        overlap = self._overlap(keys)
        if self.judge is None:
            return Findings(cover if shares_a_term else [], doubts, overlap, features=None)

        # 3. Ask the judge about the whole claim, and about each of its clauses.
        premises = [self.index.premise(cover[:1], terms), self.index.premise(passage, terms, with_titles=True)]
        of_claim = [self.judge.judge(premise, claim) for premise in premises]
        of_clauses = [self.judge.judge(self._premise_for(clause), clause) for clause in split_clauses(claim)]
        features = Features(
            entailed=max(judgement.entailment for judgement in of_claim),
            weakest_clause=min(judgement.entailment for judgement in of_clauses),
            contradicted_clause=max(judgement.contradiction for judgement in of_clauses),
            covered=share_found(keys, self.index.keys_in(cover)),
            has_additions=bool(additions),
            has_alterations=bool(alterations),
        )
        evidence_is_relevant = shares_a_term or features.entailed > 0
        return Findings(
            evidence=cover if evidence_is_relevant else [],
            doubts=doubts,
            overlap=overlap,
            features=features,
            read_whole_claim=all(judgement.read_whole_claim for judgement in of_claim),
        )

    def _find_alterations(self, claim: str, terms: list[Term], cover: list[int]) -> list[Doubt]:
        """What the claim changes in the sentences that cover it: substitutions, a negation, or a denial."""
        evidence = [self.index.terms_at(position) for position in cover]
        doubts = substitutions(terms, evidence)
        if negation_differs(terms, evidence):
            doubts.append("negation")
        rests_on_a_task = any(sentence.is_task for sentence in self._sentences_at(cover))
        if rests_on_a_task or self._asserts_what_is_denied(claim, cover[0]):
            doubts.append("denial")
        return doubts

    def _asserts_what_is_denied(self, claim: str, position: int) -> bool:
        """Whether the claim states as a fact what the sentence at `position` denies, or only asks."""
        evidence = self.note.sentences[position].text
        only_asked = evidence.endswith("?") and not claim.endswith("?")
        denied = denies(evidence) or only_asked or is_disowned(self.note.sentences, position)
        return denied and not denies(claim)

    def _overlap(self, keys: list[str]) -> float:
        """The mean of two shares: of the claim's terms, and of its bigrams, that are anywhere in the note."""
        term_share = share_found(keys, self.index)
        bigrams = list(pairwise(keys))
        if not bigrams:
            return term_share
        return (term_share + share_found(bigrams, self.index.bigrams)) / 2

    def _premise_for(self, clause: str) -> str:
        terms = self._terms_of(clause)
        cover = self.index.cover(terms, self.index.rank(terms), max_sentences=_SENTENCES_PER_CLAUSE)
        return self.index.premise(cover, terms)

    def _terms_of(self, text: str) -> list[Term]:
        return terms_of(text, self.note.language)[:_MAX_CLAIM_TERMS]

    def _sentences_at(self, positions: list[int]) -> list[Sentence]:
        return [self.note.sentences[position] for position in positions]
