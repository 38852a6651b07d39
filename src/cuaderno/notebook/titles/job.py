"""Titles that really differ: a model's, or without one, the note's key phrases."""

import math
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

from cuaderno.errors import InputError, check_count
from cuaderno.notebook.checking.checker import Progress
from cuaderno.notebook.jobs import MAX_REPLIES, Job, mean_entropy
from cuaderno.notebook.prompts import prompt, written_out
from cuaderno.notebook.sources import Source, as_note
from cuaderno.notebook.summarize.extractive import central
from cuaderno.notebook.titles.key_phrases import key_phrases
from cuaderno.notebook.writers import Reply, Request, open_writer
from cuaderno.notebook.writers.base import require_answer
from cuaderno.notes import Note
from cuaderno.sampling.sampler import Sampler
from cuaderno.text.terms import keys_of, likeness
from cuaderno.text.words import is_foreign

_DECORATION = re.compile(r"^[\s#*\-•]*(?:\d{1,3}[.)]\s+)?[\s*]*(?:(?:título|title)[^:]{0,40}:)?|\*+|[\s.]+$", re.I)
_IN_QUOTES = re.compile(r"""^["“«']([^"“”«»]*?)\.?["”»']$""")
_TOO_ALIKE = 0.5
_ROUNDS = 3


@dataclass
class Title:
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass
class Titles:
    """`variety` is 0 if all the titles have the same words and 1 if no two share one; None for a single title."""

    titles: list[Title]
    wanted: int
    kind: str  # "titles", or "key_phrases" when no model wrote them
    variety: float | None
    language: str | None
    model: str | None
    seed: int | None
    mean_entropy: float | None = None
    cost_usd: float = 0.0
    failure: str | None = None  # why the writer stopped before the last round
    unread_pages: tuple[int, ...] = ()  # pages of the note that had no text to read

    def __iter__(self) -> Iterator[Title]:
        return iter(self.titles)

    def __len__(self) -> int:
        return len(self.titles)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"found": len(self)}


def titles(
    note: Source | None = None,
    model: Any = None,
    *,
    n: int = 10,
    about: str | None = None,
    sampler: Sampler | None = None,
    effort: str | None = None,
    seed: int | None = None,
    server: str | None = None,
    progress: Progress | None = None,
) -> Titles:
    """Up to `n` different titles for a note, or for what `about` describes."""
    shared: dict[str, Any] = {"sampler": sampler, "effort": effort, "seed": seed, "progress": progress}
    return TitlesJob(subject_of(note, about), n, writer=open_writer(model, server), **shared).run()


def subject_of(note: Source | None, about: str | None) -> Note:
    if (note is None) == (about is None):
        raise InputError("titles needs a note, or --about with a description; one of the two")
    return as_note(about or "" if note is None else note)


@dataclass
class TitlesJob(Job):
    note: Note
    n: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("n", self.n, MAX_REPLIES)

    def requests(self, first: int = 0, count: int = 0) -> list[Request]:
        assert self.writer
        note, room = self.note, min(self.writer.part_size, 12_000) // 2
        if len(text := written_out(note)) > room:  # a title needs only the gist
            places = central(note.sentences, room // 200, note.language)
            text = written_out(note.sentences[place] for place in places)[: 2 * room]
        if self.writer.paid:
            return [
                self._request(
                    "titles", "creative", prompt("titles", note.language, text=text, count=self.n), 30 * self.n, 0
                )
            ]
        text = prompt("title", note.language, text=text)
        return [self._request("titles", "creative", text, 32, first + i, one_line=True) for i in range(count)]

    def run(self) -> Titles:
        found: dict[str, set[str]] = {}
        replies = self._write(found) if self.writer else self._draw_phrases(found)
        pairs = [1 - likeness(a, b) for a, b in combinations(found.values(), 2)]
        writer = self.writer
        return Titles(
            [Title(text) for text in found],
            self.n,
            "titles" if writer else "key_phrases",
            math.fsum(pairs) / len(pairs) if pairs else None,
            self.note.language,
            writer.name if writer else None,
            self.reported_seed,
            mean_entropy(replies),
            sum(reply.cost_usd for reply in replies),
            unread_pages=self.note.unread_pages,
        )

    def _write(self, found: dict[str, set[str]]) -> list[Reply]:
        assert self.writer
        replies: list[Reply] = []
        for _ in range(1 if self.writer.paid else _ROUNDS):
            if len(found) < self.n:
                self._report("titles", len(found), self.n)
                replies += (
                    written := self.writer.write(self.requests(len(replies), 2 + (self.n - len(found)) * 3 // 2))
                )
                for reply in written:
                    lines = [
                        line for line in reply.text.splitlines() if line.strip() and not line.rstrip("* ").endswith(":")
                    ]
                    for line in lines if self.writer.paid else lines[:1]:
                        self._consider(_IN_QUOTES.sub(r"\1", _DECORATION.sub("", line).strip()), found)
        require_answer(self.writer, replies)
        return replies

    def _draw_phrases(self, found: dict[str, set[str]]) -> list[Reply]:
        """Each phrase is a token, and the logarithm of its score is its logit."""
        phrases = key_phrases(self.note).most_common(4 * self.n + 10)
        run = (self.sampler or Sampler.preset("creative")).start(self.drawn_seed)
        logits, left = [2 * math.log(score) for _, score in phrases], set(range(len(phrases)))
        while left and len(found) < self.n:
            left.remove(drawn := run.sample(logits, allowed=left))
            self._consider(phrases[drawn][0], found)
        return []

    def _consider(self, title: str, found: dict[str, set[str]]) -> None:
        language = self.note.language
        keys = set(keys_of(title, language))
        foreign = self.writer and is_foreign(title, language)
        fresh = all(
            likeness(keys, other) <= _TOO_ALIKE and not (keys <= other or other <= keys) for other in found.values()
        )
        if keys and fresh and not foreign and len(title.split()) <= 16 and len(found) < self.n:
            found[title] = keys
