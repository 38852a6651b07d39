"""Who decides whether a claim follows from its evidence."""

import threading
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from cuaderno.errors import InputError, has_extra, require_extra

if TYPE_CHECKING:
    from cuaderno.notebook.checking.nli_model import NliModel

CheckerName = Literal["entailment", "overlap"]
NLI_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"


class Judgement(NamedTuple):
    """`entailment` and `contradiction` are log-odds: 0 is even, and above 0 is more likely than not."""

    entailment: float
    contradiction: float
    read_whole_claim: bool


class Judge(Protocol):
    @property
    def identity(self) -> str | None:
        """Changes whenever the judgements may. None if it is not known; finding it out loads no model."""

    def load(self) -> None:
        """Gets ready to judge, so that a failure shows before a writer is paid. Calling it is optional."""

    def judge(self, premise: str, claim: str) -> Judgement: ...


class NliJudge:
    """A multilingual natural language inference (NLI) model that runs on this machine. Threads may share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # Drafts and answers repeat one another, so the same pair often comes again.
        self._cached_judge = lru_cache(maxsize=4096)(self._run_model)

    @property
    def identity(self) -> str | None:
        from cuaderno.models.revisions import revision_of  # the models package is slow to import

        revision = revision_of(NLI_MODEL)
        return f"{NLI_MODEL}@{revision}" if revision else None

    def load(self) -> None:
        with self._lock:
            _ = self._model

    def judge(self, premise: str, claim: str) -> Judgement:
        return self._cached_judge(premise, claim)

    def _run_model(self, premise: str, claim: str) -> Judgement:
        with self._lock:
            log_odds, read_whole_claim = self._model.classify(premise, claim)
        return Judgement(log_odds["entailment"], log_odds["contradiction"], read_whole_claim)

    @cached_property
    def _model(self) -> "NliModel":
        from cuaderno.notebook.checking.nli_model import NliModel  # imports PyTorch

        return NliModel(NLI_MODEL)


NLI_JUDGE = NliJudge()  # one for the process, so that its model is loaded once


def open_judge(checker: str | None) -> Judge | None:
    """The judge of the checker that the user named, or of the best one installed. The overlap checker has none."""
    if checker is None:
        return NLI_JUDGE if has_extra("local") else None
    if checker == "overlap":
        return None
    if checker == "entailment":
        require_extra("local", "The entailment checker")
        return NLI_JUDGE
    raise InputError(f"checker must be entailment or overlap; got {checker!r}")


def checker_name(judge: Judge | None) -> CheckerName:
    return "overlap" if judge is None else "entailment"
