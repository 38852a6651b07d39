"""What a sentence needs because of its words: "Esto…" needs the sentence before, and "Además…" the first one."""

import re

from cuaderno.notebook.summarize.pieces import A_FORMULA, Piece, stems_of, subject_of
from cuaderno.notes import Note
from cuaderno.text.words import FUNCTION_WORDS, stem


def _opening(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\W*(?:{'|'.join(alternatives)})\b")


# These go on from the sentence just before.
_GOES_ON = _opening(
    "(?:en )?d[oó]nde|siendo|entonces|luego|después|así|por (?:lo )?tanto|por lo (?:que|cual)|por ende|es decir|o sea",
    "en (?:otro caso|caso contrario|otras palabras|consecuencia|efecto)|de lo contrario|si no,|sino|de nuevo|ahora",
    r"otr[oa]s?|a su vez|de (?:la misma|igual) (?:forma|manera)|dad[oa]s? por",
    r"mientras tanto|por ejemplo|se l[oa]s?|se \w+ (?:\w+mente )?como|tod[oa]s(?= \w+[ae]n )",
    "l[oa]s? (?:primer|segund|últim|anterior)(?:[oa]|[oae]s)?(?=,| es| son| dos| tres)|sí,|no,|o",
    "where|then|thus|therefore|hence|so|otherwise|as a result|in (?:other words|particular|turn|fact)",
    "for (?:example|instance|one)|the (?:former|latter)|consequently|now|again|or",
    "instead|another|at the same time|it is therefore|next|yes",
)
# So do these, but what they oppose need not be quoted if the note rejects it.
_OPPOSES = _opening(
    "pero|sin embargo|no obstante|en cambio|en realidad|por el contrario|aun así|mientras que",
    "but|however|yet|nevertheless|actually|in (?:reality|contrast)|conversely|whereas",
)
# These add to the paragraph's topic, or leave it out as their subject: "Es una red privada."
_ADDS = _opening(
    "además|también|tampoco|asimismo|y|e|por (?:el )?otr[oa] (?:lado|parte)|por último|finalmente|como también",
    "análogamente|also|and|additionally|moreover|furthermore|similarly|finally|on the other hand",
)
_HAS_NO_SUBJECT = _opening(
    r"es|son|está|están|tienen?|permiten?|sirven?|necesitan?|usan?|funcionan?|pueden?|suelen?|sus?",
    r"se (?:usa|utiliza)n?|\w{2,}(?:ando|iendo)",
)
_POINTS_TO_A_CLAIM = _opening(r"(?:\w+,? ){0,2}(?:esto|eso|ello|this is (?!an? |the ))")
_CONDITION = _opening("s[ií]|sean?|dad[oa]s?|supongamos|if|let|given|suppose")
_SETS_UP = _opening("sean?|dad[oa]s?|supongamos|consideremos|denotemos|llamemos|let|given|suppose|consider|assume")
_MAIN_CLAUSE = re.compile(r"\b(?:entonces|si y s[oó]lo si|es (?:una?|el|la)|defin\w+|then)\b|, (?:se|el|la|the|we) ")

_ANNOUNCES = re.compile(
    r"(?<! l[oa]s)(?<! the)(?<! de) (?:dos|tres|cuatro|cinco|vari[oa]s|two|three|four|five|several)(?: \w+){1,3}\.?$"
)

_DEMONSTRATIVES = frozenset(
    "este esta estos estas ese esa esos esas dicho dicha dichos dichas ambos ambas this these those such".split()
)
_PRONOUNS = frozenset(
    """
    esto eso ello éste ésta éstos éstas él ella ellos ellas aquí acá allí ahí
    it its they their them he his she her here
    """.split()
)
_POINTING = _DEMONSTRATIVES | _PRONOUNS
_EMPTY_IT = re.compile(r"\bit(?: is|'s|’s| was| can be| turns out| follows) (?:\w+ ){0,3}(?:to|that)\b")
_OPENING_WORDS = 5  # a pronoun that comes later most likely stands for something in its own sentence
_LONGEST_ANNOUNCEMENT = 9  # words
_ENDING = 60  # characters
_REACH = 4  # how many sentences back a noun is looked for


def tie_references(note: Note, pieces: list[Piece]) -> None:
    """Adds to each piece's needs the sentence that it refers to."""
    subject = _subject_stems(note, pieces)
    section_start = paragraph_start = 0
    for piece in pieces:
        if not piece.shares_section_with(pieces[section_start]):
            section_start = piece.position
        # At the start of a section or an item, what is referred to is the heading or the lead-in.
        has_own_context = piece.position == section_start or (piece.in_list is not None and bool(piece.needs))
        if piece.words and not has_own_context:
            earlier = _sentences_before(piece, pieces, section_start)
            goes_back_to_the_section = piece.sentence.opens_paragraph and piece.position - section_start <= 2 * _REACH
            opener = pieces[section_start if goes_back_to_the_section else paragraph_start]
            if _concludes_a_list(piece, pieces):
                earlier[0].needs.append(piece)
            piece.needs += _referred_to(piece, earlier, opener, subject, note.language)
        if piece.position > section_start and _is_a_card(pieces[piece.position - 1], piece):
            piece.needs.append(pieces[piece.position - 1])
            pieces[piece.position - 1].needs.append(piece)
        if piece.sentence.opens_paragraph:
            paragraph_start = piece.position
        elif piece.position and _prepares_what_follows(pieces[piece.position - 1]):
            pieces[piece.position - 1].needs.append(piece)


def _is_a_card(question: Piece, answer: Piece) -> bool:
    """A question that opens its paragraph and the sentence after it say nothing apart."""
    is_question = question.sentence.opens_paragraph and question.text.endswith("?") and question.is_usable
    return is_question and answer.is_usable and not answer.text.endswith("?")


def only_sets_up(piece: Piece) -> bool:
    """Such as "Sea $G$ un grafo.", which is there for the sentences after it."""
    return (
        bool(_SETS_UP.match(piece.prose)) and not piece.has_displayed_formula and not _MAIN_CLAUSE.search(piece.prose)
    )


def leans_on_the_section_before(piece: Piece) -> bool:
    """For a section's first sentence, whose needs stop at its heading."""
    if piece.position == 0:
        return False
    return any(opening.match(piece.prose) for opening in (_OPPOSES, _ADDS, _POINTS_TO_A_CLAIM))


def only_announces(piece: Piece) -> bool:
    """Such as "Existen dos formas canónicas.", which names neither."""
    return (
        piece.sentence.kind == "prose"
        and len(piece.words) <= _LONGEST_ANNOUNCEMENT
        and bool(_ANNOUNCES.search(piece.prose))
    )


def _concludes_a_list(piece: Piece, pieces: list[Piece]) -> bool:
    """A theorem's conditions, under "Si se cumple que", say nothing without its "Entonces…"."""
    list_start = pieces[piece.position - 1].in_list
    if not list_start or piece.in_list is not None or piece.words[0] not in ("entonces", "then"):
        return False
    return bool(_CONDITION.match(pieces[list_start - 1].prose))


def _prepares_what_follows(piece: Piece) -> bool:
    return only_sets_up(piece) or bool(_ANNOUNCES.search(piece.prose[-_ENDING:]))


def _subject_stems(note: Note, pieces: list[Piece]) -> set[str]:
    """What "este…" calls the note's subject: its title's words, and the noun of "Es un protocolo…"."""
    return subject_of(note) | stems_of(" ".join(pieces[0].words[:3]), note.language)


def _sentences_before(piece: Piece, pieces: list[Piece], section_start: int) -> list[Piece]:
    """The nearest first. After a list, that is its first item, which brings the rest."""
    earlier = pieces[max(section_start, piece.position - _REACH) : piece.position][::-1]
    if earlier[0].in_list is not None and earlier[0].in_list != piece.in_list:
        return [pieces[earlier[0].in_list]]
    return earlier


def _referred_to(
    piece: Piece, earlier: list[Piece], opener: Piece, subject: set[str], language: str | None
) -> list[Piece]:
    previous = earlier[0]
    needs = []
    is_bare_formula = piece.sentence.kind == "formula" and previous.is_usable
    if _GOES_ON.match(piece.prose) or _starts_in_lower_case(piece) or is_bare_formula:
        needs.append(previous)
    elif _OPPOSES.match(piece.prose):
        needs += [previous] if previous.is_usable else []
    elif _ADDS.match(piece.prose) or _lacks_a_subject(piece):
        needs += [opener] if opener.is_usable else []
    if not _POINTING.isdisjoint(piece.words):
        needs += _pointed_at(piece, earlier, subject, language)
    if A_FORMULA in piece.words and not piece.sentence.opens_paragraph:
        needs += [setting for setting in (previous, opener) if _SETS_UP.match(setting.prose) and setting.is_usable]
    return needs


def _lacks_a_subject(piece: Piece) -> bool:
    if piece.has_displayed_formula and len(piece.words) <= _OPENING_WORDS:  # "En símbolos $$…$$"
        return True
    return not piece.sentence.opens_paragraph and bool(_HAS_NO_SUBJECT.match(piece.prose))


def _starts_in_lower_case(piece: Piece) -> bool:
    return piece.words[0] in FUNCTION_WORDS and piece.text[0].islower() and not piece.sentence.opens_paragraph


def _pointed_at(piece: Piece, earlier: list[Piece], subject: set[str], language: str | None) -> list[Piece]:
    """Where the sentence's first pronoun, or its first "esta fuerza", is explained."""
    words = piece.words
    index = next(index for index, word in enumerate(words) if word in _POINTING)
    is_in_opening = index < _OPENING_WORDS
    following = words[index + 1] if index + 1 < len(words) else ""
    if words[index] in _PRONOUNS or following in FUNCTION_WORDS:
        return earlier[:1] if is_in_opening and not _EMPTY_IT.search(piece.prose) else []

    noun = stem(following, language)
    in_heading = stems_of(" ".join(piece.sentence.headings[-1:]), language)
    if noun in subject or noun in in_heading or following in words[:index]:
        return []
    naming = [sentence for sentence in earlier if noun in sentence.stems]
    if naming:
        return naming[:1]
    return earlier[:1] if is_in_opening else []
