"""The ways in which a note says something only to deny it."""

import re
from collections.abc import Sequence

from cuaderno.notes import Sentence

_DENIAL = re.compile(
    r"""[❌✗✘] | \b(?:
      (?:es|son|era|eran|sería|resulta)\ (?:una?\ )?
      (?:fals[oa]s?|mentira|erróne[oa]s?|incorrect[oa]s?|error|dudoso|imposible)
    | mitos? | bulos? | nieg(?:a|an|o) | neg(?:ó|aron|ar|ado) | desm[ie]+nt\w+ | refut\w+ | descart(?:a|an|ó|ado)
    | erróneamente | equivocadamente | se\ equivoca\w* | errores\ (?:comunes|frecuentes|típicos)
    | (?:fals[oa]s?|error|false|wrong)\ ?[:)]
    | no\ (?:es|era|son)\ (?:cierto|verdad|así|correcto|el\ caso) | pero\ no\ lo\ es
    | (?:nadie|no|nunca|ningun?\w*)\ (?:\w+\ ){0,3}
      (?:signific|implic|dec|di[cjg]|dem[ou]e?str|pr[ou]e?b|cre|afirm|evidenc|const|parec|segur|clar)\w*\ (?:de\ )?que
    | (?:is|was|are|it's|that's)\ (?:an?\ )?(?:false|untrue|wrong|incorrect|mistake|doubtful|unlikely)
    | myths? | misconceptions? | common\ (?:mistakes|errors) | den(?:y|ies|ied) | debunk\w+ | disprov\w+
    | wrongly | mistakenly | falsely | (?:not|\w+n't)\ (?:true|the\ case|correct)
    | (?:no|not|nobody|never|\w+n't)\ (?:\w+\ ){0,2}
      (?:mean|impl|pro[vo]|show|sa[yi]|evidence|believ|think|clear|claim|follow)\w*\ that
    )(?!\w)""",
    re.IGNORECASE | re.VERBOSE,
)
_RETORT = re.compile(r"\W*(?:no|falso|mentira|false|wrong|nope|not at all|para nada)\W*", re.IGNORECASE)
# Not "Mitos griegos", which is a subject like any other.
_LIST_OF_ERRORS = re.compile(
    r"(?:mitos?|bulos|myths?|misconceptions)(?: (?:comunes|frecuentes|sobre|about|y|and)\b.*)?"
    r"|(?:errores (?:comunes|frecuentes|típicos)|common (?:mistakes|errors|myths|misconceptions)|falsas creencias)\b.*",
    re.IGNORECASE,
)
_LONGEST_LIST = 40
_LONGEST_RETORT = 30


def denies(text: str) -> bool:
    return bool(_DENIAL.search(text))


def lead_in(sentences: Sequence[Sentence], place: int) -> str:
    """The unfinished sentence that this one completes, if it does: the one over its list, or just before it."""
    own = sentences[place]
    for earlier in reversed(sentences[max(0, place - (_LONGEST_LIST if own.kind == "item" else 1)) : place]):
        if earlier.kind != "item":
            return earlier.text if earlier.kind == "fragment" and earlier.headings == own.headings else ""
    return ""


def disowned(sentences: Sequence[Sentence], place: int) -> bool:
    """Whether what surrounds a sentence denies it: its heading, its lead-in, or a short retort after it."""
    own, following = (
        sentences[place],
        "".join(s.text for s in sentences[place + 1 : place + 2] if not s.opens_paragraph),
    )
    retort = len(following) <= _LONGEST_RETORT and (denies(following) or _RETORT.fullmatch(following))
    listed = own.headings and own.opens_paragraph and _LIST_OF_ERRORS.fullmatch(own.headings[-1])
    return bool(retort or listed) or denies(lead_in(sentences, place))
