"""What a check finds."""

from dataclasses import dataclass, field
from typing import Any, Literal

from cuaderno.notes import Sentence

Verdict = Literal["quoted", "supported", "uncertain", "not_found", "contradicted"]


@dataclass
class CheckedSentence:
    """`doubts` names what an exact comparison found: number, formula, name, negation or denial."""

    text: str
    verdict: Verdict
    support: float
    evidence: list[Sentence]
    doubts: list[str] = field(default_factory=list)
    replaced: "CheckedSentence | None" = None  # in a summary: the model's sentence that this one stands in for

    @classmethod
    def quoting(cls, sentence: Sentence, replaced: "CheckedSentence | None" = None) -> "CheckedSentence":
        return cls(sentence.text, "quoted", 1.0, [sentence], replaced=replaced)

    @property
    def passed(self) -> bool:
        return self.verdict in ("quoted", "supported")

    @property
    def failed(self) -> bool:
        return self.verdict in ("not_found", "contradicted")

    def to_dict(self) -> dict[str, Any]:
        evidence = [
            {"text": s.text, "line": s.line, "end_line": s.end_line, "path": s.path and str(s.path)}
            for s in self.evidence
        ]
        found = {"text": self.text, "verdict": self.verdict, "support": self.support, "evidence": evidence}
        return found | {"doubts": self.doubts, "replaced": self.replaced and self.replaced.to_dict()}


@dataclass
class CheckReport:
    sentences: list[CheckedSentence]
    checker: str
    language: str | None = None
    unit: str = "line"  # what the evidence's line numbers count
    unread_pages: tuple[int, ...] = ()  # pages of the note that had no text to read

    @property
    def passed(self) -> bool:
        return all(sentence.passed for sentence in self.sentences)

    @property
    def support(self) -> float:
        return mean_support(self.sentences)

    def to_dict(self) -> dict[str, Any]:
        totals = {"checker": self.checker, "passed": self.passed, "support": self.support, "unit": self.unit}
        return totals | {"unread_pages": self.unread_pages, "sentences": [sentence.to_dict() for sentence in self.sentences]}


def mean_support(sentences: list[CheckedSentence]) -> float:
    return sum(sentence.support for sentence in sentences) / (len(sentences) or 1)
