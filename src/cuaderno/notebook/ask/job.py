"""Asking more than once, and measuring how far the answers agree in meaning."""

import math
from collections import Counter
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from cuaderno.errors import InputError, check_count
from cuaderno.notebook.ask.grouping import group
from cuaderno.notebook.checking import CheckedSentence, Checker
from cuaderno.notebook.checking.checker import Progress, checker_name, warm_up
from cuaderno.notebook.jobs import MAX_REPLIES, Job, mean_entropy
from cuaderno.notebook.prompts import prompt, written_out
from cuaderno.notebook.sources import Source, as_note
from cuaderno.notebook.summarize.drafts import claims_in
from cuaderno.notebook.writers import Reply, Request, open_writer
from cuaderno.notebook.writers.base import require_answer
from cuaderno.notes import Note, Sentence
from cuaderno.sampling.formulas import entropy
from cuaderno.sampling.sampler import Sampler
from cuaderno.text.terms import terms_of
from cuaderno.text.words import language_of


@dataclass
class Answer(Reply):
    group: int | None = None  # 0 is the largest; None if the answer was not finished
    sentences: list[CheckedSentence] = field(default_factory=list)  # checked against the note, if there is one


@dataclass
class Answers:
    """Agreement is not truth: a model can give the same wrong answer every time."""

    question: str
    answers: list[Answer]
    grouped_by: str  # "meaning", or "wording" without the entailment model
    model: str
    language: str | None
    unit: str
    excerpt: bool  # the note was too long, so the model read the passages that bear on the question
    seed: int | None
    unread_pages: tuple[int, ...] = ()  # pages of the note that had no text to read

    @property
    def groups(self) -> list[int]:
        """Each group's size, largest first."""
        return sorted(Counter(a.group for a in self.answers if a.finished).values(), reverse=True)

    @property
    def semantic_entropy(self) -> float | None:
        """In bits, over the groups. It takes two finished answers to measure."""
        total = sum(self.groups)
        return entropy([size / total for size in self.groups]) if total > 1 else None

    @property
    def max_entropy(self) -> float:
        return math.log2(sum(self.groups) or 1)

    @property
    def mean_entropy(self) -> float | None:
        return mean_entropy(list(self.answers))

    @property
    def cost_usd(self) -> float:
        return sum(answer.cost_usd for answer in self.answers)

    def to_dict(self) -> dict[str, Any]:
        answers = [vars(a) | {"sentences": [sentence.to_dict() for sentence in a.sentences]} for a in self.answers]
        names = "groups", "semantic_entropy", "max_entropy", "cost_usd"
        return vars(self) | {"answers": answers} | {name: getattr(self, name) for name in names}


def ask(
    question: str,
    model: Any = None,
    *,
    note: Source | None = None,
    n: int | None = None,
    checker: str | None = None,
    sampler: Sampler | None = None,
    effort: str | None = None,
    seed: int | None = None,
    server: str | None = None,
    progress: Progress | None = None,
) -> Answers:
    """`n` answers at temperature 1, grouped. With Claude, `effort="low,high"` gives `n` at each."""
    shared: dict[str, Any] = {"sampler": sampler, "effort": effort, "seed": seed, "progress": progress}
    source = None if note is None else as_note(note)
    job = AskJob(question, source, n, checker, writer=open_writer(model, server), **shared)
    result = job.run()
    job.require_answer(result)
    return result


@dataclass
class AskJob(Job):
    question: str
    note: Note | None = None
    n: int | None = None
    checker: str | None = None

    def __post_init__(self) -> None:
        if self.writer is None:
            raise InputError(
                "ask needs a model: --model local (an open model on this machine), a hub name, a .gguf file, "
                "--model claude (paid), or --server URL --model NAME"
            )
        super().__post_init__()
        if not self.question.strip():
            raise InputError("the question is empty")
        self.n = (1 if self.writer.paid else 5) if self.n is None else self.n
        check_count("n", self.n, MAX_REPLIES)
        self.checker = checker_name(self.checker)
        self._language = language_of(self.question) or (self.note.language if self.note else None)

    def requests(self) -> list[Request]:
        text = prompt("question", self._language, question=self.question)
        if self.note:
            text = prompt("with_note", self._language, text=written_out(self._passages), question=text)
        efforts = [None] if self.effort is None else [effort.strip() for effort in self.effort.split(",")]
        return [
            self._request("ask", "natural", text, 200, number, effort=effort)
            for effort in efforts
            for number in range(self.n or 1)
        ]

    def run(self) -> Answers:
        assert self.writer
        requests = self.requests()
        if self.note or len(requests) > 1:
            warm_up(self.checker)
        self._report("ask", 0, 2)
        answers = [Answer(**asdict(reply)) for reply in self.writer.write(requests)]
        finished = [answer for answer in answers if answer.finished]
        self._report("ask", 1, 2)
        by_meaning = self.checker == "entailment"
        for answer, number in zip(
            finished, group(self.question, [a.text for a in finished], self._language, by_meaning), strict=True
        ):
            answer.group = number
            answer.sentences = [self._checker.check(claim) for claim in claims_in(answer.text)] if self.note else []
        excerpt = bool(self.note and len(self._passages) < len(self.note))
        about = self.writer.name, self._language, self.note.unit if self.note else "line", excerpt
        return Answers(
            self.question,
            answers,
            "meaning" if by_meaning else "wording",
            *about,
            self.reported_seed,
            self.note.unread_pages if self.note else (),
        )

    def require_answer(self, result: Answers) -> None:
        assert self.writer
        require_answer(self.writer, result.answers)

    @cached_property
    def _checker(self) -> Checker:
        assert self.note
        return Checker(self.note, self.checker)

    @cached_property
    def _passages(self) -> list[Sentence]:
        """The whole note if it fits; else the sentences that share most with the question, and their neighbours."""
        assert self.note and self.writer
        sentences, room = self.note.sentences, self.writer.part_size
        if sum(len(sentence.text) for sentence in sentences) <= room:
            return list(sentences)
        ranked, chosen = self._checker.index.ranked(terms_of(self.question, self.note.language)), []
        for place in dict.fromkeys(best + step for best in ranked for step in (0, 1, -1)):
            if 0 <= place < len(sentences) and len(sentences[place].text) <= room:
                room -= len(sentences[place].text)
                chosen.append(place)
        return [sentences[place] for place in sorted(chosen)]
