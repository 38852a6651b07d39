"""Choosing the sentences that best stand for a note, with no model.

Each sentence is scored by its terms, its fitness and its position. The best is taken, the scores of those like it
or near it are lowered, and so on.
"""

import heapq
import math
from collections import Counter
from collections.abc import Sequence

from cuaderno.notebook.checking import CheckedSentence
from cuaderno.notebook.checking.denials import is_disowned
from cuaderno.notebook.summarize.fitness import fitness_at
from cuaderno.notes import Sentence
from cuaderno.notes.structure import title_of
from cuaderno.text.terms import idf, keys_of

_SHORT_SUMMARY = 3  # sentences
_LONGEST_DEFAULT_SUMMARY = 8
_SHORT_NOTE_UNDER = 16

_BASE_TERM_WEIGHT = 0.2  # all that a term weighs if the note uses it once
_TITLE_TERM_FACTOR = 2
_TITLE_TERM_BONUS = 2

_MIN_FITNESS = 0.1
_MIN_SHARE_OF_BEST_FITNESS = 0.25  # the bar in a note where nothing reaches _MIN_FITNESS, such as a list of bullets

# A score is divided by (terms + padding) ** exponent, so that neither very short nor very long sentences win.
_LENGTH_PADDING = 6
_LENGTH_EXPONENT = 0.8
_OPENING_BONUS = 0.8  # the first sentence's; it fades along the note
_OPENING_BONUS_HALVES_AT = 4

# Only the best candidates go on to be compared with one another, which bounds the time on a long note.
_BASE_CANDIDATES = 500
_CANDIDATES_PER_SENTENCE = 20

_SAME_IDEA_FROM = 0.6  # cosine similarity
_NEIGHBOUR_PENALTY = 0.3
_SAME_SECTION_FACTOR = 0.6
_SECTION_DEPTH = 2  # sentences that share this many of their outer headings are in one section

Vector = dict[str, float]


def default_length(note_sentences: int) -> int:
    """Half of a short note, up to three sentences; then one more for each doubling, up to eight."""
    if note_sentences < _SHORT_NOTE_UNDER:
        return min(_SHORT_SUMMARY, math.ceil(note_sentences / 2))
    doublings = int(math.log2(note_sentences / _SHORT_NOTE_UNDER))
    return min(_LONGEST_DEFAULT_SUMMARY, _SHORT_SUMMARY + doublings)


def quote_central(sentences: Sequence[Sentence], count: int, language: str | None) -> list[CheckedSentence]:
    return [CheckedSentence.quoting(sentence) for sentence in central_statements(sentences, count, language)]


def central_statements(sentences: Sequence[Sentence], count: int, language: str | None) -> list[Sentence]:
    """Without tasks or what the note denies, which are central only where there is little else. There may be none."""
    return [
        sentences[position]
        for position in central_positions(sentences, count, language)
        if not sentences[position].is_task and not is_disowned(sentences, position)
    ]


def central_sentences(sentences: Sequence[Sentence], count: int, language: str | None) -> list[Sentence]:
    return [sentences[position] for position in central_positions(sentences, count, language)]


def central_positions(sentences: Sequence[Sentence], count: int, language: str | None) -> list[int]:
    """The positions of up to `count` sentences, in order: central, able to stand alone, unalike, and far apart."""
    keys = [keys_of(sentence.text, language) for sentence in sentences]
    sentence_counts = Counter(key for sentence_keys in keys for key in set(sentence_keys))
    idfs = {key: idf(sentence_count, len(sentences)) for key, sentence_count in sentence_counts.items()}
    weights = _term_weights(sentence_counts, idfs, _title_keys(sentences[0], language))

    scores = {
        position: _score(keys[position], weights, fitness, position)
        for position, fitness in _fit_enough(sentences).items()
    }
    max_candidates = _BASE_CANDIDATES + _CANDIDATES_PER_SENTENCE * count
    candidates = dict(heapq.nlargest(max_candidates, scores.items(), key=lambda item: item[1]))
    vectors = {position: _unit_vector(keys[position], idfs) for position in candidates}
    return sorted(_pick_diverse(sentences, candidates, vectors, count))


def _title_keys(first: Sentence, language: str | None) -> set[str]:
    """The keys of the note's file name and of its first heading."""
    file_title = title_of(first.path) if first.path else ""
    return set(keys_of(" ".join([file_title, *first.headings[:1]]), language))


def _term_weights(sentence_counts: Counter[str], idfs: Vector, title_keys: set[str]) -> Vector:
    """A term matters if the note keeps coming back to it, and most if it is in the title."""
    weights = {}
    for key, sentence_count in sentence_counts.items():
        weight = math.log(sentence_count) * idfs[key] + _BASE_TERM_WEIGHT
        if key in title_keys:
            weight = _TITLE_TERM_FACTOR * weight + _TITLE_TERM_BONUS
        weights[key] = weight
    return weights


def _fit_enough(sentences: Sequence[Sentence]) -> dict[int, float]:
    """The fitness, by position, of the sentences that may be chosen."""
    fitnesses = [fitness_at(sentences, position) for position in range(len(sentences))]
    best = max(fitnesses)
    bar = _MIN_FITNESS if best >= _MIN_FITNESS else best * _MIN_SHARE_OF_BEST_FITNESS
    return {position: fitness for position, fitness in enumerate(fitnesses) if fitness >= bar}


def _score(keys: list[str], weights: Vector, fitness: float, position: int) -> float:
    content = math.fsum(weights[key] for key in set(keys))
    length = math.pow(len(keys) + _LENGTH_PADDING, _LENGTH_EXPONENT)
    earliness = 1 + _OPENING_BONUS / (1 + position / _OPENING_BONUS_HALVES_AT)
    return fitness * content / length * earliness


def _pick_diverse(
    sentences: Sequence[Sentence], scores: dict[int, float], vectors: dict[int, Vector], count: int
) -> list[int]:
    chosen: list[int] = []
    while scores and len(chosen) < count:
        best = max(scores, key=scores.__getitem__)
        chosen.append(best)
        lowered = {}
        for position, score in scores.items():
            similarity = _cosine(vectors[position], vectors[best])
            if position == best or similarity >= _SAME_IDEA_FROM:
                continue
            # 1 beside the chosen sentence; 0 from as far away as evenly spread sentences would be.
            nearness = max(0.0, 1 - abs(position - best) * count / len(sentences))
            factor = (1 - similarity) * (1 - _NEIGHBOUR_PENALTY * nearness)
            if _in_same_section(sentences[best], sentences[position]):
                factor *= _SAME_SECTION_FACTOR
            lowered[position] = score * factor
        scores = lowered
    return chosen


def _in_same_section(first: Sentence, second: Sentence) -> bool:
    return bool(first.headings) and first.headings[:_SECTION_DEPTH] == second.headings[:_SECTION_DEPTH]


def _unit_vector(keys: list[str], idfs: Vector) -> Vector:
    vector = {key: idfs[key] for key in keys}
    length = math.hypot(*vector.values())
    return {key: value / length for key, value in vector.items()}


def _cosine(first: Vector, second: Vector) -> float:
    """Of two unit vectors."""
    return sum(value * second.get(key, 0) for key, value in first.items())
