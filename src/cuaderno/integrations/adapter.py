"""What the adapters share. An adapter is a set of keyword arguments that puts a `Sampler` in another engine's loop."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

from cuaderno.sampling.steps import Step


class Adapter(Mapping[str, Any]):
    """Unpack it with `**` into the host's call. Every call of the host starts anew from the seed."""

    def __init__(self, keywords: dict[str, Any]) -> None:
        self._keywords = keywords

    @property
    @abstractmethod
    def rows(self) -> list[list[Step]]:
        """The latest call's steps, for each sequence."""

    @property
    def steps(self) -> list[Step]:
        """The latest call's steps, for its first sequence."""
        rows = self.rows
        return rows[0] if rows else []

    def __getitem__(self, name: str) -> Any:
        return self._keywords[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keywords)

    def __len__(self) -> int:
        return len(self._keywords)
