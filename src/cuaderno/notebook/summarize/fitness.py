"""How well a sentence reads on its own, as it must in a summary.

Its fitness is a product of factors: about 1 if it reads well, and under 0.1 if it will do only when nothing else does.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import prod

from cuaderno.notebook.checking.denials import is_disowned
from cuaderno.notes import Sentence
from cuaderno.text.formulas import FORMULA
from cuaderno.text.words import FUNCTION_WORDS

# Hardly ever worth quoting.
_FRAGMENT_OR_FORMULA = 0.01
_NOT_STATED_BY_THE_NOTE = 1e-9  # under any sentence that it does state
_TABLE_ROW = 0.05
_BREAKS_OFF = 0.05
_QUESTION = 0.05
_NOT_A_SENTENCE = 0.08
# Worse than a plain statement.
_NO_MAIN_CLAUSE = 0.15
_ASIDE_OR_EXCLAMATION = 0.3
_ABOUT_THE_DOCUMENT = 0.3
_VERY_LONG = 0.3
_IN_SIDE_SECTION = 0.35
_NEEDS_PREVIOUS_SENTENCE = 0.35
_MOSTLY_FORMULAS = 0.4
_SUBJECT_LEFT_OUT = 0.4
_SHORT_OR_LONG = 0.5
_LIST_ITEM = 0.6
_INSIDE_PARAGRAPH = 0.85
# Better than one.
_OPENS_SECTION = 1.3
_DEFINITION = 1.35

_STANDS_ALONE_FROM = 0.5

# Lengths in words. A formula counts as one.
_MIN_SENTENCE_WORDS = 5
_SHORT_UNDER = 8
_LONG_OVER = 50
_VERY_LONG_OVER = 90
_MAIN_CLAUSE_LIKELY_FROM = 12


def _any_of(*alternatives: str) -> str:
    return f"(?:{'|'.join(alternatives)})"


_FORMULA = re.compile(FORMULA)

# Openings that point back to the sentence before.
_SPANISH_BACK_REFERENCE = _any_of(
    "est[eao]s?|es[eao]s?|ell[oa]s?|él|dich[oa]s?|ambos|aquí|se l[oa]s?",  # pronouns
    "por (?:ejemplo|eso|ello|lo tanto|tanto|otro)|en (?:este|ese|cambio|otras)",  # connectives
    "sin embargo|además|también|así|entonces|luego|pero|y|o|es decir|de nuevo",
    "sí|no,|eres|ventajas|desventajas",  # replies and labels
)
_ENGLISH_BACK_REFERENCE = _any_of(
    "this|these|those|that|they|it|its|he|she|such|here|our",  # pronouns
    "for (?:example|instance|one)|in (?:other|this|that|particular)|as a result|at the same time|to do this",
    "then|thus|therefore|however|but|and|or|so|also|since|additionally|similarly|otherwise|now",
)
_BACK_REFERENCE = re.compile(_any_of(_SPANISH_BACK_REFERENCE, _ENGLISH_BACK_REFERENCE) + r"\b", re.IGNORECASE)

# Words about the document or its reader, rather than about the subject.
_DOCUMENT_WORDS = _any_of(
    "a continuación|siguientes?|figura|véase|ver también|más abajo|anterior|próximamente|ejercicio",
    "est[ae] (?:unidad|capítulo|curso|sección)",
    r"vamos a ver|veremos|vas a|bienvenid\w+|tú|tu|te|yo|tienes|puedes",
    "the following|below|above|figure|see|click|video",
    "th(?:is|e) (?:course|chapter|section|post|class)",
    "we will|we'll|let's",
)
_DOCUMENT_TALK = re.compile(rf"\b{_DOCUMENT_WORDS}\b|https?:|→", re.IGNORECASE)

_SIDE_SECTION_WORDS = _any_of(
    "contenidos?|índice|referencias|bibliografía|enlaces de",
    r"ejercicios?|soluciones|respuestas|preguntas|actividad\w*|ejemplos?|autoevaluación|evaluación|laboratorio",
    "contents|references|bibliography|links|see also",
    "exercises?|questions|examples?",
)
_SIDE_SECTION_HEADING = re.compile(rf"\b{_SIDE_SECTION_WORDS}\b", re.IGNORECASE)

# Spanish drops a subject that was named before: "Es una red privada."
_OPENING_VERB = re.compile(r"(?:Es|Son|Está|Están|Tienen?|Permiten?|Sirven?|Necesitan?|Usan?|Funcionan?) ")

_INCOMPLETE_STATEMENT = re.compile(
    _any_of(
        r"(?:Dad[oa]s?|Sean?|Si|Given|For|If|Let) [^,]*$",  # a condition with no consequence
        r"\d+\)",  # one step of several
        r".{1,20}: —",  # a label with no value
        r"\S+ (?:\S+ ){0,3}que [^,]*$",  # a noun and its relative clause
    )
)

_DEFINING_VERB = _any_of(
    "[Ee]s (?:un|una|el|la)|[Ss]on (?:l[oa]s|un[oa]s)|se (?:define|denomina|llama)|consiste en",
    "is (?:an?|the)|refers to",
)
_DEFINING_SENTENCE = re.compile(rf"(?:\S+ ){{0,7}}{_DEFINING_VERB} ")  # the verb comes after seven words at most


def fitness_at(sentences: Sequence[Sentence], position: int) -> float:
    sentence = sentences[position]
    prose = _FORMULA.sub("X", sentence.text) if "$" in sentence.text else sentence.text
    return prod([*_wording_factors(sentence.text, prose), *_context_factors(sentences, position, prose)])


def stands_alone(sentence: Sentence) -> bool:
    return fitness_at([sentence], 0) >= _STANDS_ALONE_FROM


def _wording_factors(text: str, prose: str) -> Iterator[float]:
    """What the sentence's own words show. `prose` is its text with one letter for each formula."""
    words = prose.split()
    if words[-1] in FUNCTION_WORDS or prose.endswith((",", "…", "...")):
        yield _BREAKS_OFF
    if len(words) < _MIN_SENTENCE_WORDS or FUNCTION_WORDS.isdisjoint(words[1:]):
        yield _NOT_A_SENTENCE
    if prose.rstrip('"”)').endswith("?"):
        yield _QUESTION
    if len(prose) < len(text) / 2:
        yield _MOSTLY_FORMULAS
    if prose[0].islower() or prose[0] in '-—–"“(»' or "!" in prose:
        yield _ASIDE_OR_EXCLAMATION
    if len(words) < _SHORT_UNDER or len(words) > _LONG_OVER:
        yield _SHORT_OR_LONG
    if len(words) > _VERY_LONG_OVER:
        yield _VERY_LONG
    if len(words) < _MAIN_CLAUSE_LIKELY_FROM and _INCOMPLETE_STATEMENT.match(prose):
        yield _NO_MAIN_CLAUSE
    if _BACK_REFERENCE.match(prose):
        yield _NEEDS_PREVIOUS_SENTENCE
    if _DOCUMENT_TALK.search(prose):
        yield _ABOUT_THE_DOCUMENT
    if _DEFINING_SENTENCE.match(prose):
        yield _DEFINITION


def _context_factors(sentences: Sequence[Sentence], position: int, prose: str) -> Iterator[float]:
    """What the sentence's place in the note shows."""
    sentence = sentences[position]
    if sentence.kind in ("fragment", "formula"):
        yield _FRAGMENT_OR_FORMULA
    if sentence.kind == "row":
        yield _TABLE_ROW
    if sentence.kind == "item":
        yield _LIST_ITEM
    if sentence.is_task or is_disowned(sentences, position):
        yield _NOT_STATED_BY_THE_NOTE
    if _is_side_section(sentence.headings):
        yield _IN_SIDE_SECTION
    # In a note's first sentence, the missing subject is the note's title.
    if position > 0 and _OPENING_VERB.match(prose):
        yield _SUBJECT_LEFT_OUT
    if position == 0 or sentence.headings != sentences[position - 1].headings:
        yield _OPENS_SECTION
    if not sentence.opens_paragraph:
        yield _INSIDE_PARAGRAPH


@lru_cache(maxsize=256)
def _is_side_section(headings: tuple[str, ...]) -> bool:
    """Whether this section, or the one that holds it, is of exercises, examples, references or the like."""
    return any(_SIDE_SECTION_HEADING.search(heading) for heading in headings[-2:])
