"""Titles with no model. Each is a whole phrase of the note, alone or after the name of its subject.

A phrase is cut only where the note itself ends one: at a heading's end, a comma or a full stop.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from cuaderno.notebook.summarize.importance import is_side_section
from cuaderno.notebook.summarize.selection import key_units
from cuaderno.notebook.titles.wording import capitalised, is_stock, is_whole, tidied
from cuaderno.notes import Note, Sentence
from cuaderno.sampling.sampler import Run
from cuaderno.text.formulas import FORMULA
from cuaderno.text.terms import keys_of
from cuaderno.text.words import FUNCTION_WORDS

# How well each kind of title stands for the whole note.
_NAME = 3.0
_DEFINITION = 2.0
_OTHER_NAME = 1.2
_CONTENTS = 1.5
_STATEMENT = 1.0
_ONE_SECTION = 1.0
_SCORE_EXPONENT = 6  # before the sampler's settings, a title's probability goes with this power of its score

_FEW_SECTIONS = 6
_MOST_SECTIONS = 30
_MOST_IN_CONTENTS = 3
_LONGEST_IN_CONTENTS = 4  # words
_FEWEST_WORDS = 3
_LONGEST_STATEMENT = 11

_PHRASE_AND_REST = r"(?P<predicate>[^,;:.(]+)(?P<rest>.*)"
# What the subject is, or what it is for.
_PREDICATE = re.compile(
    r"(?P<subject>(?:\S+ ){0,7}?)(?:(?:[Ee]s|[Ss]on|is|are|[Ss]e define como) (?=(?:el|la|l[oa]s|una?|the|an?) )"
    r"|(?:[Ss]e (?:usa|utiliza)n?|[Ss]irven?) (?=para )|[Cc]onsisten? en |[Pp]ermiten? (?=\w+r )|[Ss]e encargan? de )"
    + _PHRASE_AND_REST
)
_DEFINED_AS = re.compile(
    r"\b(?:[Ss]e define|[Dd]efinimos|[Ww]e define) (?P<subject>.{1,80}?) (?:como|as) " + _PHRASE_AND_REST
)
_FORMULA = re.compile(FORMULA)
_THIS = re.compile(r"Est[eao]s? (?:\w+ )?(?:de \w+ )?")
# What comes before one of these is a whole phrase too.
_OPENS_A_CLAUSE = re.compile(r" (?:ya que|porque|que|donde|cuando|en (?:el|la) (?:que|cual)|that|which|where|when) ")
_NEEDS_ITS_CLAUSE = frozenset("tal tales forma manera modo vez así such so way".split())
_GOES_ON_WITH_A_LIST = re.compile(r", (?:\S+ ){0,3}?(?:\S+,|[yeo] |and |or )")
_COUNTED = re.compile(
    r"\b(?:dos|tres|cuatro|cinco|seis|siete|two|three|four|five|six|seven) [^\W\d_]+ (?:de|of) \w+(?=:?$)"
)
_COMMON_NOUN_ENDING = re.compile(r"(?:[cs]i(?:ón|ones)|dad|dades|ncias?|mientos?|ic[ao]s|uras?|ajas?|[ií]as?|ios|xis)$")
_PREPOSITIONS = frozenset("en para con entre según sin por in for with between".split())
_ARTICLES = frozenset("el la los las un una the a an".split())


def draw_key_phrases(note: Note, names: Sequence[str], run: Run) -> Iterator[str]:
    """Drawn without replacement: the sampler takes each phrase for a token. `names` are those of the subject."""
    scores: dict[str, float] = {}
    for phrase, score in _Phrases(note, names).scored():
        if is_whole(phrase):
            scores.setdefault(capitalised(phrase), score)
    phrases = list(scores)
    logits = [_SCORE_EXPONENT * math.log(score) for score in scores.values()]
    remaining = set(range(len(phrases)))
    while remaining:
        drawn = run.sample(logits, allowed=remaining)
        remaining.remove(drawn)
        yield phrases[drawn]


class _Phrases:
    def __init__(self, note: Note, names: Sequence[str]) -> None:
        self._note = note
        self._names = names
        self._subject = names[0] if names else ""
        self._subject_keys = self._keys(self._subject)
        self._units = key_units(note)
        self._lower_case_words = {word for sentence in note for word in sentence.text.split() if word.islower()}

    def scored(self) -> Iterator[tuple[str, float]]:
        for index, name in enumerate(self._names):
            yield name, _OTHER_NAME if index else _NAME
        if definition := self._definition():
            yield definition, _DEFINITION
        headings = self._headings()
        if contents := self._contents(headings):
            yield contents, _CONTENTS
        for heading in headings:
            yield self._of_section(heading), _ONE_SECTION
        for unit in self._units:
            for sentence in unit.sentences:
                yield self._what_it_counts(sentence), _STATEMENT
            for sentence in unit.sentences[:1]:
                yield self._headline(sentence), _STATEMENT

    def _keys(self, text: str) -> set[str]:
        return set(keys_of(text, self._note.language))

    def _after_subject(self, phrase: str) -> str:
        if not self._subject:
            return phrase
        if phrase.partition(" ")[0].lower() in _PREPOSITIONS:
            return f"{self._subject} {phrase[0].lower()}{phrase[1:]}"
        return f"{self._subject}: {phrase}"

    def _definition(self) -> str:
        """Of "La media es una medida del centro, que…", it is "Media: una medida del centro"."""
        openings = [sentence for unit in self._units[:1] for sentence in unit.sentences[:1]]
        text = " ".join(sentence.text for sentence in openings)
        found = _PREDICATE.match(text) or _DEFINED_AS.search(text)
        if not found or not self._is_the_subject(found["subject"]):
            return ""
        predicate = found["predicate"].strip()
        ends = [clause.start() for clause in _OPENS_A_CLAUSE.finditer(predicate)]
        if not _GOES_ON_WITH_A_LIST.match(found["rest"]) and not found["rest"][1:2].isalnum():
            ends.append(len(predicate))
        for phrase in (predicate[:end] for end in reversed(ends)):
            words = phrase.split()
            says_more = len(words) >= _FEWEST_WORDS and len(self._keys(phrase) - self._subject_keys) > 1
            if says_more and words[-1] not in _NEEDS_ITS_CLAUSE and is_whole(self._after_subject(phrase)):
                return self._after_subject(phrase)
        return ""

    def _is_the_subject(self, words: str) -> bool:
        own_words = _THIS.sub("", _FORMULA.sub("", words))
        return not own_words or any(self._keys(own_words) == self._keys(name) for name in self._names)

    def _headings(self) -> list[str]:
        """Those of the note's main sections, which are the outermost under any that is over all of it."""
        sizes: Counter[str] = Counter()
        for headings, size in Counter(sentence.headings for sentence in self._note).items():
            outermost = next(filter(self._names_a_section, headings), None)
            if outermost and not is_side_section(headings):
                sizes[outermost] += size
        if len(sizes) > _FEW_SECTIONS:  # the summary knows which have something to say
            quoted = {heading for unit in self._units for heading in unit.headings}
            sizes = Counter({heading: size for heading, size in sizes.items() if heading in quoted})
        largest = {heading for heading, _ in sizes.most_common(_MOST_SECTIONS)}
        return [tidied(heading) for heading in sizes if heading in largest and is_whole(tidied(heading))]

    def _names_a_section(self, heading: str) -> bool:
        return not is_stock(heading) and not self._keys(heading) <= self._subject_keys

    def _contents(self, headings: list[str]) -> str:
        """Such as "Ciclo del agua: evaporación, condensación y lluvia"."""
        conjunction = {"es": "y", "en": "and"}.get(self._note.language or "")
        parts = [self._in_lower_case(heading) for heading in headings]
        are_names = all(_is_a_short_name(part, conjunction) for part in parts)
        if not (conjunction and are_names and 1 < len(parts) <= _MOST_IN_CONTENTS):
            return ""
        if conjunction == "y" and parts[-1].lower().startswith(("i", "hi")):
            conjunction = "e"
        return self._after_subject(f"{', '.join(parts[:-1])} {conjunction} {parts[-1]}")

    def _of_section(self, heading: str) -> str:
        """A heading such as "Propiedades" says nothing without the subject."""
        keys = self._keys(heading)
        is_long = len(heading.split()) > _LONGEST_IN_CONTENTS
        if self._subject_keys <= keys or (is_long and self._subject_keys & keys):
            return heading
        if ":" in heading or "?" in heading:  # it cannot follow a colon
            return ""
        return self._after_subject(self._in_lower_case(heading))

    def _in_lower_case(self, heading: str) -> str:
        """To follow the subject. A name keeps its capital, and so does a heading in which other words have one."""
        first, *rest = heading.split()
        is_common = (
            first.lower() in self._lower_case_words or first.lower() in FUNCTION_WORDS or self._is_spanish_noun(first)
        )
        has_capitals = any(word.istitle() for word in rest[:1])
        return heading[0].lower() + heading[1:] if is_common and first.istitle() and not has_capitals else heading

    def _is_spanish_noun(self, word: str) -> bool:
        return self._note.language == "es" and bool(_COMMON_NOUN_ENDING.search(word))

    def _what_it_counts(self, sentence: Sentence) -> str:
        """Of the lead-in "El emisor responde a tres tipos de eventos:", the last four words."""
        found = _COUNTED.search(sentence.text) if sentence.kind == "fragment" and self._subject else None
        return self._after_subject(found[0]) if found else ""

    def _headline(self, sentence: Sentence) -> str:
        """A short statement about the subject. If the note has no subject, any short statement."""
        if sentence.kind != "prose":
            return ""
        if not self._subject:
            return tidied(_first_clause(sentence.text))
        words = sentence.text.split()
        is_about_it = self._subject_keys <= self._keys(sentence.text) and words[0].lower() in _ARTICLES
        return tidied(sentence.text) if is_about_it and len(words) <= _LONGEST_STATEMENT else ""


def _is_a_short_name(heading: str, conjunction: str | None) -> bool:
    words = heading.split()
    is_plain = conjunction not in words and words[0].lower() not in _PREPOSITIONS and not set(heading) & set(",:?")
    return is_plain and len(words) <= _LONGEST_IN_CONTENTS


def _first_clause(text: str) -> str:
    """All of a short sentence. Of a long description, "Un faro en la niebla, con…", what comes before the comma."""
    clause = text.partition(", ")[0]
    words = clause.split()
    stands_alone = words[0].lower() in _ARTICLES and len(words) > _FEWEST_WORDS
    return clause if stands_alone and not is_whole(tidied(text)) else text
