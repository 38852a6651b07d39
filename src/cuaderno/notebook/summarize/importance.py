"""How much a student would miss each piece of a note.

A piece's value is a product of factors: for what it says, for how it reads, for where it is, and for its terms.
A plain statement is worth about 1. The factors were set by reading summaries, not fitted.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, pairwise

from cuaderno.notebook.summarize.pieces import A_FORMULA, Piece, stems_of, subject_of
from cuaderno.notebook.summarize.references import leans_on_the_section_before, only_announces, only_sets_up
from cuaderno.notebook.summarize.structure import explains_a_name
from cuaderno.notes import Note
from cuaderno.text.words import FUNCTION_WORDS

# What it says.
_DEFINITION = 1.7
_SAYS_WHAT_IT_IS = 1.3  # "X es un…" is often a definition, and often not
_DISPLAYED_FORMULA = 4.0
_FORMULA_IN_A_LIST = 2.5
_INLINE_EQUATION = 1.2
_CONDITION = 1.3
_SYNTAX = 3.5
_FIRST_CODE = 1.0
_OTHER_CODE = 0.15
_HEDGED = 0.65
_SETTING = 0.4
_ASIDE = 0.5
_ABOUT_THE_DOCUMENT = 0.25
_EXAMPLE_OR_PROOF = 0.04
# How it reads.
_NOT_A_STATEMENT = 0.1
_VERY_LONG = 0.4
_SAYS_LITTLE = 0.5
# Where it is.
_OPENS_THE_NOTE = 1.5
_GOES_ON_FROM_THE_OPENING = 1.4
_IN_THE_FIRST_SECTION = 1.2
_AMONG_CHATTER = 0.3  # the section is most likely an exercise or a skit
_OPENS_A_SECTION = 1.35
_LEANS_ON_ANOTHER_SECTION = 0.3
_OPENS_A_PARAGRAPH = 1.3
_EXPLAINS_A_NAME = 1.5
_DEEP_IN_A_LIST = 0.7  # for each level
_DEEP_IN_THE_OUTLINE = 0.85  # for each heading past the second
_LATER_FORMULA = 0.85  # for each before it in its section
_LAST_OF_THE_NOTE = 0.7  # the first has 1
# Its terms.
_NAMES_THE_SUBJECT = 1.25
_DEFINES_THE_SUBJECT = 2.0
_CENTRALITY_EXPONENT = 0.5

_FEWEST_WORDS = 5
_FEWEST_TERMS = 5
_VERY_LONG_OVER = 55  # words
_LONGEST_LABEL = 8
_MAIN_CLAUSE_WORDS = 12  # what a sentence is about shows in its first words
_LONGEST_TITLE = 12
_LONGEST_SNIPPET = 200  # characters
_MOST_PARAGRAPHS = 0.7
_MOST_CHATTER = 0.3  # the share of a section's sentences that may be questions, dialogue or talk to the reader


def _any_of(*alternatives: str) -> str:
    return rf"(?:{'|'.join(alternatives)})\b"


_COPULA = _any_of("es (?:un|una|el|la|aquel|aquella)|son (?:l[oa]s|un[oa]s|aquell[oa]s)|is (?:an?|the)|are the")
_DEFINING_OPENING = re.compile(rf"(?P<defined>(?:\S+ ){{0,9}}?){_COPULA}")
_NAMED_BY_A_COPULA = re.compile(rf" {_COPULA} (\w{{3,}})")
_DEFINING_PHRASE = re.compile(
    _any_of(
        r" se (?:l[oae]s? )?(?:define|denomina|llama|conoce|designa|dice)n?| definimos| llamamos| consisten?",
        r" (?:conocid|llamad|denominad)[oa]s?| si y s[oó]lo si| se (?:usa|utiliza)n? para| sirven? para",
        r" (?:is|are) (?:defined|called|known as|used to)| we (?:define|call|say)| refers to| consists| if and only if",
        r" establece| (?:propone|afirma) que| states",
    )
)
_CONDITION_WORDS = frozenset(
    """
    solo sólo únicamente siempre nunca debe deben requiere necesario suficiente válida válido cumple condición teorema
    only always never must requires necessary sufficient valid holds unless condition theorem
    """.split()
)
# What only tends to be so, or is one more way to see the same thing.
_HEDGES = frozenset(
    """
    suele suelen usualmente típicamente generalmente normalmente veces quizá quizás aunque puede pueden podemos podremos
    podría usually typically often sometimes perhaps maybe although can could may might
    """.split()
)
_EQUATION = re.compile(r"\$[^$]*(?:[=<>]|\\(?:leq?|geq?|iff|implies)\b)[^$]*\$")

_EXAMPLE_WORDS = frozenset(["ejemplo", "example"])
_EXAMPLE_OR_PROOF_WORDS = _any_of(
    r"ejemplos?|demostraci(?:ón|ones)|deducción|ejercicios?|resolución|soluci(?:ón|ones)|anécdota|curiosidad(?:es)?",
    r"examples?|proofs?|derivation|exercises?|solutions?|trivia|aside",
)
_EXAMPLE_OR_PROOF_OPENING = re.compile(
    r"\W*"
    + _any_of(
        r"(?:\w+,? ){0,2}(?:por|un|otro|como) ejemplo|ej|imagin\w+|para (?:demostrar|probar)|demostr\w+",
        r"(?:\w+,? ){0,2}(?:la demostración|the proof)",
        r"(?:\w+,? ){0,2}(?:for|an|another) (?:example|instance)|e\.g|imagine|to (?:prove|see)",
        r"(?:ejemplo|ejercicio|example|exercise|proof)",
    )
)
_ASIDE_OPENING = re.compile(
    r"\(|"
    + _any_of(
        "recordemos|curiosamente|intuitivamente|históricamente|por cierto|esto se debe|es decir|en otras palabras",
        "recall|interestingly|intuitively|historically|by the way|this is because|that is|in other words",
    )
)
# About the document, its writer or its reader, rather than about the subject.
_PERSONAL_WORDS = frozenset("tú tu tus yo vas tienes puedes eres soy my you your".split())
_DOCUMENT_WORDS = _PERSONAL_WORDS | frozenset(
    """
    figura imagen diagrama véase veremos vimos vamos hoy próximamente bienvenido bienvenida figure click video ll let
    """.split()
)
_DOCUMENT_PHRASE = re.compile(
    _any_of(
        " est[ae] (?:unidad|capítulo|curso|sección|clase|apunte)| ver también| más (?:abajo|adelante|arriba)",
        " th(?:is|e) (?:course|chapter|section|post|class)| we will| see (?:also|this)|, see| i (?:am|think|suspect)",
    )
)
_SIDE_SECTION = re.compile(
    rf"\b{_EXAMPLE_OR_PROOF_WORDS}|\b"
    + _any_of(
        r"contenidos|índice|referencias|bibliografía|enlaces de|ver también|véase|respuestas|preguntas|actividades",
        "evaluación|laboratorio|contents|references|bibliography|further reading|see also|questions",
    )
)
_SYNTAX_SECTION = re.compile(r"\b(?:sintaxis|forma general|uso|syntax|usage|synopsis)\b")
_SIDE_LABEL = re.compile(rf"(?:^\W*|\(){_EXAMPLE_OR_PROOF_WORDS}")


def weigh(note: Note, pieces: list[Piece]) -> None:
    """Sets each piece's value."""
    terms = _Terms(note, pieces)
    uses_full_stops = _uses_full_stops(pieces)
    first_code = next((piece for piece in pieces if piece.is_code), None)
    for _, members in groupby(pieces, key=lambda piece: piece.sentence.headings):
        section = list(members)
        for piece in section:
            if piece.is_code:
                piece.value = _code_factor(piece, is_first=piece is first_code)
            else:
                piece.value = math.prod(_wording_factors(piece, uses_full_stops))
        section_factor = _section_factor(section, is_whole_note=len(section) == len(pieces))
        for piece, place_factor in zip(section, _place_factors(section), strict=True):
            earliness = 1 - (1 - _LAST_OF_THE_NOTE) * piece.position / len(pieces)
            piece.value *= section_factor * place_factor * earliness * terms.factor(piece)
    pieces[0].value *= _OPENS_THE_NOTE
    if len(pieces) > 1 and not pieces[1].sentence.opens_paragraph:
        pieces[1].value *= _GOES_ON_FROM_THE_OPENING


