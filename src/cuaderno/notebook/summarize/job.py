"""Summarising: ask more than once, compare the drafts, and check against the note."""

import math
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, groupby
from typing import Any

from cuaderno.errors import InputError, check_count
from cuaderno.notebook.checking import CheckedSentence, Checker
from cuaderno.notebook.checking.checker import Progress, checker_name, warm_up
from cuaderno.notebook.jobs import MAX_REPLIES, Job, mean_entropy
from cuaderno.notebook.prompts import prompt, written_out
from cuaderno.notebook.sources import Source, as_note
from cuaderno.notebook.summarize.drafts import choose, mend
from cuaderno.notebook.summarize.extractive import central, default_length
from cuaderno.notebook.summarize.summary import Draft, Summary
from cuaderno.notebook.writers import Reply, Request, open_writer
from cuaderno.notebook.writers.base import LOST, require_answer
from cuaderno.notes import Note, Sentence
from cuaderno.notes.structure import title_of
from cuaderno.sampling.sampler import Sampler
from cuaderno.store import results

MAX_SENTENCES = 200
_RECIPE = 1  # raise it when a change would make stored summaries misleading


def summarize(
    note: Source,
    model: Any = None,
    *,
    sentences: int | None = None,
    drafts: int | None = None,
    checker: str | None = None,
    sampler: Sampler | None = None,
    effort: str | None = None,
    seed: int | None = None,
    fresh: bool = False,
    store: bool = True,
    server: str | None = None,
    progress: Progress | None = None,
) -> Summary:
    """With no `model`, the note's own most central sentences. With one, its best draft, checked and mended."""
    shared: dict[str, Any] = {"sampler": sampler, "effort": effort, "seed": seed, "progress": progress}
    return SummaryJob(
        as_note(note), sentences, drafts, checker, fresh, store, writer=open_writer(model, server), **shared
    ).run()


@dataclass
class SummaryJob(Job):
    note: Note
    sentences: int | None = None
    drafts: int | None = None
    checker: str | None = None
    fresh: bool = False
    store: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value, most in (("sentences", self.sentences, MAX_SENTENCES), ("drafts", self.drafts, MAX_REPLIES)):
            check_count(name, 1 if value is None else value, most)
        if self.writer is None:
            if self.sampler is not None or self.drafts is not None:
                raise InputError("drafts and sampling settings need --model: without one, the summary quotes the note")
            return
        self.checker = checker_name(self.checker)
        self.drafts = self.drafts or (1 if self.writer.paid else 3)
        sampler, effort = self.writer.controls("stable", self.sampler, self.effort)
        words = self._title, [(s.text, s.headings, s.kind) for s in self.note]
        settings = sampler, effort, self.seed, self.sentences, self.drafts, self.checker
        self._key = self.writer.identity and results.key_of("summary", _RECIPE, self.writer.identity, words, settings)

    def requests(self) -> list[Request]:
        return (
            [] if self._stored() else [request for part in range(len(self._parts)) for request in self._requests(part)]
        )

    def run(self) -> Summary:
        note = self.note
        if self.writer is None:
            count = self.sentences or default_length(len(note))
            quoted = _quoted(note.sentences, count, note.language)
            return Summary(quoted, note.path, note.language, note.unit, unread_pages=note.unread_pages)
        if stored := self._stored():
            return Summary.from_stored(stored, note)
        summary = self._write()
        summary.unread_pages = note.unread_pages
        if self.store and self._key and not summary.unwritten_parts and not any(d.stop_reason in LOST for d in summary.drafts):
            results.keep(self._key, summary.to_dict())
        return summary

    def _write(self) -> Summary:
        assert self.writer
        note, parts, replies = self.note, self._parts, list[Reply]()
        summary = Summary([], note.path, note.language, note.unit, self.writer.name, self.checker, parts=len(parts))
        checker = Checker(note, self.checker)
        warm_up(self.checker)
        for number, part in enumerate(parts):
            self._report(self._title or "summarize", number, len(parts))
            replies += (written := self.writer.write(self._requests(number)))
            drafts = [Draft(number, reply.text, reply.stop_reason) for reply in written]
            summary.drafts += drafts
            if best := choose(drafts, self._share(number), checker, first_is_stable=not self.writer.paid):
                summary.sentences += mend(best, part, summary.sentences, checker)
            else:
                summary.unwritten_parts.append(number)
                summary.sentences += _quoted(part, self._share(number), note.language)
        require_answer(self.writer, replies)
        if self.sentences and len(summary.sentences) > self.sentences:  # there were more parts than sentences
            pool = [Sentence(sentence.text, 0, 0) for sentence in summary.sentences]
            summary.sentences = [summary.sentences[place] for place in central(pool, self.sentences, note.language)]
        measured = [draft.agreement for draft in summary.drafts if draft.chosen and draft.agreement is not None]
        summary.agreement = sum(measured) / len(measured) if measured else None
        summary.seed, summary.mean_entropy = self.reported_seed, mean_entropy(replies)
        summary.cost_usd = sum(reply.cost_usd for reply in replies)
        return summary

    def _stored(self) -> Any:
        return results.recall(self._key) if self._key and not self.fresh else None

    @property
    def _title(self) -> str:
        return title_of(self.note.path) if self.note.path else ""

    @cached_property
    def _parts(self) -> list[list[Sentence]]:
        assert self.writer
        return list(in_parts(self.note, self.writer.part_size))

    def _share(self, part: int) -> int:
        """Every part gets a sentence at least."""
        total, parts = self.sentences or default_length(len(self.note)), len(self._parts)
        return max(1, total // parts + (part < total % parts))

    def _requests(self, part: int) -> list[Request]:
        count, language = self._share(part), self.note.language
        length = prompt("one" if count == 1 else "several", language, count=count)
        title = f" ({self._title})" if self._title else ""
        text = prompt("summary", language, title=title, text=written_out(self._parts[part]), length=length)
        return [
            self._request(
                "summarize", "natural" if number else "stable", text, 140 + 50 * count, number, reusable=not self.fresh, keep=self.store
            )
            for number in range(self.drafts or 1)
        ]


def in_parts(note: Note, size: int) -> Iterator[list[Sentence]]:
    """Every sentence, in runs of about equal length and about `size` characters at most."""
    pieces = [
        replace(sentence, text=text, kind="fragment") if text != sentence.text else sentence
        for sentence in note
        for text in ([sentence.text] if len(sentence.text) <= size // 2 else textwrap.wrap(sentence.text, size // 2))
    ]
    ends = list(accumulate(len(piece.text) + 1 for piece in pieces))
    each = ends[-1] / math.ceil(ends[-1] / size)
    for _, run in groupby(zip(pieces, ends, strict=True), lambda pair: (pair[1] - len(pair[0].text) / 2) // each):
        yield [piece for piece, _ in run]


def _quoted(sentences: Any, count: int, language: str | None) -> list[CheckedSentence]:
    return [CheckedSentence.quoting(sentences[place]) for place in central(sentences, count, language)]
