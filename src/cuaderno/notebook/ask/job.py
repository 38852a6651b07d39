"""Answering a question: from the notes, by a model, or by a model from the notes."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from cuaderno.errors import InputError, check_count, suggests_keywords
from cuaderno.language.progress import Progress
from cuaderno.notebook.ask import confidence
from cuaderno.notebook.ask.citing import MAX_ANSWER_TOKENS, CitedReply, CitingWriter
from cuaderno.notebook.ask.confidence import NOTHING_NEAR_UNDER, QUOTES_SHOWN
from cuaderno.notebook.ask.grouping import group_answers
from cuaderno.notebook.ask.reading import Reading, read_for
from cuaderno.notebook.ask.results import Answer, Answers
from cuaderno.notebook.checking import Checker, open_judge
from cuaderno.notebook.checking.judges import Judge, check_checker
from cuaderno.notebook.client import WriterClient
from cuaderno.notebook.jobs import MAX_REPLIES, Job
from cuaderno.notebook.prompts import prompt
from cuaderno.notebook.retrieval import Quote
from cuaderno.notebook.retrieval.query import checked_query
from cuaderno.notes import Note
from cuaderno.notes.exclusions import Exclude
from cuaderno.notes.sources import Source
from cuaderno.sampling.sampler import Sampler
from cuaderno.text.words import language_of
from cuaderno.writers import Reply, Request, Writer, open_writers
from cuaderno.writers.base import SURE

_DEFAULT_ANSWERS = 5  # with no notes, where agreement is all that there is to go by
_STEPS = 2  # for the progress bar: writing, then grouping and checking


@suggests_keywords(aliases={"note": "notes"})
def ask(
    question: str,
    model: Any = None,
    *,
    notes: Source | None = None,
    exclude: Exclude = None,
    n: int | None = None,
    method: str | None = None,
    judge: Any = None,
    index: bool = True,
    checker: str | None = None,
    sampler: Sampler | None = None,
    effort: str | None = None,
    seed: int | None = None,
    server: str | None = None,
    progress: Progress | None = None,
) -> Answers:
    """With `notes`, the passages that answer, or `found=False`; a `model` then writes from them.

    With only a model, `n` answers at temperature 1, grouped. With Claude, `effort="low,high"` gives `n` at each.
    """
    writer, judge_writer = open_writers(model, judge, server)
    job = AskJob(
        question,
        notes=notes,
        exclude=exclude,
        n=n,
        checker=checker,
        method=method,
        judge=judge_writer,
        keep_index=index,
        writer=writer,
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
    notes: Source | None = None
    n: int | None = None
    checker: str | None = None
    method: str | None = None
    judge: Writer | None = None  # decides whether the passages answer
    keep_index: bool = True
    exclude: Exclude = None

    def __post_init__(self) -> None:
        super().__post_init__()
        checked_query(self.question)
        if self.notes is None and self.client is None:
            raise InputError(
                "ask needs --notes PATH, to answer from your notes, or a model: --model local (an open model on this "
                "machine), a hub name, a .gguf file, --model claude (paid), or --server URL --model NAME"
            )
        if self.notes is None and (self.method or self.judge or self.exclude):
            raise InputError("a method, a judge and exclusions are for searching notes: add --notes PATH")
        if self.client is None and (self.n is not None or self.sampler is not None):
            raise InputError("-n and sampling settings need --model: without one, the answer quotes the notes")
        if self.n is not None:
            check_count("n", self.n, MAX_REPLIES)
        for client in self._clients:
            client.controls("natural")  # refuses a setting that the writer cannot honour, before the notes are read
        check_checker(self.checker)

    @cached_property
    def _entailment(self) -> Judge | None:
        """Only what a model wrote is judged."""
        return open_judge(self.checker) if self.client else None

    @cached_property
    def reading(self) -> Reading | None:
        """The search, which is free. It is done once, since the estimate needs it too."""
        if self.notes is None:
            return None
        has_reader = self.writer is not None or self.judge is not None
        return read_for(
            self.question, self.notes, self.exclude, self.method, self.keep_index, self.progress, whole=has_reader
        )

    def requests(self) -> list[Request]:
        if self.reading is None:
            text = prompt("question", self._language, question=self.question)
            return [
                client.request("ask", text, "natural", MAX_ANSWER_TOKENS, number=number)
                for client in self._clients
                for number in range(self.n or client.default_replies(if_free=_DEFAULT_ANSWERS))
            ]
        if self.writer is None or not self._is_worth_reading(self.reading):
            return []
        return self._citing_writer(self.reading, self.writer).requests()

    def estimate(self) -> tuple[float, float]:
        likely, worst = super().estimate()
        if self.judge and self.judge.paid and self.reading and self._is_worth_reading(self.reading):
            requests = self.judge.yes_or_no_requests([self._judge_prompt(self.reading, self.judge)])
            judge_likely, judge_worst = self.judge.estimate(requests)
            return likely + judge_likely, worst + judge_worst
        return likely, worst

    def run(self) -> Answers:
        """The answers, even if none was finished, so that the reasons can be shown. See `require_answer`."""
        result = Answers(
            question=self.question,
            answers=[],
            grouped_by="wording" if self._entailment is None else "meaning",
            model=self.writer.name if self.writer else None,
            language=self._language,
        )
        if self.reading is not None:
            self._answer_from_notes(result, self.reading)
        elif self.client is not None:
            requests = self.requests()
            self._start_writing(will_be_judged=len(requests) > 1)
            result.answers = [_as_answer(reply) for reply in self.client.write(requests)]
            self._report_progress("ask", 1, _STEPS)

        finished = [answer for answer in result.answers if answer.finished]
        groups = group_answers(self.question, [answer.text for answer in finished], self._language, self._entailment)
        for answer, group in zip(finished, groups, strict=True):
            answer.group = group
        if self.client is not None:
            result.seed = self.client.seed_of(result.answers)
        return result

    def require_answer(self, result: Answers) -> None:
        if self.client is not None and result.answers:
            self.client.require_answer(result.answers)

    def _answer_from_notes(self, result: Answers, reading: Reading) -> None:
        result.method = reading.method
        result.unknown_words = reading.unknown_words
        result.is_foreign = reading.language is not None and self._language != reading.language
        result.quotes = confidence.worth_showing(reading.nearest)
        result.unit = result.quotes[0].unit if result.quotes else "line"
        result.unread_pages = reading.unread_pages
        log_odds = reading.log_odds
        if self._is_worth_reading(reading):
            if judge := self._judge_of_passages():
                log_odds = confidence.with_judgement(log_odds, self._ask_judge(result, reading, judge))
            if self.writer and self._should_write(reading, self.writer, log_odds, is_judged=bool(judge)):
                log_odds = self._write(result, reading, self.writer, log_odds)
        result.found = log_odds >= 0 and bool(result.quotes)
        result.confidence = confidence.probability(log_odds)

    def _is_worth_reading(self, reading: Reading) -> bool:
        """A model reads the one note that it is given, whatever the search thinks of it."""
        if reading.is_folder:
            return reading.log_odds >= NOTHING_NEAR_UNDER
        return bool(reading.nearest or reading.whole_note)

    def _judge_of_passages(self) -> Writer | None:
        """A remote writer needs no question of its own, since it can decline to answer."""
        if self.judge is None and self.writer and self.writer.takes_constraints and self.writer.judges_well:
            return self.writer
        return self.judge

    def _ask_judge(self, result: Answers, reading: Reading, judge: Writer) -> float:
        self._report_progress("judge", 0, 1)
        spent_before = judge.spent_usd
        (judged,) = judge.log_odds_of_yes([self._judge_prompt(reading, judge)])
        result.judge = judge.name
        result.judge_cost_usd = judge.spent_usd - spent_before
        return judged

    def _judge_prompt(self, reading: Reading, judge: Writer) -> str:
        return confidence.judge_prompt(self.question, confidence.worth_showing(reading.nearest), judge.part_size)

    def _should_write(self, reading: Reading, writer: Writer, log_odds: float, is_judged: bool) -> bool:
        may_see_what_the_search_did_not = writer.judges_well and not is_judged
        return log_odds >= 0 or may_see_what_the_search_did_not or not reading.is_folder

    def _write(self, result: Answers, reading: Reading, writer: Writer, log_odds: float) -> float:
        """Adds the model's answers. Gives the log-odds that the notes answer, in the light of them."""
        self._start_writing(will_be_judged=True)
        citing = self._citing_writer(reading, writer)
        replies = citing.write()
        self._report_progress("ask", 1, _STEPS)

        checker = Checker(Note(tuple(citing.sentences), language=reading.language), self._entailment)
        result.answers = [_checked_answer(cited, checker) for cited in replies]
        result.excerpt = citing.passages is not reading.whole_note
        chose_well = writer.judges_well and any(answer.passed for answer in result.answers)
        shown = _cited_first(result.answers, list(citing.passages), result.quotes, lead=chose_well)

        finished = [answer for answer in result.answers if answer.finished]
        declining = sum(answer.declined for answer in finished)
        if declining * 2 > len(finished):
            result.judge = result.judge or writer.name
            return confidence.with_judgement(log_odds, -SURE)
        result.quotes = shown
        if writer.takes_documents and result.judge is None and any(cited.reply.citations for cited in replies):
            result.judge = writer.name
            return confidence.with_judgement(log_odds, SURE)
        return log_odds

    def _start_writing(self, will_be_judged: bool) -> None:
        if will_be_judged and self._entailment is not None:
            self._entailment.load()
        self._report_progress("ask", 0, _STEPS)

    def _citing_writer(self, reading: Reading, writer: Writer) -> CitingWriter:
        return CitingWriter(self.question, reading.passages_for(writer), self._language, self._clients, self.n or 1)

    @cached_property
    def _clients(self) -> list[WriterClient]:
        """One for each effort."""
        if self.client is None:
            return []
        if self.effort is None:
            return [self.client]
        return [replace(self.client, effort=effort.strip()) for effort in self.effort.split(",")]

    @cached_property
    def _language(self) -> str | None:
        return language_of(self.question) or (self.reading.language if self.reading else None)


