"""Who decides whether a claim follows from its evidence."""

import os
import threading
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from cuaderno.errors import CuadernoError, InputError, notify

if TYPE_CHECKING:
    from cuaderno.notebook.checking.nli_model import NliModel
    from cuaderno.writers import Writer

CheckerName = Literal["entailment", "overlap"]
NLI_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"

_QUESTION = (
    "Text:\n{premise}\n\nClaim: {claim}\n\nIs the claim fully supported by the text?{strictly} Answer Yes or No."
)
# A small model that is told this says No to true claims too.
_STRICTLY = " It is not if it adds or changes any detail, or if it is garbled or incomplete."
_NOT_ASKED = -10.0  # the log-odds of a contradiction, from a judge that is asked only for Yes or No
_LONGEST_CLAIM = 2000  # characters that a writer is asked about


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
    """A natural language inference (NLI) model that runs on this machine. Threads may share it."""

    def __init__(self, name: str = NLI_MODEL) -> None:
        self.name = name
        self._lock = threading.Lock()
        # Drafts and answers repeat one another, so the same pair often comes again.
        self._cached_judge = lru_cache(maxsize=4096)(self._run_model)

    @property
    def identity(self) -> str | None:
        from cuaderno.notebook.checking.nli_model import revision_as_it_runs  # imports Numba

        revision = revision_as_it_runs(self.name)
        return f"{self.name}@{revision}" if revision else None

    def load(self) -> None:
        with self._lock:
            _ = self._model

    def judge(self, premise: str, claim: str) -> Judgement:
        return self._cached_judge(premise, claim)

    def _run_model(self, premise: str, claim: str) -> Judgement:
        with self._lock:
            log_odds, read_whole_claim = self._model.classify(premise, claim)
        return Judgement(log_odds["entailment"], log_odds.get("contradiction", _NOT_ASKED), read_whole_claim)

    @cached_property
    def _model(self) -> "NliModel":
        from cuaderno.notebook.checking.nli_model import NliModel  # imports Numba

        return NliModel(self.name)


class WriterJudge:
    """A language model that is asked for Yes or No: an open one here, a server's, or Claude."""

    def __init__(self, writer: "Writer") -> None:
        from cuaderno.writers.local import LocalWriter

        self.writer = writer
        self.name = writer.name
        self.runs_here = isinstance(writer, LocalWriter)
        self._log_odds: dict[str, float] = {}  # by prompt, so that nothing is paid for twice

    @property
    def identity(self) -> str | None:
        return None if self.writer.identity is None else repr((self.writer.identity, self._prompt("", "")))

    @cached_property
    def second_judge(self) -> NliJudge | None:
        """An open model's Yes is seldom sure, and the default judge may back it."""
        return default_judge("no second opinion is asked") if self.runs_here else None

    def load(self) -> None:
        """A writer loads or connects at its first request."""

    def judge(self, premise: str, claim: str) -> Judgement:
        self.ask_at_once([(premise, claim)])
        return Judgement(self._log_odds[self._prompt(premise, claim)], _NOT_ASKED, len(claim) <= _LONGEST_CLAIM)

    def ask_at_once(self, pairs: Sequence[tuple[str, str]]) -> None:
        """A server or Claude answers these side by side. `judge` then finds the answers ready."""
        if prompts := self._new_prompts(pairs):
            self._log_odds.update(zip(prompts, self.writer.log_odds_of_yes(prompts), strict=True))

    def estimate(self, pairs: Sequence[tuple[str, str]]) -> tuple[float, float]:
        """The likely cost of judging these premises and claims, and the worst case, in USD."""
        prompts = self._new_prompts(pairs)
        return self.writer.estimate(self.writer.yes_or_no_requests(prompts)) if prompts else (0.0, 0.0)

    def _prompt(self, premise: str, claim: str) -> str:
        strictly = "" if self.runs_here else _STRICTLY
        return _QUESTION.format(premise=premise, claim=claim[:_LONGEST_CLAIM], strictly=strictly)

    def _new_prompts(self, pairs: Sequence[tuple[str, str]]) -> list[str]:
        prompts = dict.fromkeys(self._prompt(premise, claim) for premise, claim in pairs)
        return [prompt for prompt in prompts if prompt not in self._log_odds]


NLI_JUDGE = NliJudge()  # one for the process, so that its model is loaded once


def check_checker(checker: str | None) -> None:
    if checker not in (None, "entailment", "overlap"):
        raise InputError(f"checker must be entailment or overlap; got {checker!r}")


def open_judge(checker: str | None, judge: Any = None) -> Judge | None:
    """The judge that the user named, or else the default one. The overlap checker has none.

    `judge` is a writer, or anything that `--model` takes, or the name or folder of an entailment model.
    """
    check_checker(checker)
    if judge is not None:
        if checker == "overlap":
            raise InputError("the overlap checker asks no judge: leave out --judge or --checker")
        return _named_judge(judge)
    if checker is None:
        return default_judge("only words are compared")
    return NLI_JUDGE if checker == "entailment" else None


def default_judge(otherwise: str) -> NliJudge | None:
    """None if its model is not on disk and cannot be downloaded. `otherwise` tells the user what happens then."""
    from cuaderno.models.hub_files import require_within_reach  # imports Numba

    try:
        require_within_reach(NLI_MODEL)
    except CuadernoError as error:
        notify(f"{otherwise}, since the judge cannot be loaded: {error}")
        return None
    return NLI_JUDGE


def checker_name(judge: Judge | None) -> CheckerName:
    return "overlap" if judge is None else "entailment"


def judge_name(judge: Judge | None) -> str | None:
    return judge.name if isinstance(judge, NliJudge | WriterJudge) else None


def _named_judge(judge: Any) -> Judge:
    from cuaderno.writers import open_judge_writer
    from cuaderno.writers.local import LocalWriter

    writer = open_judge_writer(judge)
    assert writer is not None
    if isinstance(writer, LocalWriter) and writer.is_named and _is_an_entailment_model(writer.name):
        return _nli_judge(os.path.expanduser(writer.name))
    return WriterJudge(writer)


def _is_an_entailment_model(name: str) -> bool:
    """Only the model's configuration is read."""
    from cuaderno.models.backends import is_gguf
    from cuaderno.models.loading import check_name

    name = os.path.expanduser(name)
    check_name(name)
    if is_gguf(name):
        return False
    from cuaderno.notebook.checking.nli_model import is_a_classifier  # imports Numba

    return is_a_classifier(name)


@cache
def _nli_judge(name: str) -> NliJudge:
    return NLI_JUDGE if name == NLI_MODEL else NliJudge(name)
