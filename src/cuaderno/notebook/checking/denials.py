"""The ways in which a note says something only to deny it."""

import re
from collections.abc import Sequence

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

# A whole sentence that answers the one before it: "¿Es única? No."
_RETORT = re.compile(r"\W*(?:no|falso|mentira|false|wrong|nope|not at all|para nada)\W*", re.IGNORECASE)
_MAX_RETORT_CHARACTERS = 30

# "Mitos" and "Mitos sobre el sueño" head a list of errors. "Mitos griegos" is a subject like any other.
_MYTHS_HEADING = r"(?:mitos?|bulos|myths?|misconceptions)(?: (?:comunes|frecuentes|sobre|about|y|and)\b.*)?"
_MISTAKES_HEADING = (
    r"(?:errores (?:comunes|frecuentes|típicos)|common (?:mistakes|errors|myths|misconceptions)|falsas creencias)\b.*"
)
_ERRORS_HEADING = re.compile(f"{_MYTHS_HEADING}|{_MISTAKES_HEADING}", re.IGNORECASE)

_MAX_LIST_ITEMS = 40  # how far back an item's lead-in is looked for


def denies(text: str) -> bool:
    return bool(_DENIAL.search(text))


def is_disowned(sentences: Sequence[Sentence], position: int) -> bool:
    """Whether what surrounds a sentence denies it: a short retort after it, its heading, or its lead-in."""
    return (
        _is_followed_by_retort(sentences, position)
        or _is_listed_as_error(sentences[position])
        or denies(lead_in(sentences, position))
    )


def lead_in(sentences: Sequence[Sentence], position: int) -> str:
    """The unfinished sentence that this one completes: the one over its list, or just before it. Else empty."""
    sentence = sentences[position]
    reach = _MAX_LIST_ITEMS if sentence.kind == "item" else 1
    for earlier in reversed(sentences[max(0, position - reach) : position]):
        if earlier.kind == "item":
            continue
        leads_in = earlier.kind == "fragment" and earlier.headings == sentence.headings
        return earlier.text if leads_in else ""
    return ""


def _is_followed_by_retort(sentences: Sequence[Sentence], position: int) -> bool:
    if position + 1 == len(sentences):
        return False
    following = sentences[position + 1]
    if following.opens_paragraph or len(following.text) > _MAX_RETORT_CHARACTERS:
        return False
    return denies(following.text) or bool(_RETORT.fullmatch(following.text))


def _is_listed_as_error(sentence: Sentence) -> bool:
    """Under such a heading, a paragraph opens with the error; what follows usually corrects it."""
    if not sentence.headings or not sentence.opens_paragraph:
        return False
    return bool(_ERRORS_HEADING.fullmatch(sentence.headings[-1]))