def is_side_section(headings: tuple[str, ...]) -> bool:
    """One of examples, proofs, exercises or references."""
    return _is_under(_SIDE_SECTION, headings)


def _uses_full_stops(pieces: list[Piece]) -> bool:
    """Many people end no paragraph with one. For the others, a line without one is a title or a caption."""
    endings = [
        piece.text
        for piece, following in pairwise(pieces)
        if following.sentence.opens_paragraph and piece.sentence.kind == "prose" and piece.words
    ]
    return sum(text.endswith((".", "?", "!")) for text in endings) > _MOST_PARAGRAPHS * len(endings)


def _code_factor(code: Piece, is_first: bool) -> float:
    if _is_under(_SYNTAX_SECTION, code.sentence.headings):
        return _SYNTAX
    return _FIRST_CODE if is_first and len(code.text) <= _LONGEST_SNIPPET else _OTHER_CODE


def _section_factor(section: list[Piece], is_whole_note: bool) -> float:
    """The pieces' values are still those of their wording alone."""
    headings = section[0].sentence.headings
    if is_side_section(headings):
        return _EXAMPLE_OR_PROOF
    factor = _DEEP_IN_THE_OUTLINE ** max(0, len(headings) - 2)
    chatter = sum(
        piece.value <= _ABOUT_THE_DOCUMENT and piece.sentence.kind != "fragment" for piece in section if piece.words
    )
    talks_to_the_reader = not _PERSONAL_WORDS.isdisjoint(re.findall(r"\w+", " ".join(headings[-1:]).lower()))
    is_chatter = talks_to_the_reader or (chatter > 1 and chatter > _MOST_CHATTER * len(section))
    if is_chatter and not is_whole_note:
        return factor * _AMONG_CHATTER
    return factor * _IN_THE_FIRST_SECTION if section[0].position == 0 else factor


