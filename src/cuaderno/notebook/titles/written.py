"""Asking a model for titles, and reading them out of its replies."""

import re
from collections.abc import Iterator
from functools import cached_property

from cuaderno.notebook.client import WriterClient
from cuaderno.notebook.prompts import prompt, written_out
from cuaderno.notebook.summarize.extractive import central_sentences
from cuaderno.notebook.writers import Reply, Request
from cuaderno.notes import Note
from cuaderno.text.words import is_foreign

_MAX_ROUNDS = 3
# Some titles will be dropped as too alike, so a round asks for more than are missing.
_REPLIES_PER_MISSING_TITLE = 1.5
_SPARE_REPLIES = 2
_TOKENS_PER_SINGLE_TITLE = 32
_TOKENS_PER_LISTED_TITLE = 30

_MAX_GIST_CHARACTERS = 6000
_TYPICAL_SENTENCE_CHARACTERS = 200

_LIST_MARKER = re.compile(r"^[\s#*\-•]*(?:\d{1,3}[.)]\s+)?[\s*]*")
_LABEL = re.compile(r"^(?:título|title)[^:]{0,40}:", re.IGNORECASE)
_IN_QUOTES = re.compile(r"""^["“«']([^"“”«»]*?)\.?["”»']$""")


class TitleWriter:
    """Sampling makes replies differ, so each is asked for one title. A writer that takes none is asked for a list."""

    def __init__(self, note: Note, client: WriterClient) -> None:
        self._note = note
        self._client = client
        self._asks_for_list = not client.takes_sampling

    @property
    def max_rounds(self) -> int:
        return 1 if self._asks_for_list else _MAX_ROUNDS

    def requests(self, missing: int, first_number: int = 0) -> list[Request]:
        """One round's requests. Numbering them on from the earlier rounds' gives each its own random draws."""
        language = self._note.language
        if self._asks_for_list:
            text = prompt("titles", language, text=self._gist, count=missing)
            return [self._client.request("titles", text, "creative", _TOKENS_PER_LISTED_TITLE * missing)]
        text = prompt("title", language, text=self._gist)
        count = int(_REPLIES_PER_MISSING_TITLE * missing) + _SPARE_REPLIES
        return [
            self._client.request("titles", text, "creative", _TOKENS_PER_SINGLE_TITLE, number=number, one_line=True)
            for number in range(first_number, first_number + count)
        ]

    def titles_in(self, replies: list[Reply]) -> Iterator[str]:
        """Without their markup, and only those in the note's language."""
        for reply in replies:
            lines = [line for line in reply.text.splitlines() if line.strip() and not _is_lead_in(line)]
            if not self._asks_for_list:
                lines = lines[:1]
            for line in lines:
                title = _without_markup(line)
                if not is_foreign(title, self._note.language):
                    yield title

    @cached_property
    def _gist(self) -> str:
        """The note if it is short, and else its central sentences: a title needs no more."""
        note = self._note
        target_length = min(self._client.writer.part_size // 2, _MAX_GIST_CHARACTERS)
        text = written_out(note)
        if len(text) <= target_length:
            return text
        count = target_length // _TYPICAL_SENTENCE_CHARACTERS
        central = written_out(central_sentences(note.sentences, count, note.language))
        return central[: 2 * target_length]  # long sentences may pass the target, but not the size of a part


def _is_lead_in(line: str) -> bool:
    """Such as "**Here are some titles:**"."""
    return line.rstrip("* ").endswith(":")


def _without_markup(line: str) -> str:
    """Of '1. **Título: "El centro".**', only 'El centro'."""
    title = _LIST_MARKER.sub("", line)
    title = _LABEL.sub("", title)
    title = title.replace("*", "").strip().rstrip(". ")
    return _IN_QUOTES.sub(r"\1", title)
