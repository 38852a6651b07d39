"""An index of some notes, and searching it."""

import math
import os
import sqlite3
import unicodedata
import warnings
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Literal, TypeVar

from cuaderno.errors import (
    CuadernoError,
    InputError,
    Notice,
    check_count,
    notify,
    suggests_keywords,
)
from cuaderno.language.display import encodable
from cuaderno.language.progress import Progress, no_progress
from cuaderno.notebook.retrieval import storage, tables
from cuaderno.notebook.retrieval.candidates import Candidate, asks_for_a_label, notes_have
from cuaderno.notebook.retrieval.joining import results_of
from cuaderno.notebook.retrieval.passages import Passage
from cuaderno.notebook.retrieval.query import LONGEST_QUERY, Query, checked_query, parse_query
from cuaderno.notebook.retrieval.quotes import Quote
from cuaderno.notebook.retrieval.ranking import rank_by_meaning, rank_by_words
from cuaderno.notebook.retrieval.refresh import refresh, refresh_overlap, require_left_out
from cuaderno.notebook.retrieval.spellings import as_the_notes_spell
from cuaderno.notes import Note
from cuaderno.notes.exclusions import Exclude
from cuaderno.notes.folders import files_at
from cuaderno.notes.sources import Source, as_note
from cuaderno.notes.wikilinks import Linker

Method = Literal["words", "meaning"]
Result = TypeVar("Result")

MOST_RESULTS = 1000


@dataclass(frozen=True)
class Matches:
    """Best first: each quotation, and the window that it was found by."""

    query: Query
    method: Method
    quotes: list[Quote]
    windows: list[Candidate]


@suggests_keywords({"note": "it is notes here", "n": "it is k here"})
def search(
    query: str,
    notes: Source,
    k: int = 10,
    *,
    method: str | None = None,
    index: bool = True,
    exclude: Exclude = None,
    progress: Progress | None = None,
) -> list[Quote]:
    """The `k` passages of a note or a folder that best match, best first. `index=False` writes no file."""
    return find(query, notes, k, method, index, progress, exclude=exclude).quotes


def find(
    query: str,
    notes: Source,
    k: int,
    method: str | None,
    keep_index: bool,
    progress: Progress | None,
    *,
    exclude: Exclude = None,
) -> Matches:
    checked_query(query)
    check_count("k", k, MOST_RESULTS)
    return with_index(notes, method, keep_index, progress, lambda index: index.matches(query, k), exclude=exclude)


def with_index(
    notes: Source,
    method: str | None,
    keep: bool,
    progress: Progress | None,
    work: Callable[["Index"], Result],
    *,
    exclude: Exclude = None,
) -> Result:
    """Gives `work` an index that is up to date. If its file turns out to be damaged, `work` is given a new one."""
    check_method(method)
    if not isinstance(notes, os.PathLike):
        return work(index_of(as_note(notes, exclude=exclude), method, progress))
    source = Path(os.path.expanduser(notes))
    if not os.path.isdir(source) and not os.path.isfile(source):  # a pipe; or nothing, which reading it will say
        return work(index_of(as_note(source, exclude=exclude), method, progress))
    entries = files_at(source, exclude=exclude)

    def refreshed(connection: sqlite3.Connection) -> Result:
        refresh(connection, source, entries, progress or no_progress)
        result = work(Index(connection, source if os.path.isdir(source) else source.parent, method, progress))
        require_left_out(connection, source, entries)
        return result

    if keep:
        # What was deleted here must not live on in the index of a subfolder, or of the whole vault.
        storage.with_overlapping_indexes(source, partial(refresh_overlap, searched=source.resolve()))
        return storage.with_index_file(source, refreshed)
    with closing(storage.in_memory()) as connection:
        return refreshed(connection)


def index_of(note: Note, method: str | None = None, progress: Progress | None = None) -> "Index":
    """In memory, for a note or a folder that is read already."""
    check_method(method)
    return Index(_tables_of(note), Path(), method, progress, top=note.folder)


def index_by_meaning(note: Note, progress: Progress | None) -> "Index":
    """As `index_of`. If a folder has an index on disk already, its vectors are used, and new ones are kept there."""
    folder = note.folder
    if folder is None or not storage.index_path(folder).exists():
        return index_of(note, None, progress)
    with warnings.catch_warnings(action="ignore", category=Notice):  # reading the folder has given its notices
        with_index(folder, None, True, progress, lambda _: None, exclude=note.exclude)
    connection = _tables_of(note)
    storage.borrow_vectors(folder, connection)
    return Index(connection, Path(), None, progress, top=folder)


def _tables_of(note: Note) -> sqlite3.Connection:
    connection = storage.in_memory()
    with tables.transaction(connection, write=True):
        for part in note.parts or [note]:
            tables.add_note(connection, os.fsencode(part.path or ""), "", part)
    return connection


