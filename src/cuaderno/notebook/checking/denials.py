"""The ways in which a note says something only to deny it."""

import re
from collections.abc import Sequence
from functools import lru_cache

from cuaderno.notes import Sentence

_SPANISH_FALSE = "fals[oa]s?|mentira|erróne[oa]s?|incorrect[oa]s?|error|dudoso|imposible"
_SPANISH_CLAIM_STEMS = "signific|implic|dec|di[cjg]|dem[ou]e?str|pr[ou]e?b|cre|afirm|evidenc|const|parec|segur|clar"
_SPANISH_DENIALS = [
    rf"(?:es|son|era|eran|sería|resulta) (?:una? )?(?:{_SPANISH_FALSE})",  # es falso
    "no (?:es|era|son) (?:cierto|verdad|así|correcto|el caso)",
    "pero no lo es",
    rf"(?:nadie|no|nunca|ningun?\w*) (?:\w+ ){{0,3}}(?:{_SPANISH_CLAIM_STEMS})\w* (?:de )?que",  # no implica que
    r"nieg(?:a|an|o)|neg(?:ó|aron|ar|ado)|desm[ie]+nt\w+|refut\w+|descart(?:a|an|ó|ado)",
    r"erróneamente|equivocadamente|se equivoca\w*",
    "mitos?|bulos?|errores (?:comunes|frecuentes|típicos)",
    "(?:fals[oa]s?|error) ?[:)]",  # a label: "Falso:" or "(falso)"
]
_ENGLISH_FALSE = "false|untrue|wrong|incorrect|mistake|doubtful|unlikely"
_ENGLISH_CLAIM_STEMS = "mean|impl|pro[vo]|show|sa[yi]|evidence|believ|think|clear|claim|follow"
_ENGLISH_DENIALS = [
    rf"(?:is|was|are|it's|that's) (?:an? )?(?:{_ENGLISH_FALSE})",  # it's false
    r"(?:not|\w+n't) (?:true|the case|correct)",
    rf"(?:no|not|nobody|never|\w+n't) (?:\w+ ){{0,2}}(?:{_ENGLISH_CLAIM_STEMS})\w* that",  # does not mean that
    r"den(?:y|ies|ied)|debunk\w+|disprov\w+",
    "wrongly|mistakenly|falsely",
    "myths?|misconceptions?|common (?:mistakes|errors)",
    "(?:false|wrong) ?[:)]",  # a label: "False:" or "(wrong)"
]
_CROSS_MARK = "[❌✗✘]"
_DENYING_PHRASE = "|".join(_SPANISH_DENIALS + _ENGLISH_DENIALS)
_DENIAL = re.compile(rf"{_CROSS_MARK}|\b(?:{_DENYING_PHRASE})(?!\w)", re.IGNORECASE)

# A retort is about the sentence before it, and so names no subject of its own: "No.", "Pero eso es un mito."
_CONNECTIVE = re.compile(r"^\W*(?:pero|sin embargo|en realidad|but|however|actually|in fact)\b,?")
_CLAUSE_END = re.compile("[,;:]| (?:porque|because) ")
_WORD = re.compile(r"[\w']+")
_POINTING_BACK = frozenset(
    """
    esto eso ello esta esa lo idea afirmación creencia es era son eran sería resulta un una solo
    totalmente completamente
    this that it they that's it's claim belief is was are were a an just simply totally completely
    """.split()
)
_REJECTION = re.compile(
    "|".join(
        [
            _SPANISH_FALSE,
            _ENGLISH_FALSE,
            r"no(?: cierto| verdad| así| correcto| el caso)?|para nada|se equivoca\w*",
            r"(?:not|isn't|wasn't)(?: true| the case| correct| at all)?|nope",
            "mitos?|bulos?|myths?|misconceptions?",
        ]
    )
)
_LABEL_OF_WHAT_FOLLOWS = re.compile(r"\W*(?:mito|bulo|error|myth|misconception|mistake) ?:")
_INTERJECTION = re.compile(r"\W*(?:no|nope),")  # "No, gracias" rejects nothing that was stated
# A short sentence may also say who refuted it: "Galileo lo refutó."
_REFUTING_VERB = re.compile(r"\b(?:refut|desm[ie]+nt|debunk|disprov)")
_PRONOUN = re.compile(r"\b(?:esto|eso|lo|(?:esta|esa) idea|it|this|that)\b")
_MAX_REFUTATION_WORDS = 7
_MAX_RETORT_CHARACTERS = 80  # only the opening of a sentence is read

