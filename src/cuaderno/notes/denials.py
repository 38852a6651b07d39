"""The ways in which a note says something only to deny it. stance.py reads the words; this reads their places."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from cuaderno.notes import stance
from cuaderno.notes.stance import Announcement
from cuaderno.notes.structure import Sentence, title_of

_MAX_LIST_SENTENCES = 60  # how far back an item's lead-in is looked for
_MAX_MYTH_SENTENCES = 4  # between "Mito:" and "Realidad:"
_OPTION_LETTER = re.compile(r"\(?[a-e]\)")
# After "¿Qué tipos hay?", the letters number the answer's parts.
_ASKS_FOR_SEVERAL = re.compile(
    r"\b(?:cuáles|qué \w+[aeo]s|what are|(?:what|which) (?!is|was|does|has)\w+s)\b", re.IGNORECASE
)
_MOST_OPTION_SENTENCES = 10


def is_disowned(sentences: Sequence[Sentence], position: int) -> bool:
    """Whether the sentence holds something that the note rejects, or only sets as an exercise."""
    return (
        carries_a_myth(sentences[position])
        or is_introduced_as_false(sentences, position)
        or is_rejected_afterwards(sentences, position)
        or is_an_option(sentences, position)
    )


def is_an_option(sentences: Sequence[Sentence], position: int) -> bool:
    """Whether it opens one of the lettered answers to choose from, after a question."""
    if not _has_a_letter(sentences[position]):
        return False
    for earlier in reversed(sentences[max(0, position - _MOST_OPTION_SENTENCES) : position]):
        if earlier.text.endswith("?"):
            return not _ASKS_FOR_SEVERAL.search(earlier.text)
        if earlier.opens_paragraph and not _has_a_letter(earlier):
            return False
    return False


def _has_a_letter(sentence: Sentence) -> bool:
    return bool(_OPTION_LETTER.match(sentence.marker) or _OPTION_LETTER.match(sentence.text))


def carries_a_myth(sentence: Sentence) -> bool:
    """Whether its own words say so. Whoever repeats it whole repeats that too."""
    if sentence.kind == "row":
        return stance.row_carries_a_myth(sentence.text)
    return stance.carries_a_myth(sentence.text)


def is_introduced_as_false(sentences: Sequence[Sentence], position: int) -> bool:
    """By its lead-in, an item that it is inside, a label or a heading. The nearest that tells anything decides."""
    sentence = sentences[position]
    announced = next(filter(None, _announcements(sentences, position)), None)
    if announced in (None, "truth"):
        return _continues_a_myth(sentences, position)
    if stance.is_marked_true(sentence.text) or _is_confirmed(sentences, position):
        return False
    # A paragraph opens with the error or the exercise. What follows usually corrects or answers it.
    return sentence.opens_paragraph or _follows_its_label(sentences, position) or _continues_a_myth(sentences, position)


def is_rejected_afterwards(sentences: Sequence[Sentence], position: int) -> bool:
    """By a retort, or by a correction that is set against it."""
    sentence = sentences[position]
    following = _next_in_section(sentences, position)
    if following is None:
        return False
    if stance.opens_the_reality(following.text) or stance.is_corrected_hearsay(sentence.text, following.text):
        return not stance.is_marked_true(sentence.text)
    if following.opens_paragraph and following.depth <= sentence.depth:
        # The next item of a list is about something else, and so is a paragraph that opens with "Falso:".
        has_a_label = ":" in following.text and not stance.is_marked_true(following.text)
        if following.marker or following.kind == "row" or has_a_label:
            return False
    return stance.is_retort(following.text)


def introductions(sentences: Sequence[Sentence], position: int) -> Iterator[Sentence]:
    """What stands over the sentence in its section, the nearest first: the items that it is in, and their lead-in."""
    sentence = sentences[position]
    depth = sentence.level
    if depth == 0:
        earlier = sentences[position - 1]
        leads_in = position > 0 and earlier.kind == "fragment" and earlier.depth == 0 and not earlier.is_task
        if leads_in and _share_a_section(earlier, sentence):
            yield earlier
        return
    for earlier in reversed(sentences[max(0, position - _MAX_LIST_SENTENCES) : position]):
        if earlier.depth >= depth or earlier.kind == "row":
            continue
        if not _share_a_section(earlier, sentence):
            return
        yield earlier
        depth = earlier.depth
        if depth == 0:
            return


def _announcements(sentences: Sequence[Sentence], position: int) -> Iterator[Announcement | None]:
    sentence = sentences[position]
    if _follows_its_label(sentences, position):
        yield "errors"
    for introduction in introductions(sentences, position):
        announced = _announcement_of_introduction(introduction.text, introduction.kind == "fragment")
        if announced is None and introduction.depth > 0:
            # What is inside an item explains that item, so it is not one more error of the list.
            yield "truth"
        yield announced
    yield _announcement_of_titles(sentence.path, sentence.headings)


@lru_cache(maxsize=1024)
def _announcement_of_introduction(text: str, is_unfinished: bool) -> Announcement | None:
    announced = stance.announcement_of(text)
    if announced is None and is_unfinished and (stance.denies(text) or stance.carries_a_myth(text)):
        return "errors"
    return announced


@lru_cache(maxsize=256)
def _announcement_of_titles(path: Path | None, headings: tuple[str, ...]) -> Announcement | None:
    """The innermost that tells anything decides. A file's name is its outermost heading."""
    titles = (title_of(path), *headings) if path else headings
    return next(filter(None, map(stance.announcement_of, reversed(titles))), None)


def _follows_its_label(sentences: Sequence[Sentence], position: int) -> bool:
    if position == 0 or not _share_a_section(sentences[position - 1], sentences[position]):
        return False
    return stance.is_only_a_label_of_errors(sentences[position - 1].text)


def _continues_a_myth(sentences: Sequence[Sentence], position: int) -> bool:
    """Whether it stands between a myth that opens its paragraph and the truth that answers that."""
    if sentences[position].opens_paragraph or stance.is_marked_true(sentences[position].text):
        return False
    before = sentences[max(0, position - _MAX_MYTH_SENTENCES) : position]
    opening = next((sentence for sentence in reversed(before) if sentence.opens_paragraph), None)
    if opening is None or not _opens_a_myth(opening):
        return False
    after = sentences[position + 1 : position + 1 + _MAX_MYTH_SENTENCES]
    answer = next((sentence for sentence in after if sentence.opens_paragraph), None)
    return answer is not None and stance.is_marked_true(answer.text)


@lru_cache(maxsize=16)
def _opens_a_myth(sentence: Sentence) -> bool:
    return carries_a_myth(sentence)


def _is_confirmed(sentences: Sequence[Sentence], position: int) -> bool:
    """Whether a mark such as "(V)" comes next, in its own paragraph or inside its item."""
    following = _next_in_section(sentences, position)
    if following is None or (following.opens_paragraph and following.depth <= sentences[position].depth):
        return False
    return stance.is_confirmation(following.text)


def _next_in_section(sentences: Sequence[Sentence], position: int) -> Sentence | None:
    if position + 1 < len(sentences) and _share_a_section(sentences[position], sentences[position + 1]):
        return sentences[position + 1]
    return None


def _share_a_section(first: Sentence, second: Sentence) -> bool:
    return first.headings == second.headings and (first.path is second.path or first.path == second.path)
