"""Asking a model one question several times."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from cuaderno.errors import InputError, check_count, suggests_keywords
from cuaderno.language.progress import Progress
from cuaderno.notebook.ask.grouping import group_answers
from cuaderno.notebook.ask.passages import passages_for
from cuaderno.notebook.ask.results import Answer, Answers
from cuaderno.notebook.checking import Checker, open_judge
from cuaderno.notebook.client import WriterClient
from cuaderno.notebook.jobs import MAX_REPLIES, Job
from cuaderno.notebook.prompts import prompt, written_out
from cuaderno.notebook.replies import claims_in
from cuaderno.notebook.writers import Request, open_writer
from cuaderno.notes import Note, Sentence
from cuaderno.notes.sources import Source, as_note
from cuaderno.sampling.sampler import Sampler
from cuaderno.text.words import language_of

_DEFAULT_ANSWERS = 5
_MAX_ANSWER_TOKENS = 200
_STEPS = 2  # for the progress bar: writing, then grouping and checking


@suggests_keywords()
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
    job = AskJob(
        question,
        note=None if note is None else as_note(note),
        n=n,
        checker=checker,
        writer=open_writer(model, server),
        sampler=sampler,
        effort=effort,
        seed=seed,
        progress=progress,
    )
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
        super().__post_init__()
        if self.client is None:
            raise InputError(
                "ask needs a model: --model local (an open model on this machine), a hub name, a .gguf file, "
                "--model claude (paid), or --server URL --model NAME"
            )
        if not self.question.strip():
            raise InputError("the question is empty")
        if self.n is not None:
            check_count("n", self.n, MAX_REPLIES)
        self._client: WriterClient = self.client  # unlike `client`, never None
        self._judge = open_judge(self.checker)
        self._language = language_of(self.question)
        if self._language is None and self.note is not None:
            self._language = self.note.language

    def requests(self) -> list[Request]:
        text = prompt("question", self._language, question=self.question)
        if self.note is not None:
            text = prompt("with_note", self._language, text=written_out(self._passages), question=text)
        count = self.n or self._client.default_replies(if_free=_DEFAULT_ANSWERS)
        return [
            client.request("ask", text, "natural", _MAX_ANSWER_TOKENS, number=number)
            for client in self._client_for_each_effort()
            for number in range(count)
        ]

    def run(self) -> Answers:
        """The answers, even if none was finished, so that the reasons can be shown. See `require_answer`."""
        requests = self.requests()
        will_be_judged = self.note is not None or len(requests) > 1
        if self._judge is not None and will_be_judged:
            self._judge.load()

        self._report_progress("ask", 0, _STEPS)
        answers = [Answer(**asdict(reply)) for reply in self._client.write(requests)]
        self._report_progress("ask", 1, _STEPS)
        self._group_and_check([answer for answer in answers if answer.finished])

        note = self.note
        return Answers(
            question=self.question,
            answers=answers,
            grouped_by="wording" if self._judge is None else "meaning",
            model=self._client.writer.name,
            language=self._language,
            unit=note.unit if note else "line",
            excerpt=note is not None and len(self._passages) < len(note),
            seed=self._client.seed_of(answers),
            unread_pages=note.unread_pages if note else (),
        )

    def require_answer(self, result: Answers) -> None:
        self._client.require_answer(result.answers)

    def _group_and_check(self, answers: list[Answer]) -> None:
        groups = group_answers(self.question, [answer.text for answer in answers], self._language, self._judge)
        for answer, group in zip(answers, groups, strict=True):
            answer.group = group
            if self._note_checker is not None:
                answer.sentences = [self._note_checker.check(claim) for claim in claims_in(answer.text)]

    def _client_for_each_effort(self) -> list[WriterClient]:
        if self.effort is None:
            return [self._client]
        return [replace(self._client, effort=effort.strip()) for effort in self.effort.split(",")]

    @cached_property
    def _note_checker(self) -> Checker | None:
        return None if self.note is None else Checker(self.note, self._judge)

    @cached_property
    def _passages(self) -> list[Sentence]:
        if self._note_checker is None:
            return []
        return passages_for(self.question, self._note_checker.index, self._client.writer.part_size)
