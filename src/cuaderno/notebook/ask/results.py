"""A model's answers to one question, and how far they agree."""

import math
from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from cuaderno.notebook import replies
from cuaderno.notebook.checking import CheckedSentence
from cuaderno.notebook.writers import Reply
from cuaderno.sampling.formulas import entropy


@dataclass
class Answer(Reply):
    group: int | None = None  # 0 is the largest; None if the answer was not finished
    sentences: list[CheckedSentence] = field(default_factory=list)  # checked against the note, if there is one

    def to_dict(self) -> dict[str, Any]:
        data = {attribute.name: getattr(self, attribute.name) for attribute in fields(self)}
        data["sentences"] = [sentence.to_dict() for sentence in self.sentences]
        return data


@dataclass
class Answers:
    """Agreement is not truth: a model can give the same wrong answer every time."""

    question: str
    answers: list[Answer]
    grouped_by: Literal["meaning", "wording"]  # by wording when there is no judge
    model: str
    language: str | None
    unit: str  # what the evidence's line numbers count
    excerpt: bool  # the note was too long, so the model read the passages that bear on the question
    seed: int | None
    unread_pages: tuple[int, ...] = ()  # pages of the note that had no text to read

    @property
    def groups(self) -> list[int]:
        """Each group's size, largest first."""
        sizes = Counter(answer.group for answer in self.answers if answer.finished)
        return sorted(sizes.values(), reverse=True)

    @property
    def semantic_entropy(self) -> float | None:
        """In bits, over the groups. It takes two finished answers to measure."""
        finished = sum(self.groups)
        if finished < 2:
            return None
        return float(entropy([size / finished for size in self.groups]))

    @property
    def max_entropy(self) -> float:
        """The semantic entropy if no two answers agreed."""
        finished = sum(self.groups)
        return math.log2(finished) if finished else 0.0

    @property
    def mean_entropy(self) -> float | None:
        return replies.mean_entropy(self.answers)

    @property
    def cost_usd(self) -> float:
        return replies.total_cost(self.answers)

    def to_dict(self) -> dict[str, Any]:
        return {
            "question": self.question,
            "answers": [answer.to_dict() for answer in self.answers],
            "grouped_by": self.grouped_by,
            "model": self.model,
            "language": self.language,
            "unit": self.unit,
            "excerpt": self.excerpt,
            "seed": self.seed,
            "unread_pages": list(self.unread_pages),
            "groups": self.groups,
            "semantic_entropy": self.semantic_entropy,
            "max_entropy": self.max_entropy,
            "cost_usd": self.cost_usd,
        }