def check_method(method: str | None) -> None:
    if method not in (None, "words", "meaning"):
        raise InputError(f"method must be words or meaning; got {method!r}")


class Index:
    def __init__(
        self,
        connection: sqlite3.Connection,
        folder: Path,
        method: str | None,
        progress: Progress | None,
        *,
        top: Path | None = None,
    ) -> None:
        """The paths in the tables start from `folder`. Those in links start from `top`, if that is another."""
        self._connection = connection
        self._folder = folder
        self._top = top or folder
        self._linker = Linker()
        self._asked_method = method
        self.method: Method = "meaning" if method != "words" and _can_load("embedder", method) else "words"
        if self.method == "meaning":
            from cuaderno.notebook.retrieval.meaning import embed_new_windows

            embed_new_windows(connection, progress or no_progress)

    def search(self, query: str, k: int = 10, *, rerank: bool = True) -> list[Quote]:
        return self.matches(query, k, rerank=rerank).quotes

    def matches(self, text: str, k: int, *, rerank: bool = True) -> Matches:
        if self.method == "meaning" and rerank and not _can_load("reranker", self._asked_method):
            self.method = "words"
        with tables.transaction(self._connection, write=False):  # another command may be writing
            text = unicodedata.normalize("NFC", encodable(text[:LONGEST_QUERY]))
            text = as_the_notes_spell(text, partial(notes_have, self._connection))
            query = parse_query(text, self._connection, self.language)
            # The models never see tags or properties.
            method: Method = (
                "words" if self.method == "words" or asks_for_a_label(self._connection, query) else "meaning"
            )
            if method == "meaning":
                ranked = rank_by_meaning(self._connection, query, k, rerank)
            else:
                ranked = rank_by_words(self._connection, query, k, also=[])
            results = list(islice(results_of(ranked), k))
            windows = [result[0] for result in results]
            quotes = [
                self._quote([window.passage_id for window in result], share)
                for result, share in zip(results, _shares(windows), strict=True)
            ]
        return Matches(query, method, quotes, windows)

    def everything(self, max_characters: int) -> list[Quote] | None:
        """Every passage in order, unless there is more text than that."""
        with tables.transaction(self._connection, write=False):
            lengths = dict(
                self._connection.execute(
                    "SELECT passage, passage_length FROM windows WHERE NOT is_empty_section ORDER BY id"
                )
            )
            if sum(lengths.values()) > max_characters:
                return None
            return [self._quote([passage_id], score=0.0) for passage_id in lengths]

    @property
    def unread_pages(self) -> tuple[int, ...]:
        """For an index of one note."""
        (pages,) = self._connection.execute("SELECT unread_pages FROM notes").fetchone()
        return tuple(map(int, pages.split()))

    @cached_property
    def language(self) -> str | None:
        """That of most of the notes."""
        row = self._connection.execute(
            "SELECT language FROM notes WHERE language IS NOT NULL GROUP BY language ORDER BY count(*) DESC"
        ).fetchone()
        return row[0] if row else None

    def _quote(self, passage_ids: list[int], score: float) -> Quote:
        """Of passages that follow one another."""
        rows = self._connection.execute(
            """SELECT content, path, title, unit, (SELECT count(*) FROM notes AS others WHERE others.name = notes.name)
            FROM passages JOIN notes ON notes.id = passages.note
            WHERE passages.id BETWEEN ? AND ? ORDER BY passages.id""",
            (min(passage_ids), max(passage_ids)),
        ).fetchall()
        if len(rows) != len(passage_ids):
            raise tables.DamagedIndexError("a passage is missing")
        _, stored_path, title, unit, namesakes = rows[0]
        path = self._folder / os.fsdecode(stored_path) if stored_path else None

        passages = [tables.unpacked(row[0], path) for row in rows]
        passage = Passage(tuple(piece for passage in passages for piece in passage.pieces), passages[0].gaps)
        anchor = passage.pieces[0].anchor
        link = self._linker.link(path, anchor, top=self._top, has_namesake=namesakes > 1) if path else ""
        return Quote(passage, path, title, link, unit, score)


def _can_load(model: Literal["embedder", "reranker"], method: str | None) -> bool:
    """If it cannot, that is an error only where the user asked for search by meaning."""
    from cuaderno.notebook.retrieval import meaning

    try:
        getattr(meaning, model)()
    except CuadernoError as error:
        if method is not None:
            raise
        notify(f"searching by words, since the model for meaning cannot be loaded: {error}")
        return False
    return True


def _shares(windows: list[Candidate]) -> list[float]:
    """The softmax of their scores."""
    weights = [math.exp(window.score - windows[0].score) for window in windows]
    total = math.fsum(weights)
    return [weight / total for weight in weights]
