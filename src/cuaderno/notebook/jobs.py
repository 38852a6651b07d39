"""What summarising, titling and asking share: who writes, with which controls, and what it could cost."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from cuaderno.errors import InputError
from cuaderno.generation.results import mean
from cuaderno.notebook.checking.checker import Progress
from cuaderno.notebook.writers import Reply, Request, Writer
from cuaderno.notebook.writers.base import Mood, Task
from cuaderno.sampling.rng import chosen_seed
from cuaderno.sampling.sampler import Sampler

MAX_REPLIES = 100


@dataclass(kw_only=True)
class Job(ABC):
    writer: Writer | None = None
    sampler: Sampler | None = None
    effort: str | None = None
    seed: int | None = None
    progress: Progress | None = None
    drawn_seed: int = field(init=False)

    def __post_init__(self) -> None:
        if self.seed is not None and not (isinstance(self.seed, int) and self.seed >= 0):
            raise InputError(f"seed must be a whole number, 0 or more; got {self.seed!r}")
        if self.writer is None and self.effort is not None:
            raise InputError("effort is Claude's control: add --model claude")
        self.drawn_seed = chosen_seed(self.seed)

    @property
    def reported_seed(self) -> int | None:
        """The seed that repeats the result. A paid writer takes none."""
        return None if self.writer and self.writer.paid else self.drawn_seed

    @abstractmethod
    def requests(self) -> list[Request]:
        """What running it would ask of a paid writer."""

    def estimate(self) -> tuple[float, float]:
        """The likely cost and the worst case, in USD. Nothing is sent."""
        return self.writer.estimate(self.requests()) if self.writer and self.writer.paid else (0.0, 0.0)

    def _request(self, task: Task, mood: Mood, prompt: str, max_tokens: int, number: int, **details: Any) -> Request:
        assert self.writer
        # Whatever was set, the drafts that measure agreement are drawn at temperature 1.
        own = None if (task, mood) == ("summarize", "natural") else self.sampler
        sampler, effort = self.writer.controls(mood, own, details.pop("effort", self.effort))
        return Request(
            task,
            prompt.encode(errors="replace").decode(),
            max_tokens,
            sampler,
            effort,
            self.drawn_seed,
            number,
            **details,
        )

    def _report(self, label: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(label, done, total)


def mean_entropy(replies: list[Reply]) -> float | None:
    known = [reply.mean_entropy for reply in replies if reply.mean_entropy is not None and reply.output_tokens]
    return mean(known) if known else None
