"""A summary, with what it takes to judge it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cuaderno.notebook.checking.verdicts import CheckedSentence, mean_support
from cuaderno.notes import Note, Sentence


@dataclass
class Draft:
    part: int
    text: str  # empty unless it was finished
    stop_reason: str
    support: float | None = None
    agreement: float | None = None
    chosen: bool = False


@dataclass
class Summary:
    """`support` is how far the note backs the sentences. `agreement` is how far the other drafts do."""

    sentences: list[CheckedSentence]
    path: Path | None
    language: str | None
    unit: str
    model: str | None = None
    checker: str | None = None
    agreement: float | None = None  # None when it was not measured
    drafts: list[Draft] = field(default_factory=list)
    parts: int = 1
    unwritten_parts: list[int] = field(default_factory=list)  # no draft was finished, so they are quoted
    seed: int | None = None
    mean_entropy: float | None = None
    cost_usd: float = 0.0
    from_store: bool = False
    failure: str | None = None  # why the writer stopped before the last part
    unread_pages: tuple[int, ...] = ()  # pages of the note that had no text to read

    @property
    def text(self) -> str:
        return " ".join(s.text if s.text.rstrip('"”»)')[-1:] in ".?!…" else f"{s.text}." for s in self.sentences)

    @property
    def support(self) -> float:
        return mean_support(self.sentences)

    def __str__(self) -> str:
        return self.text

    def to_dict(self) -> dict[str, Any]:
        nested = {"sentences": [s.to_dict() for s in self.sentences], "drafts": [vars(draft) for draft in self.drafts]}
        return (
            {"text": self.text, "support": self.support} | vars(self) | nested | {"path": self.path and str(self.path)}
        )

    @classmethod
    def from_stored(cls, stored: dict[str, Any], note: Note) -> "Summary":
        """The evidence is looked up in `note`, which has the same words but may have moved."""
        by_text = {sentence.text: sentence for sentence in reversed(note.sentences)}
        by_place = {(sentence.text, sentence.line): sentence for sentence in note}

        def checked(entry: dict[str, Any]) -> CheckedSentence:
            evidence = [
                by_place.get((e["text"], e["line"]))
                or by_text.get(e["text"])
                or Sentence(e["text"], e["line"], e["end_line"])
                for e in entry["evidence"]  # the last is a piece of a sentence too long for one prompt
            ]
            replaced = checked(entry["replaced"]) if entry["replaced"] else None
            return replace(CheckedSentence(**entry), evidence=evidence, replaced=replaced)

        summary = cls(**{name: value for name, value in stored.items() if name not in ("text", "support")})
        summary.sentences = [checked(entry) for entry in stored["sentences"]]
        summary.drafts = [Draft(**entry) for entry in stored["drafts"]]
        return replace(summary, path=note.path, cost_usd=0.0, from_store=True, unread_pages=note.unread_pages)