# Headings are compared in lower case, without their numbering and the signs at either end.
_HEADING_NUMBER = r"(?:(?:tema|parte|part|section) )?(?:\d[\d.]*|[ivx]+[.)]|[a-z][.)])"
_AROUND_A_HEADING = re.compile(rf"^\W*(?:{_HEADING_NUMBER}\W+)?|\W+$")
# "Mitos" and "Mitos sobre el sueño" head a list of errors. "Mitos griegos" is a subject like any other.
_MYTHS = r"(?:(?:los|algunos|some) )?(?:mitos|bulos|myths|misconceptions)"
_AFTER_MYTHS = r":.*| (?:comunes|frecuentes|sobre|about|vs|y(?! leyendas)|and(?! legends))\b.*"
_ONE_MYTH = r"(?:mito|myth)(?: \d+)?"
_MISTAKES = "errores (?:comunes|frecuentes|típicos)|common (?:mistakes|errors|myths|misconceptions)|falsas creencias"
_ERRORS_HEADING = re.compile(rf"{_MYTHS}(?:{_AFTER_MYTHS})?|{_ONE_MYTH}|(?:{_MISTAKES})\b.*")
# Under one of those, these announce the truth. So does a heading that states the myth itself: "Mito 1: …".
_TRUTH = (
    "realidad(?:es)?|verdad(?:es)?|hechos?|correcci(?:ón|ones)|correcto|soluci(?:ón|ones)|explicación|respuestas?"
    "|reality|truth|facts?|corrections?|solutions?|explanation|answers?"
)
_CORRECTION_HEADING = re.compile(rf"(?:(?:la|las|los|lo|en|the|in) )?(?:{_TRUTH})(?::.*)?|{_ONE_MYTH}: .+")

_MAX_LIST_ITEMS = 40  # how far back an item's lead-in is looked for


def denies(text: str) -> bool:
    return bool(_DENIAL.search(text))


def is_disowned(sentences: Sequence[Sentence], position: int) -> bool:
    """Whether what surrounds a sentence denies it: its heading, its lead-in, or a retort after it."""
    return is_introduced_as_false(sentences, position) or is_followed_by_retort(sentences, position)


def is_introduced_as_false(sentences: Sequence[Sentence], position: int) -> bool:
    sentence = sentences[position]
    introduction = lead_in(sentences, position)
    if denies(introduction):
        return True
    # Under a heading of errors, a paragraph opens with the error; what follows usually corrects it.
    if not sentence.opens_paragraph or not _lists_errors(sentence.headings):
        return False
    return not _CORRECTION_HEADING.fullmatch(_bare(introduction))


def is_followed_by_retort(sentences: Sequence[Sentence], position: int) -> bool:
    if position + 1 == len(sentences):
        return False
    following = sentences[position + 1]
    return not following.opens_paragraph and _is_retort(following.text)


def lead_in(sentences: Sequence[Sentence], position: int) -> str:
    """The unfinished sentence that this one completes: the one over its list, or just before it. Else empty."""
    sentence = sentences[position]
    reach = _MAX_LIST_ITEMS if sentence.kind == "item" else 1
    for earlier in reversed(sentences[max(0, position - reach) : position]):
        if earlier.kind == "item":
            continue
        leads_in = earlier.kind == "fragment" and earlier.headings == sentence.headings
        if earlier.is_task and earlier.depth >= sentence.depth:  # a task leads only into the list inside it
            return ""
        return earlier.text if leads_in else ""
    return ""


def _is_retort(sentence: str) -> bool:
    text = _CONNECTIVE.sub("", sentence[:_MAX_RETORT_CHARACTERS].lower().replace("’", "'"))
    if _LABEL_OF_WHAT_FOLLOWS.match(text) or _INTERJECTION.match(text):
        return False
    words = _WORD.findall(_CLAUSE_END.split(text, maxsplit=1)[0])
    own_words = [word for word in words if word not in _POINTING_BACK]
    if _REJECTION.fullmatch(" ".join(own_words)):
        return True
    return len(words) <= _MAX_REFUTATION_WORDS and bool(_REFUTING_VERB.search(text) and _PRONOUN.search(text))


@lru_cache(maxsize=256)
def _lists_errors(headings: tuple[str, ...]) -> bool:
    """The innermost heading that announces either errors or the truth decides."""
    for heading in map(_bare, reversed(headings)):
        if _CORRECTION_HEADING.fullmatch(heading):
            return False
        if _ERRORS_HEADING.fullmatch(heading):
            return True
    return False


def _bare(heading: str) -> str:
    return _AROUND_A_HEADING.sub("", heading.lower())