def _as_answer(reply: Reply) -> Answer:
    return Answer(**{field.name: getattr(reply, field.name) for field in fields(Reply)})


def _checked_answer(cited: CitedReply, checker: Checker) -> Answer:
    """A sentence that cites nothing is checked against all that the model was shown."""
    answer = _as_answer(cited.reply)
    answer.declined = cited.declines
    for claim in cited.claims:
        sentence = checker.check_against(claim.text, claim.cited) if claim.cited else checker.check(claim.text)
        sentence.evidence = sentence.evidence or claim.cited  # what it cites, even if that does not back it
        answer.sentences.append(sentence)
    return answer


def _cited_first(answers: list[Answer], passages: list[Quote], nearest: list[Quote], lead: bool) -> list[Quote]:
    """Every passage that an answer rests on, and the nearest others. They `lead` if the model chose well."""
    evidence = {source for answer in answers for sentence in answer.sentences for source in sentence.evidence}
    elsewhere = [source for source in evidence if not any(quote.holds(source) for quote in nearest)]
    cited_nearest = [quote for quote in nearest if any(map(quote.holds, evidence))]
    cited_others = [quote for quote in passages if any(map(quote.holds, elsewhere))]
    cited = cited_nearest + cited_others
    uncited = [quote for quote in nearest if quote not in cited][: max(0, QUOTES_SHOWN - len(cited))]
    if lead:
        return cited + uncited
    return [quote for quote in nearest if quote in cited + uncited] + cited_others
