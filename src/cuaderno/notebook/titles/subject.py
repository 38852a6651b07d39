"""What a note is about, in the words that it uses for that."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from cuaderno.notebook.titles.wording import PHRASE, capitalised, is_stock, is_whole, tidied
from cuaderno.notes import Note
from cuaderno.text.words import FUNCTION_WORDS

_ARTICLE = "(?:el|la|los|las|una?|the|an?)"
_DEFINED_TERM = re.compile(
    rf"(?:{_ARTICLE} )?(?P<term>{PHRASE})(?: \([^()]*\))? (?:(?:es|son|is|are) {_ARTICLE}|se define|consisten?) ",
    re.IGNORECASE,
)
# Between an article and one of these, there is a noun and what describes it, but no verb.
_ENDS_A_NOUN_PHRASE = r"[,.;:)\n]| (?:es|son|se|no|y|que|is|are|and|that)\b|$"
_NOUN_PHRASE = re.compile(rf"\b(?:{_ARTICLE}|del|al) (?P<term>{PHRASE})(?={_ENDS_A_NOUN_PHRASE})", re.IGNORECASE)
_JOINS_NOUNS = frozenset("de del la los las of the".split())
_MOST_ALIASES = 2  # more than that are names of the note's parts
_MOST_PHRASES = 50
_OPENING_SENTENCES = 5
_MOST_SENTENCES = 2000  # bounds the time on a long note


def names_of(note: Note) -> list[str]:
    """The best first: those that it gives itself; or else the term that it defines, or that it repeats most."""
    aliases = [alias for alias in note.aliases if " " in alias and "#" not in alias][:_MOST_ALIASES]
    given = _fit([_title(note), _main_heading(note), _first_line(note), *aliases])
    return given or _fit(_defined_terms(note))[:1] or _fit(_repeated_phrases(note))[:1]


def _fit(names: Iterable[str]) -> list[str]:
    whole = [capitalised(name) for name in map(tidied, names) if is_whole(name) and not is_stock(name)]
    return list(dict.fromkeys(whole))


def _title(note: Note) -> str:
    """A file named as in "es_fisica_02-ondas" gives only the words at its end that read as a title."""
    if note.title[:1].isupper():
        return note.title
    words = note.title.replace("-", " ").split()
    text = _opening_text(note).lower()
    for start, word in enumerate(words):
        ending = " ".join(words[start:])
        if word[0].isupper() or (word.isalpha() and f" {ending} " in text and not _main_heading(note)):
            return ending
    return ""


def _main_heading(note: Note) -> str:
    """The one that is over all of the note, if any is."""
    first = note.sentences[0].headings[:1]
    return first[0] if first and all(sentence.headings[:1] == first for sentence in note) else ""


def _first_line(note: Note) -> str:
    """In a text with no headings, a first line with no stop may be the title."""
    first, *rest = note.sentences[:_OPENING_SENTENCES]
    is_apart = bool(rest) and rest[0].opens_paragraph and any(sentence.text.endswith(".") for sentence in rest)
    has_headings = bool(note.sentences[-1].headings)
    return first.text if is_apart and first.kind == "prose" and first.text[-1].isalnum() and not has_headings else ""


def _defined_terms(note: Note) -> Iterator[str]:
    for sentence in note.sentences[:_OPENING_SENTENCES]:
        found = _DEFINED_TERM.match(sentence.text)
        if found and _is_noun_phrase(found["term"]):
            yield found["term"]


def _repeated_phrases(note: Note) -> list[str]:
    """Those that take up the most of the note first."""
    text = _opening_text(note)
    phrases = Counter(filter(_is_noun_phrase, (found["term"] for found in _NOUN_PHRASE.finditer(text))))
    counts = {phrase: text.count(f" {phrase}") for phrase, _ in phrases.most_common(_MOST_PHRASES)}
    return sorted((phrase for phrase in counts if counts[phrase] > 1), key=lambda phrase: -counts[phrase] * len(phrase))


def _opening_text(note: Note) -> str:
    return "\n".join(sentence.text for sentence in note.sentences[:_MOST_SENTENCES])


def _is_noun_phrase(phrase: str) -> bool:
    words = phrase.lower().split()
    has_only_nouns = all(word in _JOINS_NOUNS or word not in FUNCTION_WORDS for word in words)
    return has_only_nouns and words[0] not in FUNCTION_WORDS and is_whole(phrase)
