"""A summary, with what it takes to judge it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from cuaderno.notebook.checking.verdicts import CheckedSentence, mean_support

CLOSING_MARKS = '"”»)'  # may come after a sentence's final punctuation


@dataclass
class Draft:
    """One reply of the model for one part of the note."""

    part: int  # from 0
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
    unit: str  # what the evidence's line numbers count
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
    failure: str | None = None  # the writer's error, if it stopped before the end of the note
    unread_pages: tuple[int, ...] = ()  # pages of the note that had no text to read

    @property
    def text(self) -> str:
        return " ".join(_with_full_stop(sentence.text) for sentence in self.sentences)

    @property
    def support(self) -> float:
        return mean_support(self.sentences)

    def __str__(self) -> str:
        return self.text

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "support": self.support,
            "sentences": [sentence.to_dict() for sentence in self.sentences],
            "path": str(self.path) if self.path else None,
            "language": self.language,
            "unit": self.unit,
            "model": self.model,
            "checker": self.checker,
            "agreement": self.agreement,
            "drafts": [asdict(draft) for draft in self.drafts],
            "parts": self.parts,
            "unwritten_parts": self.unwritten_parts,
            "seed": self.seed,
            "mean_entropy": self.mean_entropy,
            "cost_usd": self.cost_usd,
            "from_store": self.from_store,
            "failure": self.failure,
            "unread_pages": list(self.unread_pages),
        }


def _with_full_stop(text: str) -> str:
    """List items and table rows often have none."""
    if text.rstrip(CLOSING_MARKS).endswith((".", "?", "!", "…")):
        return text
    return f"{text}."