def _wording_factors(piece: Piece, uses_full_stops: bool) -> Iterator[float]:
    prose = f" {piece.prose}"
    is_defining = _DEFINING_PHRASE.search(prose) or _DEFINING_OPENING.match(piece.prose)
    if is_defining:
        yield _DEFINITION if is_defining.re is _DEFINING_PHRASE else _SAYS_WHAT_IT_IS
    elif only_sets_up(piece) or only_announces(piece):
        yield _SETTING
    if piece.text.endswith("?"):
        yield _NOT_A_STATEMENT
    elif piece.has_displayed_formula:
        yield _formula_factor(piece)
    elif A_FORMULA in prose and _EQUATION.search(piece.text):
        yield _INLINE_EQUATION
    elif not _is_a_statement(piece, uses_full_stops):
        yield _NOT_A_STATEMENT
    if not _CONDITION_WORDS.isdisjoint(piece.words):
        yield _CONDITION
    if not _HEDGES.isdisjoint(piece.words[:_MAIN_CLAUSE_WORDS]):
        yield _HEDGED
    if _ASIDE_OPENING.match(piece.prose):
        yield _ASIDE
    if not _DOCUMENT_WORDS.isdisjoint(piece.words) or _DOCUMENT_PHRASE.search(prose) or "://" in prose:
        yield _ABOUT_THE_DOCUMENT
    if len(piece.words) > _VERY_LONG_OVER and not (is_defining or piece.has_displayed_formula):
        yield _VERY_LONG
    if len(piece.stems) < _FEWEST_TERMS and piece.sentence.kind == "prose" and A_FORMULA not in prose:
        yield _SAYS_LITTLE


def _formula_factor(piece: Piece) -> float:
    if not _EXAMPLE_WORDS.isdisjoint(piece.words):
        return _ASIDE
    return _DISPLAYED_FORMULA if piece.in_list is None else _FORMULA_IN_A_LIST


def _is_a_statement(piece: Piece, uses_full_stops: bool) -> bool:
    """Not a question, an exclamation, a line of dialogue or a stray phrase. An item or a lead-in may be a phrase."""
    prose = piece.prose
    if prose.startswith(("-", "—", "–", '"', "“", "«", "»")) or prose.rstrip('"”»)').endswith(("?", "!", "...", "…")):
        return False
    if ": —" in prose:
        return False
    if piece.in_list is not None or any(needed.position > piece.position for needed in piece.needs):
        return True
    if (
        uses_full_stops
        and piece.sentence.opens_paragraph
        and prose[-1].isalpha()
        and len(piece.words) <= _LONGEST_TITLE
    ):
        return False
    return len(piece.words) >= _FEWEST_WORDS and not FUNCTION_WORDS.isdisjoint(piece.words)


