"""A note's key phrases: the runs of content words that it keeps coming back to."""

import math
import re
from collections import Counter
from collections.abc import Iterator

from cuaderno.notes import Note
from cuaderno.text.formulas import FORMULA
from cuaderno.text.words import FUNCTION_WORDS, stem

_TOKEN = re.compile(rf"{FORMULA}|\w+(?:[-'’]\w+)*|[^\w\s]")
_LINKS = {"de", "del", "of"}
# What comes after one of these is a noun, which a title should start with.
_BEFORE_A_NOUN = set("el la los las un una unos unas del al de cada su sus the a an of each its their".split())
_AFTER_A_VERB = set("el la los las un una que su sus the a an that its".split())
_LONGEST = 4


def key_phrases(note: Note) -> Counter[str]:
    """Each phrase as the note first wrote it, with a score."""
    counts: Counter[tuple[str, ...]] = Counter()
    written: dict[tuple[str, ...], str] = {}
    texts = [s.text for s in note if s.kind != "row"] or [s.text for s in note]
    for text in [*texts, *dict.fromkeys(f"the {heading}" for s in note for heading in s.headings)]:
        for words, whole in _runs(text, alone=len(note) < 10):
            key = tuple(stem(word.lower(), note.language) for word in words)
            counts[key] += 2 if whole else 1
            written.setdefault(key, " ".join(words))
    repeated = {key: count for key, count in counts.items() if count > 2}
    scores = {
        key: math.sqrt(count) * (0.5 if len(key) == 1 else 1.5)
        for key, count in (repeated if len(repeated) > 25 else counts).items()
    }
    return Counter({written[key][0].upper() + written[key][1:]: score for key, score in scores.items()})


def _runs(text: str, alone: bool) -> Iterator[tuple[list[str], bool]]:
    """Each phrase that opens like a noun's, and whether it ends where its run of content words does."""
    tokens = _TOKEN.findall(text)
    content = [len(t) > 2 and t[0].isalpha() and t.lower() not in FUNCTION_WORDS for t in tokens] + [False]
    for start in range(len(tokens)):
        # A full sentence may open with its verb; a bullet or a caption seldom does.
        if content[start] and (
            tokens[start - 1].lower() in _BEFORE_A_NOUN if start else tokens[-1] not in ".?!" or alone
        ):
            for end in range(start, min(start + _LONGEST, len(tokens))):
                if end > start and "".join(tokens[end + 1 : end + 2]).lower() in _AFTER_A_VERB:
                    break
                if content[end]:
                    yield tokens[start : end + 1], not content[end + 1]
                elif tokens[end] not in _LINKS:
                    break
