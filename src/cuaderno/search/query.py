"""A question as the index understands it: its keys, how rare each is, and what kind of answer it wants."""

import math
import re
import sqlite3
import unicodedata
from dataclasses import dataclass
from typing import Literal

from cuaderno.errors import InputError
from cuaderno.search.keys import folded, key_of, one_slip_from, root_of, words_in
from cuaderno.search.tables import whole_characters
from cuaderno.text.words import language_of

Wanted = Literal["definition", "list", "formula", "figure", "example", "anything"]

LONGEST_QUERY = 2000  # characters; the rest of a longer one is not searched for
_MOST_KEYS = 40
_SHORTEST_MENDED = 5  # letters; one slip turns a shorter word into too many others
_MOST_MENDED = 5

# They say what is wanted, and not what it is about. Like the patterns below, they have no accents.
_ASKING_WORDS = frozenset(
    """
    cuanto cuanta cuantos cuantas quienes significa significan sirve sirven llama llaman hace hacen hago puedo
    explica explicame decime dime diferencia diferencias diferencian vale pasa ocurre consiste
    many much mean means called explain tell difference differences happens
    """.split()
)
_WANTS: dict[Wanted, re.Pattern[str]] = {
    "example": re.compile(r"\b(?:ejemplos?|examples?)\b"),
    "formula": re.compile(r"\b(?:formula|ecuacion|expresion|calcul\w+|equation|comput\w+|complejidad|complexity)\b"),
    "list": re.compile(
        r"\b(?:cuales|pasos|tipos|etapas|fases|propiedades|condiciones|partes|which are|what are the|steps|types|kinds)\b"
    ),
    "figure": re.compile(r"\b(?:cuant[oa]s?|que ano|how (?:many|much|long|big)|what year)\b"),
    "definition": re.compile(r"^(?:que (?:es|son|significa)|defin\w+|en que consiste|what (?:is|are|s))\b"),
}


@dataclass(frozen=True)
class Query:
    text: str
    language: str | None
    wanted: Wanted
    keys: list[str]  # in order, with typos mended
    weights: dict[str, float]  # each key's inverse document frequency
    unknown: frozenset[str]  # the keys that no note has
    mended: dict[str, str]  # the word that was typed, by the key that took its place

    def share_in(self, keys: set[str] | frozenset[str]) -> float:
        """The share of the question that these keys cover, with rare words counting more."""
        total = math.fsum(self.weights.values())
        return math.fsum(weight for key, weight in self.weights.items() if key in keys) / total if total else 0.0


def checked_query(text: object) -> str:
    if not isinstance(text, str):
        raise InputError(f"the question must be a str; got {type(text).__name__}")
    if not text.strip():
        raise InputError("the question is empty")
    return text


def parse_query(text: str, connection: sqlite3.Connection, notes_language: str | None) -> Query:
    text = " ".join(whole_characters(unicodedata.normalize("NFC", text[:LONGEST_QUERY])).split())
    language = language_of(text) or notes_language
    words = words_in(text)
    content_words = [word for word in words if key_of(word, language)]
    topic_words = [word for word in content_words if folded(word) not in _ASKING_WORDS] or content_words

    windows = connection.execute("SELECT count(*) FROM windows").fetchone()[0]
    keys = []
    counts = {}
    mended: dict[str, str] = {}
    attempts = 0
    for word in topic_words[:_MOST_KEYS]:
        key = key_of(word, language)
        if key not in counts:
            counts[key] = _windows_with(key, connection)
        if not counts[key] and len(word) >= _SHORTEST_MENDED and word.isalpha() and attempts < _MOST_MENDED:
            attempts += 1
            if meant := _commonest_neighbour(folded(word), connection):
                key, counts[meant[0]] = meant
                mended[key] = word
        keys.append(key)

    weights = {key: math.log((windows + 1) / (counts[key] + 0.5)) for key in keys}
    unknown = frozenset(key for key in keys if not counts[key])
    return Query(text, language, _wanted(words), keys, weights, unknown, mended)


def _wanted(words: list[str]) -> Wanted:
    plain = " ".join(map(folded, words))
    return next((wanted for wanted, pattern in _WANTS.items() if pattern.search(plain)), "anything")


def _windows_with(key: str, connection: sqlite3.Connection) -> int:
    row = connection.execute("SELECT doc FROM vocabulary WHERE term = ?", (key,)).fetchone()
    return row[0] if row else 0


def _commonest_neighbour(word: str, connection: sqlite3.Connection) -> tuple[str, int] | None:
    """The key, one slip away, that most windows have; and how many do. A long root is the safer guess."""
    keys = {root_of(candidate) for candidate in one_slip_from(word)}
    found = [(key, _windows_with(key, connection)) for key in sorted(keys) if len(key) >= _SHORTEST_MENDED - 1]
    return max((pair for pair in found if pair[1]), key=lambda pair: (len(pair[0]), pair[1]), default=None)
