"""Asking the judge about a case."""

import math
import re
from typing import NamedTuple

from cuaderno.notebook.checking import scoring
from cuaderno.notebook.checking.cases import Case
from cuaderno.notebook.checking.clauses import split_clauses
from cuaderno.notebook.checking.evidence import Claim
from cuaderno.notebook.checking.judges import Judge, Judgement, NliJudge, WriterJudge, proofreader_for
from cuaderno.notebook.checking.premises import Premise
from cuaderno.notebook.checking.scoring import Ruling
from cuaderno.notebook.checking.wording import is_near_copy, with_swaps_undone

_NOT_A_LETTER_OR_DIGIT = re.compile(r"[\W_]+")


class _Reading(NamedTuple):
    premise: Premise
    judgement: Judgement
    backing: float  # the log-odds of entailment, less its discount


def question_for(case: Case, judge: WriterJudge) -> tuple[str, str]:
    """The one premise and claim that a language model is asked about. Here, each word of it takes time."""
    premise = case.passage if judge.runs_here else case.wide_passage
    return premise.text, case.claim.text


def hear(case: Case, judge: Judge) -> tuple[Ruling, Premise]:
    """What the judge finds, and the premise that it finds to back the claim best."""
    if isinstance(judge, WriterJudge):
        ruling, premise = _ask_once(case, judge)
    else:
        ruling, premise = _ask_piece_by_piece(case, judge)
    if ruling.is_confident and not case.doubts and (proofreader := proofreader_for(judge)):
        ruling = ruling._replace(is_garbled=_is_garbled(case, premise, proofreader))
    return ruling, premise


def _ask_once(case: Case, judge: WriterJudge) -> tuple[Ruling, Premise]:
    judgement = judge.judge(*question_for(case, judge))
    backing = judgement.entailment - scoring.WRITER_DISCOUNT
    # A small model is seldom sure of a paraphrase. Its plain Yes will do if the default judge is confident too.
    second_judge = proofreader_for(judge)
    if second_judge and judgement.entailment > 0 and backing < scoring.CONFIDENT_FROM:
        second_ruling, _ = _ask_piece_by_piece(case, second_judge)
        if second_ruling.is_confident:
            backing = scoring.CONFIDENT_FROM
    ruling = Ruling(backing, judgement.entailment, judgement.contradiction, judgement.read_whole_claim)
    return ruling, Premise(case.cover, case.claim, is_one_place=False)


def _ask_piece_by_piece(case: Case, judge: Judge) -> tuple[Ruling, Premise]:
    """An entailment model is sharp on one sentence, and mixes up who did what across several."""
    readings = []
    for premise in case.premises():
        judgement = judge.judge(premise.text, _respelled(case.claim, premise))
        readings.append(_Reading(premise, judgement, judgement.entailment - _discount(case, premise)))
        if readings[-1].backing >= scoring.CONFIDENT_FROM:
            break
    best = max(readings, key=lambda reading: reading.backing)
    ruling = Ruling(
        backing=best.backing,
        entailment=max(reading.judgement.entailment for reading in readings),
        contradiction=readings[0].judgement.contradiction,
        read_whole_claim=best.judgement.read_whole_claim,
    )
    if ruling.is_confident and not case.doubts:
        ruling = ruling._replace(backing=min(best.backing, _weakest_part(case, best.premise, judge)))
    if ruling.entailment < 0 or best.premise is case.passage:
        return ruling, Premise(case.cover, case.claim, is_one_place=False)
    return ruling, best.premise


def _discount(case: Case, premise: Premise) -> float:
    """The model is easily won over by a broad premise, and by a long claim that is mostly about something else."""
    is_narrow = premise.is_one_place and not case.additions_to(premise)
    known = premise.keys
    if case.claim.is_foreign:
        new_terms = len(case.claim.terms) - len(known)
    else:
        new_terms = sum(key not in known for key in case.claim.keys)
    for_new_terms = scoring.NEW_TERM_DISCOUNT * max(0, new_terms - scoring.FREE_NEW_TERMS)
    return for_new_terms + (0 if is_narrow else scoring.BREADTH_DISCOUNT)


def _weakest_part(case: Case, premise: Premise, judge: Judge) -> float:
    """A false clause hides well in a sentence that is mostly true, and so does a wrong word in a near-copy."""
    claim = _respelled(case.claim, premise)
    clauses = split_clauses(claim)
    pairs = [(case.premise_for(clause, premise).text, clause) for clause in clauses] if len(clauses) > 1 else []
    backings = [judge.judge(*pair).entailment + scoring.CLAUSE_ALLOWANCE for pair in pairs]
    original = with_swaps_undone(case.claim, premise.sentences[0])
    if original != case.claim.text:
        backings.append(judge.judge(case.claim.text, original).entailment)  # a synonym works both ways
    return min(backings, default=math.inf)


def _respelled(claim: Claim, premise: Premise) -> str:
    """With each number and unit spelt as the note has it. The model cannot tell that 10⁶ is "un millón"."""
    spellings: dict[str, list[str]] = {}
    for term in (term for terms in premise.terms for term in terms if term.kind in ("number", "formula")):
        spellings.setdefault(term.key, []).append(term.text)
    text = claim.text
    for term in reversed(claim.terms):
        known = spellings.get(term.key, []) if term.kind in ("number", "formula") else []
        is_a_word_of_another_language = claim.is_foreign and any(spelling[0].isalpha() for spelling in known)
        if known and term.text not in known and not is_a_word_of_another_language and term.key != "%":
            text = text[: term.start] + known[0] + text[term.start + len(term.text) :]
    return text


def _is_garbled(case: Case, premise: Premise, proofreader: NliJudge) -> bool:
    """A word that the claim copies with both its neighbours is the note's own, slips and all."""
    copied = {context for sentence in premise.sentences for context in _words_in_context(sentence.text)}
    known_words = {word for _, word, _ in _words_in_context(premise.text)}
    # Names, figures and symbols look odd by nature, and are compared exactly anyway.
    exact_terms = {_bare(term.text) for term in case.claim.terms if term.kind != "word" and term.key in premise.keys}
    is_a_copy = is_near_copy(case.claim, premise.sentences[0])
    for oddness, context in zip(proofreader.oddness(case.claim.text), _words_in_context(case.claim.text), strict=True):
        threshold = scoring.ODD_IN_A_COPY_FROM if is_a_copy or case.is_rewording else scoring.ODD_FROM
        if context[1] in known_words:  # the probe takes some rare terms for slips
            threshold += scoring.KNOWN_WORD_ALLOWANCE
        if oddness >= threshold and context not in copied and context[1] not in exact_terms:
            return True
    return False


def _words_in_context(text: str) -> list[tuple[str, str, str]]:
    words = ["", *map(_bare, text.split(" ")), ""]
    return list(zip(words, words[1:], words[2:], strict=False))


def _bare(word: str) -> str:
    return _NOT_A_LETTER_OR_DIGIT.sub("", word.lower())
