"""Collecting titles that differ from one another."""

from itertools import combinations

from cuaderno.generation.results import mean
from cuaderno.text.terms import jaccard, keys_of

_MAX_SIMILARITY = 0.5  # the Jaccard index of two titles' stems
_MAX_WORDS = 16


class DistinctTitles:
    def __init__(self, wanted: int, language: str | None, subject: str = "") -> None:
        """Titles are not alike for sharing the words of `subject`."""
        self.wanted = wanted
        self._language = language
        self._subject_keys = set(keys_of(subject, language))
        self._keys_by_title: dict[str, set[str]] = {}

    @property
    def texts(self) -> list[str]:
        return list(self._keys_by_title)

    @property
    def missing(self) -> int:
        return self.wanted - len(self._keys_by_title)

    def offer(self, title: str) -> None:
        """Keeps the title if more are wanted, it is short and has content, and it is unlike those already kept."""
        keys = set(keys_of(title, self._language))
        if not self.missing or not keys or len(title.split()) > _MAX_WORDS:
            return
        own_keys = self._besides_the_subject(keys)
        if not any(_too_alike(own_keys, self._besides_the_subject(other)) for other in self._keys_by_title.values()):
            self._keys_by_title[title] = keys

    def _besides_the_subject(self, keys: set[str]) -> set[str]:
        return keys - self._subject_keys or keys

    def variety(self) -> float | None:
        """The mean Jaccard distance between two titles. It takes two to measure."""
        distances = [1 - jaccard(first, second) for first, second in combinations(self._keys_by_title.values(), 2)]
        return mean(distances) if distances else None


def _too_alike(first: set[str], second: set[str]) -> bool:
    one_contains_the_other = first <= second or second <= first
    return one_contains_the_other or jaccard(first, second) > _MAX_SIMILARITY
