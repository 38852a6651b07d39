"""Asking the judge about a case."""

from cuaderno.notebook.checking import scoring
from cuaderno.notebook.checking.cases import Case
from cuaderno.notebook.checking.evidence import Evidence
from cuaderno.notebook.checking.judges import Judge, Judgement, WriterJudge

_PASSAGES_READ_HERE = 2  # each takes a pass of a model on this machine
_NOTHING_STATED = Judgement(entailment=0.0, contradiction=0.0, read_whole_claim=False)


def question_for(case: Case, judge: WriterJudge) -> tuple[str, str]:
    """The one premise and claim that a language model is asked about."""
    passages = _stated(case)[: _PASSAGES_READ_HERE if judge.runs_here else None]
    return "\n\n".join(passage.premise for passage in passages), case.claim.text


def needs_a_judge(case: Case) -> bool:
    return bool(_stated(case))


def hear(case: Case, judge: Judge) -> tuple[Judgement, Evidence]:
    """What the judge finds, and the passage that backs the claim best."""
    if not needs_a_judge(case):
        return _NOTHING_STATED, case.closest_passage
    if isinstance(judge, WriterJudge):
        return _ask_once(case, judge), case.closest_passage
    return _ask_passage_by_passage(case, judge)


def _ask_once(case: Case, judge: WriterJudge) -> Judgement:
    judgement = judge.judge(*question_for(case, judge))
    if judgement.entailment <= 0:
        return judgement
    entailment = max(0.0, judgement.entailment - scoring.WRITER_DISCOUNT)
    # A small model is seldom sure of a paraphrase. Its plain Yes will do if the default judge is confident too.
    if entailment < scoring.CONFIDENT_FROM and judge.second_judge is not None:
        second_opinion, _ = _ask_passage_by_passage(case, judge.second_judge)
        if scoring.is_confident(second_opinion):
            entailment = scoring.CONFIDENT_FROM
    return judgement._replace(entailment=entailment)


def _ask_passage_by_passage(case: Case, judge: Judge) -> tuple[Judgement, Evidence]:
    """An entailment model mixes up who did what across several passages."""
    heard = []
    for passage in _stated(case)[:_PASSAGES_READ_HERE]:
        judgement = judge.judge(passage.premise, case.claim.text)
        heard.append((judgement, passage))
        if scoring.is_confident(judgement):
            break
    # If none backs it, the first is the one that it is most likely about.
    best = max(heard, key=lambda pair: pair[0].entailment)
    return best if best[0].entailment > 0 else heard[0]


def _stated(case: Case) -> list[Evidence]:
    return [passage for passage in case.passages if passage.premise]
