"""Spoiling a sentence at random, in the ways that a small model does."""

import re
from typing import NamedTuple

from cuaderno.text.words import FUNCTION_WORDS

SHORTEST_SPOILED = 5  # letters
VOWELS = "aeiou"
CONSONANTS = "bcdfglmnprstv"


class Garbled(NamedTuple):
    words: list[str]
    spoiled: list[int]  # the positions of the words at which a reader would stumble

    @property
    def text(self):
        return " ".join(self.words)


def content_positions(words):
    """Of the plain lower-case words that are outside formulas."""
    positions = []
    dollars = 0
    for position, word in enumerate(words):
        is_plain = word.isalpha() and word.islower() and len(word) >= SHORTEST_SPOILED
        if is_plain and word not in FUNCTION_WORDS and dollars % 2 == 0:
            positions.append(position)
        dollars += word.count("$")
    return positions


def can_be_garbled(sentence):
    words = sentence.split()
    return 8 <= len(words) <= 40 and len({words[at] for at in content_positions(words)}) >= 3 and "$$" not in sentence


def with_word(words, position, word):
    return Garbled([*words[:position], word, *words[position + 1 :]], [position])


def misspelled(words, vocabulary, rng):
    position = rng.choice(content_positions(words))
    word = words[position]
    at = rng.randrange(1, len(word) - 2)
    syllable = rng.choice(CONSONANTS) + rng.choice(VOWELS)
    spellings = [word[:at] + word[at + 2 :], word[:at] + syllable + word[at:], word[:at] + syllable + word[at + 2 :]]
    return with_word(words, position, rng.choice([spelling for spelling in spellings if spelling != word]))


def invented(words, vocabulary, rng):
    """The start of one word with the end of another."""
    position = rng.choice(content_positions(words))
    start, end = rng.choice([words[position], rng.choice(vocabulary)]), rng.choice(vocabulary)
    return with_word(words, position, start[: len(start) // 2 + 1] + end[len(end) // 2 - 1 :])


def replaced(words, vocabulary, rng):
    others = [word for word in rng.sample(vocabulary, 20) if word not in words]
    return with_word(words, rng.choice(content_positions(words)), others[0])


def exchanged(words, vocabulary, rng):
    distinct = {words[position]: position for position in content_positions(words)}
    first, second = rng.sample(list(distinct.values()), 2)
    changed = list(words)
    changed[first], changed[second] = words[second], words[first]
    return Garbled(changed, [first, second])


def shuffled(words, vocabulary, rng):
    length = rng.randint(5, len(words) - 2)
    start = rng.randint(1, len(words) - 1 - length)
    stretch = words[start : start + length]
    changed = [*words[:start], *rng.sample(stretch, length), *words[start + length :]]
    return Garbled(changed, [position for position, word in enumerate(changed) if word != words[position]])


def stuttered(words, vocabulary, rng):
    """A few words come again a little later."""
    end = rng.choice(content_positions(words)) + 1
    repeated = words[max(0, end - rng.randint(1, 4)) : end]
    at = min(end + rng.choice([0, 0, 1, 2]), len(words) - 1)
    return Garbled([*words[:at], *repeated, *words[at:]], list(range(at, at + len(repeated))))


def cut_off(words, vocabulary, rng):
    """It stops within its first few words, or just after a function word."""
    ends = [at + 1 for at, word in enumerate(words[:-1]) if at > 1 and word in FUNCTION_WORDS]
    kept = words[: rng.choice([3, *ends])]
    return Garbled([*kept[:-1], kept[-1].rstrip(",;:") + rng.choice([".", ".", ""])], [len(kept) - 1])


def beheaded(words, vocabulary, rng):
    """It starts in the middle of a phrase, at a word such as "de"."""
    starts = [at for at, word in enumerate(words[:-3]) if at > 1 and re.fullmatch("del?|que|a|of|that|to", word)]
    first, *rest = words[rng.choice(starts or [len(words) - 3]) :]
    return Garbled([rng.choice([first, first.capitalize()]), *rest], [0, len(rest)])


WAYS = [misspelled, invented, replaced, exchanged, shuffled, stuttered, cut_off, beheaded]


def spliced(first, second, rng):
    """The start of one sentence runs on into the end of another."""
    head, tail = rng.randint(4, len(first) - 3), rng.randint(4, len(second) - 3)
    return " ".join([*first[:head], *second[-tail:]])


def vocabulary_of(sentences):
    split = [sentence.split() for sentence in sentences]
    return sorted({words[position] for words in split for position in content_positions(words)})