def _place_factors(section: list[Piece]) -> Iterator[float]:
    formulas = 0
    for index, is_in_example in enumerate(_examples_and_proofs(section)):
        piece = section[index]
        factor = _EXAMPLE_OR_PROOF if is_in_example else 1.0
        if index == 0:
            factor *= _LEANS_ON_ANOTHER_SECTION if leans_on_the_section_before(piece) else _OPENS_A_SECTION
            if _explains_its_heading(piece):
                factor *= _EXPLAINS_A_NAME
        if piece.sentence.opens_paragraph:
            factor *= _OPENS_A_PARAGRAPH
        if piece.has_displayed_formula:
            factor *= _LATER_FORMULA**formulas
            formulas += not is_in_example
        if index and explains_a_name(piece, section[index - 1]):
            factor *= _EXPLAINS_A_NAME
        else:
            factor *= _DEEP_IN_A_LIST ** max(0, piece.sentence.depth - 1)
        yield factor


def _explains_its_heading(piece: Piece) -> bool:
    """Such as "…es un ciclo", first under "Ciclo"."""
    named = _NAMED_BY_A_COPULA.findall(piece.prose)
    return bool(named) and any(heading.lower().startswith(tuple(named)) for heading in piece.sentence.headings[-1:])


def _examples_and_proofs(section: list[Piece]) -> Iterator[bool]:
    """Whether each piece is in one. It runs to the end of its paragraph, and of what that introduces."""
    opener: Piece | None = None
    previous = section[0]
    for piece in section:
        if opener and piece.sentence.opens_paragraph:
            is_introduced = previous.sentence.kind == "fragment" or piece.is_code or piece.sentence.kind == "formula"
            if not (is_introduced or piece.sentence.depth > opener.sentence.depth):
                opener = None
        if opener is None and _opens_an_example_or_proof(piece):
            opener = piece
        previous = piece
        yield opener is not None


def _opens_an_example_or_proof(piece: Piece) -> bool:
    is_label = len(piece.words) <= _LONGEST_LABEL and piece.sentence.kind == "fragment"
    return bool(_EXAMPLE_OR_PROOF_OPENING.match(piece.prose) or (is_label and _SIDE_LABEL.search(piece.prose)))


@lru_cache(maxsize=512)
def _is_under(pattern: re.Pattern[str], headings: tuple[str, ...]) -> bool:
    """Whether this section, or the one that holds it, has such a heading."""
    return any(pattern.search(heading.lower()) for heading in headings[-2:])


class _Terms:
    """A sentence matters more if it names the note's subject, and if the note keeps coming back to its words."""

    def __init__(self, note: Note, pieces: list[Piece]) -> None:
        self._subject = subject_of(note)
        self._language = note.language
        counts: Counter[str] = Counter()
        for piece in pieces:
            counts.update(piece.stems)
        self._weights = {stem: math.log1p(count) for stem, count in counts.items()}
        self._mean_weight = sum(counts[stem] * weight for stem, weight in self._weights.items()) / (counts.total() or 1)

    def factor(self, piece: Piece) -> float:
        if not piece.stems:
            return 1.0
        mean_weight = math.fsum(map(self._weights.__getitem__, piece.stems)) / len(piece.stems)
        centrality = math.pow(mean_weight / self._mean_weight, _CENTRALITY_EXPONENT)
        if self._subject.isdisjoint(piece.stems):
            return centrality
        return centrality * (_DEFINES_THE_SUBJECT if self._defines_the_subject(piece) else _NAMES_THE_SUBJECT)

    def _defines_the_subject(self, piece: Piece) -> bool:
        """Whether "X" has no words but the subject's, in "X es un…"."""
        opening = _DEFINING_OPENING.match(piece.prose)
        defined = stems_of(opening["defined"], self._language) if opening else set()
        return bool(defined) and defined <= self._subject
