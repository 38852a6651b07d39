"""A note's key phrases: the noun phrases that it keeps coming back to, found by the words around them."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from cuaderno.notes import Note
from cuaderno.sampling.sampler import Run
from cuaderno.text.formulas import FORMULA
from cuaderno.text.words import FUNCTION_WORDS, stem

_WORD = r"\w+(?:[-'’]\w+)*"
_PUNCTUATION = r"[^\w\s]"
_TOKEN = re.compile(f"{FORMULA}|{_WORD}|{_PUNCTUATION}")

_BEFORE_A_NOUN = frozenset("el la los las un una unos unas del al de cada su sus the a an of each its their".split())
_AFTER_A_VERB = frozenset("el la los las un una que su sus the a an that its".split())
_JOINS_NOUNS = frozenset(["de", "del", "of"])
_MAX_PHRASE_TOKENS = 4
_MIN_CONTENT_WORD_LETTERS = 3
_SHORT_NOTE_UNDER = 10  # sentences

_COMPLETE_PHRASE_COUNT = 2  # what an occurrence counts for if no content word follows it; else 1
_REPEATED_FROM = 3
_ENOUGH_REPEATED_OVER = 25  # with more repeated phrases than this, the others are left out
_ONE_WORD_FACTOR = 0.5
_SEVERAL_WORDS_FACTOR = 1.5

# Many phrases overlap and will be dropped, so the draw is among more than are wanted.
_CANDIDATES_PER_TITLE = 4
_SPARE_CANDIDATES = 10
_SCORE_EXPONENT = 2  # before the sampler's settings, a phrase's probability goes with this power of its score


class _Occurrence(NamedTuple):
    words: list[str]
    complete: bool  # no content word follows it


def draw_key_phrases(note: Note, wanted: int, run: Run) -> Iterator[str]:
    """The best phrases, drawn without replacement: the sampler takes each phrase for a token."""
    candidates = _scored_phrases(note).most_common(_CANDIDATES_PER_TITLE * wanted + _SPARE_CANDIDATES)
    logits = [_SCORE_EXPONENT * math.log(score) for _, score in candidates]
    remaining = set(range(len(candidates)))
    while remaining:
        drawn = run.sample(logits, allowed=remaining)
        remaining.remove(drawn)
        phrase, _ = candidates[drawn]
        yield phrase


def _scored_phrases(note: Note) -> Counter[str]:
    """Each phrase as the note first wrote it, with a score. Phrases with the same stems count as one."""
    counts: Counter[tuple[str, ...]] = Counter()
    first_wording: dict[tuple[str, ...], str] = {}
    is_short_note = len(note) < _SHORT_NOTE_UNDER
    for text in _texts_of(note):
        for occurrence in _noun_phrases(text, is_short_note):
            stems = tuple(stem(word.lower(), note.language) for word in occurrence.words)
            counts[stems] += _COMPLETE_PHRASE_COUNT if occurrence.complete else 1
            first_wording.setdefault(stems, " ".join(occurrence.words))

    repeated = {stems: count for stems, count in counts.items() if count >= _REPEATED_FROM}
    kept = repeated if len(repeated) > _ENOUGH_REPEATED_OVER else counts
    scores = {}
    for stems, count in kept.items():
        wording = first_wording[stems]
        factor = _ONE_WORD_FACTOR if len(stems) == 1 else _SEVERAL_WORDS_FACTOR
        scores[wording[0].upper() + wording[1:]] = math.sqrt(count) * factor
    return Counter(scores)


def _texts_of(note: Note) -> list[str]:
    """The sentences and the headings. Table rows repeat their columns' names, so they count only if all are rows."""
    sentences = [sentence.text for sentence in note if sentence.kind != "row"]
    if not sentences:
        sentences = [sentence.text for sentence in note]
    headings = dict.fromkeys(heading for sentence in note for heading in sentence.headings)
    return sentences + [f"the {heading}" for heading in headings]  # the article marks a heading's first word as a noun


def _noun_phrases(text: str, is_short_note: bool) -> Iterator[_Occurrence]:
    tokens = _TOKEN.findall(text)
    for start, token in enumerate(tokens):
        if start > 0:
            may_be_noun = tokens[start - 1].lower() in _BEFORE_A_NOUN
        else:
            # A full sentence may open with its verb; a bullet seldom does. A short note has no phrase to spare.
            may_be_noun = tokens[-1] not in ".?!" or is_short_note
        if may_be_noun and _is_content_word(token):
            yield from _phrases_from(tokens, start)


def _phrases_from(tokens: list[str], start: int) -> Iterator[_Occurrence]:
    """Of "red de área local": "red", "red de área" and "red de área local"."""
    for end in range(start, min(start + _MAX_PHRASE_TOKENS, len(tokens))):
        following = tokens[end + 1] if end + 1 < len(tokens) else ""
        if end > start and following.lower() in _AFTER_A_VERB:
            return
        if _is_content_word(tokens[end]):
            yield _Occurrence(tokens[start : end + 1], complete=not _is_content_word(following))
        elif tokens[end] not in _JOINS_NOUNS:
            return


def _is_content_word(token: str) -> bool:
    return len(token) >= _MIN_CONTENT_WORD_LETTERS and token[0].isalpha() and token.lower() not in FUNCTION_WORDS
