"""Telling a summary's labels, which only name a topic, from its headings that claim something.

Words are compared in lower case and without accents.
"""

import re
from functools import cached_property

from cuaderno.notes import Note
from cuaderno.notes.passages import Passage
from cuaderno.notes.stance import denies
from cuaderno.notes.structure import title_of
from cuaderno.text.sentences import is_finished
from cuaderno.text.terms import terms_of
from cuaderno.text.words import FUNCTION_WORDS, without_accents

_WORD_OR_SIGN = re.compile(r"\w+|[,:=<>≤≥≠]")
_LINKING_WORDS = frozenset(
    "el la los las un una mi mis de del en para sobre y e the a an my of in for about on and , :".split()
)
# What people call the parts of any summary, whatever it is about.
_LABEL_WORDS = frozenset(
    """
    resumen sintesis sumario esquema repaso apuntes nota notas comentario comentarios observaciones introduccion
    contexto antecedentes desarrollo conclusion conclusiones idea ideas punto puntos concepto conceptos aspectos datos
    definicion definiciones ejemplo ejemplos pregunta preguntas dudas tema temas parte seccion capitulo clase examen
    clave claves principal principales importante importantes basicos general generales vision breve final finales
    ejecutivo mas otros recordar
    summary abstract outline overview review recap note notes comment comments remarks introduction context
    background conclusion conclusions idea ideas point points concept concepts facts takeaway takeaways findings
    highlights definition definitions example examples question questions topic topics part section chapter lecture
    exam key main important basic general brief short final executive more other study tl dr
    """.split()
)
# Openings that only introduce the topic.
_NUMBERING = re.compile(r"\s*(?:\d{1,2}(?:\.\d{1,2})+\.?|\d{1,2}[.)])\s+")  # "2." or "2.1", but not "20 people"
_NUMBERED_PART = r"(?:tema|parte|capitulo|seccion|unidad|topic|part|chapter|section|unit) \d+"
_SUMMARY_OF = "(?:resumen|apuntes|notas|summary|notes) (?:de|del|sobre|of|on|about)"
_WHAT_IS = "que (?:es|son)|what (?:is|are)|como funcionan?"
_OPENING = re.compile(f"^(?:{_NUMBERED_PART}|{_SUMMARY_OF}|{_WHAT_IS}) ")
_AT_MOST_A_DATE = re.compile(r"[\d ]*")  # all that is left of "Resumen" or "Apuntes 2027-01-01"
_BETWEEN_NAMES = re.compile(" (?:de|del|of|y|e|and|vs) ")
# Only in a list. Elsewhere a comma can stand for "is", as in "Madrid, capital de Francia".
_COMMA_IN_A_LIST = re.compile(" , (?=.* (?:y|e|and) )")
_LONGEST_NAME = 2  # words, as in "valores extremos". Three in a row can be a subject, a verb and an object.


class Topics:
    """What a note is about, which a heading may name without claiming anything.

    With no grammar to go by, it errs towards "claim": that only means that the heading is checked like a sentence.
    """

    def __init__(self, note: Note) -> None:
        self._note = note
        self._names = {heading for sentence in note for heading in sentence.headings}
        for part in (note, *note.parts):
            self._names |= {part.title, *part.aliases}
            if part.path:
                self._names |= {part.path.name, title_of(part.path)}
        self._subjects = {_subject_of(name) for name in self._names}

    def is_label(self, passage: Passage) -> bool:
        """Whether the passage claims nothing, and so is not checked."""
        if passage.heading_level:
            return self._names_a_topic(passage.text)
        return self._stands_for_a_heading(passage)

    def _stands_for_a_heading(self, passage: Passage) -> bool:
        """A line such as "**Membrana:**". It must be a stock heading or the note's own, since "Falso:" is a claim."""
        text = passage.text
        subject = _subject_of(text)
        if subject and subject not in self._subjects:
            return False
        if text.endswith(":"):
            return True
        is_bare_line = passage.kind == "prose" and not is_finished(text)
        return is_bare_line and all(_looks_like_a_name(phrase) for phrase in _phrases_of(subject))

    def _names_a_topic(self, heading: str) -> bool:
        subject = _subject_of(heading)
        if subject in self._subjects or _AT_MOST_A_DATE.fullmatch(subject):
            return True
        words = [word for word in _without_opening(heading).split() if word not in _LINKING_WORDS]
        if len(words) == 1:  # one word states nothing
            return True
        return all(self._is_topic(phrase) for phrase in _phrases_of(subject))

    def _is_topic(self, phrase: str) -> bool:
        if phrase in self._subjects:
            return True
        if not _looks_like_a_name(phrase):
            return False
        mentions = (text for text, plain in self._texts.items() if f" {phrase} " in f" {plain} ")
        # Even two words can state something ("vaccines kill"), so a sentence that denies them does not count.
        is_one_word = " " not in phrase
        return any(is_one_word or self._affirms(text) for text in mentions)

    @cached_property
    def _texts(self) -> dict[str, str]:
        """The note's names and sentences, each with its plain form."""
        texts = [*self._names, *(sentence.text for sentence in self._note if not sentence.is_task)]
        return {text: _plain(text) for text in texts}

    def _affirms(self, sentence: str) -> bool:
        has_negation = any(term.negated for term in terms_of(sentence, self._note.language))
        return not (has_negation or denies(sentence) or sentence.endswith("?"))


def _plain(text: str) -> str:
    return " ".join(_WORD_OR_SIGN.findall(without_accents(text.lower())))


def _without_opening(heading: str) -> str:
    numbering = _NUMBERING.match(heading)
    return _OPENING.sub("", _plain(heading[numbering.end() :] if numbering else heading))


def _subject_of(heading: str) -> str:
    """Of "2. Ideas clave sobre la media", it is "media"."""
    return _trimmed(_without_opening(heading), _LINKING_WORDS | _LABEL_WORDS)


def _trimmed(phrase: str, unwanted: frozenset[str]) -> str:
    """Without such words at either end."""
    words = phrase.split()
    kept = [index for index, word in enumerate(words) if word not in unwanted]
    return " ".join(words[kept[0] : kept[-1] + 1]) if kept else ""


def _phrases_of(subject: str) -> list[str]:
    """Of "medidas de centro y valores extremos", they are "medidas", "centro" and "valores extremos"."""
    phrases = _BETWEEN_NAMES.split(_COMMA_IN_A_LIST.sub(" y ", subject))
    return [_trimmed(phrase, _LINKING_WORDS) for phrase in phrases]


def _looks_like_a_name(phrase: str) -> bool:
    """It is short, with no figure or sign, and no word such as "is" or "not"."""
    words = phrase.split()
    return len(words) <= _LONGEST_NAME and all(word.isalpha() and word not in FUNCTION_WORDS for word in words)
