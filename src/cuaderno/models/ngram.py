"""A model that counts which word follows which in a person's notes."""

import os
import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from cuaderno.errors import InputError, notify
from cuaderno.models.base import LanguageModel, Prediction
from cuaderno.notes import Note, Sentence, read_notes
from cuaderno.sampling.inputs import Floats, Integers
from cuaderno.text.formulas import FORMULA
from cuaderno.text.sentences import split_sentences

SAMPLE_NOTES = Path(__file__).with_name("sample_notes.txt")
MAX_ORDER = 5
_MARK, _UNKNOWN = 0, 1  # one mark both ends a sentence and starts the next
_WORD = re.compile(r"\w+")
_WORD_OR_FORMULA = re.compile(rf"{FORMULA}|\w+")
_CACHED_CONTEXTS = 50_000


class _Table(NamedTuple):
    """Every context of one length. Context number c has the followers from `starts[c]` to `starts[c + 1]`."""

    keys: Integers  # sorted: the number of the context one word shorter × the vocabulary + the word before it
    starts: Integers
    followers: Integers
    logits: Floats


class NGramModel(LanguageModel):
    """Predicts from the last `order` − 1 words, or from as many of them as the notes have together.

    A context offers only its own followers, in the order first seen, with log relative frequencies as logits.
    """

    end_tokens = (_MARK,)

    def __init__(self, sentences: Iterable[str], order: int = 2) -> None:
        if not isinstance(order, int) or not 1 <= order <= MAX_ORDER:
            raise InputError(f"the n-gram order must be a whole number from 1 to {MAX_ORDER}; got {order!r}")
        ids = defaultdict(count(2).__next__, {"</s>": _MARK, "<unk>": _UNKNOWN})
        tokens = array("q", [_MARK])
        for sentence in sentences:
            if words := _words(sentence):
                tokens.extend(map(ids.__getitem__, words))
                tokens.append(_MARK)
        if len(tokens) == 1:
            raise InputError("the texts have no words to learn from")
        self.order, self.name = order, f"{order}-gram"
        self.vocabulary: list[str] = list(ids)
        self.vocabulary_size = len(ids)
        self._ids = dict(ids)
        self._tables = list(_count(np.frombuffer(tokens, np.int64), order, len(ids)))
        self._predictions: dict[tuple[int, ...], Prediction] = {}

    @classmethod
    def from_texts(cls, texts: Iterable[str | Sentence | Note] | str, order: int = 2) -> Self:
        texts = [texts] if isinstance(texts, str) else list(texts)
        if strange := [text for text in texts if not isinstance(text, str | Sentence | Note)]:
            raise InputError(f"from_texts takes texts; got a {type(strange[0]).__name__}. For files, use from_notes")
        return cls((sentence for text in texts for sentence in _sentences(str(text))), order)

    @classmethod
    def from_notes(cls, *paths: str | os.PathLike[str], order: int = 2) -> Self:
        """From files and folders; with none, from the bundled sample notes."""
        return cls((sentence.text for note in read_notes(paths or [SAMPLE_NOTES]) for sentence in note), order)

    def encode(self, text: str) -> list[int]:
        tokens, texts = self.encode_whole(text)
        if unknown := [word.strip() for token, word in zip(tokens, texts, strict=True) if token == _UNKNOWN]:
            listed = ", ".join(f'"{word}"' for word in list(dict.fromkeys(unknown))[:10])
            notify(f"the notes do not have {listed}; the model goes on from the words that it knows, if any")
        return tokens if len(tokens) == 1 or text.rstrip().endswith((".", "?", "!")) else tokens[:-1]

    def encode_whole(self, text: str) -> tuple[list[int], list[str]]:
        tokens, texts = [_MARK], [""]
        for words in filter(None, map(_words, _sentences(text))):
            texts += [word if len(texts) == 1 and not index else f" {word}" for index, word in enumerate(words)]
            texts.append("</s>")
            tokens += [*(self._ids.get(word, _UNKNOWN) for word in words), _MARK]
        return tokens, texts

    def decode(self, tokens: Sequence[int]) -> str:
        return " ".join([self.vocabulary[token] for token in tokens if token != _MARK])

    def piece(self, token: int) -> str:
        return self.vocabulary[token]

    def predict(self, tokens: Sequence[int]) -> Prediction:
        context = tuple(tokens[1 - self.order :]) if self.order > 1 else ()
        if (known := self._predictions.get(context)) is None:
            if len(self._predictions) >= _CACHED_CONTEXTS:
                self._predictions.clear()
            known = self._predictions[context] = self._look_up(context)
        return known

    def _look_up(self, context: tuple[int, ...]) -> Prediction:
        table, number = self._tables[0], 0
        for longer, token in zip(self._tables[1:], reversed(context), strict=False):
            key = number * len(self.vocabulary) + token
            place = int(longer.keys.searchsorted(key))
            if place == len(longer.keys) or longer.keys[place] != key:
                break
            table, number = longer, place
        followers = slice(table.starts[number], table.starts[number + 1])
        return Prediction(table.logits[followers], table.followers[followers])


def _sentences(text: str) -> list[str]:
    paragraphs = re.split(r"\n\s*\n", unicodedata.normalize("NFC", text))
    return [sentence for paragraph in paragraphs for sentence in split_sentences(paragraph)]


def _words(sentence: str) -> list[str]:
    if "$" not in sentence:
        return _WORD.findall(sentence.lower())
    return [word if word[0] == "$" else word.lower() for word in _WORD_OR_FORMULA.findall(sentence)]


def _count(tokens: Integers, order: int, vocabulary: int) -> Iterator[_Table]:
    positions = np.arange(1, len(tokens))
    contexts, keys = np.zeros(len(positions), np.int64), np.zeros(1, np.int64)
    for length in range(order):
        if length > 1:  # no context reaches back past the start of its sentence
            inside = tokens[positions - length + 1] != _MARK
            positions, contexts = positions[inside], contexts[inside]
        if length:
            keys, contexts = np.unique(contexts * vocabulary + tokens[positions - length], return_inverse=True)
        pairs, first_seen, counts = np.unique(
            contexts * vocabulary + tokens[positions], return_index=True, return_counts=True
        )
        owners, followers = np.divmod(pairs, vocabulary)
        by_first_sight = np.argsort(owners * len(tokens) + first_seen)
        logits = np.log(counts / np.bincount(contexts)[owners])
        starts = owners.searchsorted(np.arange(len(keys) + 1))
        yield _Table(keys, starts, followers[by_first_sight], logits[by_first_sight])
