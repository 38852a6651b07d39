"""What the words of one sentence or heading tell of the note's stance: a denial, a myth, a retort or an exercise."""

import re
from functools import lru_cache
from typing import Literal

# What a heading or a label says of the text that it introduces. An exercise's statements may be true or false.
Announcement = Literal["errors", "exercise", "truth"]

_SPANISH_FALSE = "fals[oa]s?|mentira|erróne[oa]s?|incorrect[oa]s?|error|dudoso|imposible"
_SPANISH_CLAIM_STEMS = "signific|implic|dec|di[cjg]|dem[ou]e?str|pr[ou]e?b|cre|afirm|evidenc|const|parec|segur|clar"
_SPANISH_DENIALS = [
    rf"(?:es|son|era|eran|sería|resulta) (?:una? )?(?:{_SPANISH_FALSE})",  # es falso
    "no (?:es|era|son) (?:cierto|verdad|así|correcto|el caso)",
    "pero no lo es",
    rf"(?:nadie|no|nunca|ningun?\w*) (?:\w+ ){{0,3}}(?:{_SPANISH_CLAIM_STEMS})\w* (?:de )?que",  # no implica que
    r"nieg(?:a|an|o)|neg(?:ó|aron|ar|ado)|desm[ie]+nt\w+|refut\w+",
    "descart(?:a|an|ó|ado) (?:que|la (?:idea|teoría|hipótesis|posibilidad))",
    r"erróneamente|equivocadamente|se equivoca\w*",
    "mitos?|bulos?|errores (?:comunes|frecuentes|típicos)",
    "(?<! o )(?:fals[oa]s?|error) ?[:)]",  # a label: "Falso:" or "(falso)"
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
    "(?<! or )(?:false|wrong) ?[:)]",  # a label: "False:" or "(wrong)"
]
_DRAWBACKS = "inconveniente|desventaja|contra|limitaci|problema|drawback|disadvantage|con|limitation|downside"
_CROSS_MARK = rf"[❌✗✘✖✕](?! ?(?i:{_DRAWBACKS})\w{{0,4}}(?::|$))"  # "❌ Desventajas: …" are true
_DENYING_PHRASE = "|".join(_SPANISH_DENIALS + _ENGLISH_DENIALS)
_DENIAL = re.compile(rf"{_CROSS_MARK}|\b(?:{_DENYING_PHRASE})(?!\w)", re.IGNORECASE)

# A retort is about the sentence before it, and so names no subject of its own: "No.", "Pero eso es un mito."
_CONNECTIVE = re.compile(r"^\W*(?:pero|sin embargo|en realidad|but|however|actually|in fact)\b,?")
_CLAUSE_END = re.compile("[,;:]| (?:porque|because) ")
_WORD = re.compile(r"[\w']+")
_POINTING_BACK = frozenset(
    """
    esto eso ello esta esa lo cual idea afirmación creencia teoría hipótesis es era son eran sería resulta resultó ser
    un una solo totalmente completamente pues hoy ahora se sabe sabemos que respuesta
    this that it they that's it's claim belief theory is was are were a an just simply totally completely turned turns
    out to be we now know answer
    """.split()
)
_REJECTION = re.compile(
    "|".join(
        [
            _SPANISH_FALSE,
            _ENGLISH_FALSE,
            r"no(?: cierto| verdad| así| correcto| el caso)?|para nada|se equivoca\w*|nada más lejos.*",
            r"(?:not|isn't|wasn't)(?: true| the case| correct| so| at all)?|nope",
            "mitos?|bulos?|myths?|misconceptions?",
        ]
    )
)
_ANSWER_LABEL = re.compile(r"^\W*(?:respuesta|solución|veredicto|r|answer|verdict) ?:")
_MARKED_FALSE = re.compile(rf"\W*F\W*|\W*{_CROSS_MARK}\W*")
_LABEL_OF_WHAT_FOLLOWS = re.compile(r"\W*(?:mito|bulo|error|myth|misconception|mistake) ?:")
_INTERJECTION = re.compile(r"\W*(?:no|nope),")  # "No, gracias" rejects nothing that was stated
# A short sentence may also say who refuted it: "Galileo lo refutó."
_REFUTING_VERB = re.compile(r"\b(?:refut|desm[ie]+nt|debunk|disprov)")
_PRONOUN = re.compile(r"\b(?:esto|eso|lo|(?:esta|esa) idea|it|this|that)\b")
_MAX_REFUTATION_WORDS = 7
_MAX_RETORT_CHARACTERS = 80  # only the opening of a sentence is read

# Headings and labels are compared in lower case, without their numbering and the signs at either end.
_HEADING_NUMBER = r"(?:(?:tema|parte|part|section) )?(?:\d[\d.]*|[ivx]+[.)]|[a-z][.)])"
_AROUND_A_HEADING = re.compile(rf"^\W*(?:{_HEADING_NUMBER}\W+)?|\W+$")
_LONGEST_HEADING = 200  # characters
_NUMBERED = r"(?: (?:n\W{0,2}º? ?|#)?\d+)?"
_USUAL = "com[uú]n(?:es)?|frecuentes?|típic[oa]s?|habitual(?:es)?|popular(?:es)?|clásic[oa]s?"
_MISTAKEN = "fals[oa]s?|erróne[oa]s?|equivocad[oa]s?|incorrect[oa]s?"
# "Mitos" and "Mitos sobre el sueño" head a list of errors. "Mitos griegos" is a subject like any other.
_MYTHS = r"(?:(?:los|algunos|falsos|some|popular) )?(?:mitos|bulos|myths|misconceptions)"
_AFTER_MYTHS = r":.*| (?:comunes|frecuentes|populares|sobre|acerca|about|vs|o|or|y(?! leyendas)|and(?! legends))\b.*"
_MISTAKES = "|".join(
    [
        rf"(?:error(?:es)?|confusi(?:ón|ones)|malentendidos?) (?:más )?(?:{_USUAL}|conceptual(?:es)?)",
        rf"(?:ideas?|creencias?|afirmaci(?:ón|ones)|concepci(?:ón|ones)|conceptos?) (?:{_MISTAKEN})",
        "falsas? (?:creencias?|ideas?)|creencias? popular(?:es)?|lo que no es (?:cierto|verdad)|lo que se cre(?:e|ía)",
        "(?:common|frequent|typical) (?:mistake|error|myth|misconception|misunderstanding)s?",
        "(?:false|wrong|mistaken|popular) (?:belief|idea|claim|statement)s?",
    ]
)
_ONE_MYTH = rf"(?:mito(?: común| popular)?|bulo|myth|misconception){_NUMBERED}"
_ERRORS = re.compile(rf"{_MYTHS}(?:{_AFTER_MYTHS})?|{_ONE_MYTH}|(?:{_MISTAKES})\b.*|falso|incorrecto|false|wrong")
_ONE_ERROR = re.compile(rf"{_ONE_MYTH}|(?:{_MISTAKES}){_NUMBERED}|fals[oa]|incorrect[oa]?|mentira|false|wrong")
_DEFINES_A_MYTH = re.compile(r"\W*(?:es )?(?:una? |an? )?(?:relato|narración|(?:traditional )?story|narrative)\b")
# Under errors, these announce the truth. So does a heading that states the myth itself: "Mito 1: …".
_TRUTH = (
    "realidad(?:es)?|verdad(?:es|er[oa])?|hechos?|correcci(?:ón|ones)|correcto|cierto|soluci(?:ón|ones)|explicación"
    "|respuestas?|reality|truth|true|facts?|correct(?:ions?)?|solutions?|explanation|answers?"
)
_TRUTH_LABEL = rf"(?:(?:la|las|los|lo|en|the|in) )?(?:{_TRUTH}){_NUMBERED}"
_CORRECTION = re.compile(rf"{_TRUTH_LABEL}(?::.*)?|{_ONE_MYTH}[:.] .+")
_REALITY = re.compile(rf"(?:la |the )?(?:realidad|reality|corrección|correction){_NUMBERED}|lo correcto")
_LABEL = re.compile(r"(?P<label>[^:.—–→]{1,40}+)(?::|[.—–→]|$)")
_TICK = "[✅✓✔]"
_OPENS_WITH_A_CROSS = re.compile(rf"\W?{_CROSS_MARK}")
_VERDICT_AT_THE_END = r"(?:[(\[]|(?:→|->|=>|⇒|—|–| -) ?)(?:{words})[)\]!.]*$"
_ENDS_AS_FALSE = re.compile(
    _VERDICT_AT_THE_END.format(words="(?:es )?(?:fals[oa]|incorrect[oa]?|mito|mentira|false|wrong|myth)")
    + rf"|{_CROSS_MARK}\W*$",
    re.IGNORECASE,
)
_TRUE_WORDS = "V|T|(?i:verdader[oa]|ciert[oa]|correct[oa]?|true)"
_CONFIRMATION = re.compile(rf"\W*(?:(?i:respuesta|answer): )?(?:{_TRUE_WORDS})(?:[).,!]|$)")
_OPENS_WITH_A_TICK = re.compile(rf"\W?{_TICK}")
_ENDS_AS_TRUE = re.compile(_VERDICT_AT_THE_END.format(words=_TRUE_WORDS) + rf"|{_TICK}\W*$")
_ENDING = 24  # characters in which such a verdict fits

_EXERCISE = re.compile(
    "|".join(
        [
            r"\b(?:verdader[oa]s?|ciert[oa]s?|v)(?: \(v\))?(?: o | ?/ ?)(?:fals[oa]s?|f)\b",
            r"\b(?:true|t)(?: or | ?/ ?)(?:false|f)\b",
            r"\bcuál(?:es)? de (?:l[ao]s siguientes|est[ao]s)\b|\bwhich of (?:the following|these)\b",
            r"\b(?:opción|respuesta|afirmación|cuál) (?:es )?(?:la )?(?:correcta|incorrecta|verdadera|falsa)\b",
            r"\b(?:choose|select|pick) the (?:correct|right|best)\b|\btipo test\b|\bmultiple.choice\b",
            r"\b(?:corrige|corregí|encuentra|find|correct) (?:el|los|the) (?:error|mistake)",
        ]
    )
)
# "Un booleano es verdadero o falso:" sets no exercise.
_SETS_A_TASK = re.compile(
    r"^\W*(?:verdader|ciert|v\b|true|t\b|cuál|which)|\?|\b(?:ejercicio|pregunta|test|indi[cq]|señal|marc|decid|di\b"
    r"|determin|contest|respond|elig|elegí|corr[ie]g|encuentra|siguientes|afirmaciones|exercise|quiz|question|mark"
    r"|state|say|choose|select|pick|find|correct the|following|multiple)"
)

# Beliefs that a writer reports only to correct them. "Se cree que" alone is a hedge on what may well be true.
_BELIEVE = "cre(?:e|er|en)|pi?ens(?:a|ar|an)"
_BELIEVED = "cre(?:ía|yó)|pens(?:aba|ó)|consideraba|sostenía|daba por hecho"
_PEOPLE = r"much[oa]s(?: \w+)?|(?:mucha|la) gente|algun[oa]s(?: \w+)?|hay quien(?:es)?|la mayoría(?: de \w+ \w+)?"
_MISTAKEN_BELIEF = re.compile(
    "|".join(
        [
            rf"\bse (?:{_BELIEVED})(?: [\w,]+){{0,4}} que\b",
            r"\b(?:creían?|creíamos|pensaban?|pensábamos)(?: [\w,]+){0,3} que\b",
            rf"\b(?:{_PEOPLE})(?: \w+)? (?:{_BELIEVE}) que\b",
            rf"\b(?:suelen?|solían?|tiende a|podrías?|podríamos|es (?:{_USUAL}|tentador)) (?:{_BELIEVE})(?:se)? que\b",
            rf"\b(?:a menudo|comúnmente|popularmente|a veces) se (?:{_BELIEVE}) que\b",
            r"\b(?:cre|pi?ens|afirm|di|sost|supon|asum)\w+ (?:erróneamente|equivocadamente|por error) que\b",
            rf"\b(?:el mito|el bulo|falsa (?:creencia|idea)|(?:creencia|idea) (?:{_MISTAKEN}|popular)) de que\b",
            rf"\b(?:mito|error|creencia) (?:muy )?(?:{_USUAL}|extendid[oa]) (?:es|dice|afirma|sostiene)\b",
            r"\bes un (?:mito|bulo|error(?: \w+)? (?:creer|pensar)) que\b|\bsegún (?:el mito|la creencia) popular\b",
            r"\b(?:supon\w+|asum\w+),? por (?:el )?(?:absurdo|contradicción)",
            r"\b(?:was|were) (?:\w+ )?(?:believed|thought) (?:that|to)\b",
            r"\bused to (?:be )?(?:believe|think|thought)|\b(?:once|long|wrongly|mistakenly) (?:believe|thought|think)",
            r"\b(?:many|some|most|people)(?: \w+){0,2} (?:believed?|think|thought)\b",
            r"\b(?:often|commonly|popularly) (?:believed|thought)|\b(?:might|tempting to) (?:think|assume)\b",
            r"\b(?:myth|misconception|(?:popular|false|mistaken) belief|common mistake) (?:\w+s )?(?:that|to)\b",
            r"\b(?:suppose|assume),? (?:for|by way of) (?:the sake of )?(?:a )?contradiction",
        ]
    )
)
_HEDGED_BELIEF = re.compile(
    r"\b(?:se (?:cree|piensa)|dicen|parece(?:ría)?|is (?:\w+ )?(?:believed|thought)|seems?) (?:que|that)\b"
)
# Every belief above has one of these, and looking for them first is far quicker.
_BELIEF_HINT = re.compile(
    "cre[eíy]|pi?ens|sup[oup]|asum|assum|consideraba|sost|por hecho|mito|bulo|error|erróne|equivoc|idea|dice|parec"
    "|belie|think|thought|myth|misconc|mistake|said|seem"
)
_CONTRAST = "pero|sino|sin embargo|no obstante|en realidad|but|however|actually|in fact|in reality"
# "Se dice que" also opens a definition, so only a plain correction shows it to be hearsay.
_HEARSAY = re.compile(r"\b(?:se dice|is (?:\w+ )?said) (?:que|that)\b")
_IN_TRUTH = re.compile(r"\b(?:en realidad|lo cierto es|actually|in fact|in reality)\b", re.IGNORECASE)
_OPENS_WITH_A_CONTRAST = re.compile(rf"\W*(?:{_CONTRAST})\b", re.IGNORECASE)
_START_OF_A_CORRECTION = re.compile(rf"[,;:] (?:{_CONTRAST}|hoy|now)\b|[;.] {_TRUTH_LABEL}:", re.IGNORECASE)

_CELL = re.compile(r"(?:^|; )(?P<column>[^:;]{1,40}+): (?P<value>[^;]*+)")
_STATEMENT_COLUMN = re.compile("afirmación|enunciado|frase|creencia|idea|statement|claim|belief")
_FALSE_CELL = re.compile(rf"(?:f|no)\W*$|(?:fals[oa]|mito|incorrect[oa]?|false|myth)\b|{_CROSS_MARK}")


def denies(text: str) -> bool:
    """Whether the text calls something false."""
    return bool(_DENIAL.search(text))


def carries_a_myth(sentence: str) -> bool:
    """Whether the sentence itself marks what it says as false or unproven: "Mito: …", "… (falso)", "Se creía que…"."""
    if _OPENS_WITH_A_CROSS.match(sentence) or _ENDS_AS_FALSE.search(sentence[-_ENDING:]):
        return True
    label, rest = _split_label(sentence)
    if _ONE_ERROR.fullmatch(label):
        # In "Falso. El hub…" and "Falso: el hub…" alike, a wrong statement cannot be told from its correction.
        return not _DEFINES_A_MYTH.match(rest)
    if rest and announcement_of(label) == "exercise":
        return True
    text = sentence.lower()
    if not _BELIEF_HINT.search(text):
        return False
    contrast = _START_OF_A_CORRECTION.search(text)
    if contrast and is_corrected_hearsay(text[: contrast.start()], text[contrast.start() :]):
        return True
    return bool(_MISTAKEN_BELIEF.search(text))


def row_carries_a_myth(row: str) -> bool:
    """Whether a table's row has a column of myths, or marks its statement as false."""
    cells = [(_bare(cell["column"]), cell["value"].lower()) for cell in _CELL.finditer(row)]
    columns = [column for column, _ in cells]
    if any(_ONE_ERROR.fullmatch(column) or _REALITY.fullmatch(column) for column in columns):
        return True
    has_a_statement = any(_STATEMENT_COLUMN.fullmatch(column) for column in columns)
    return any(_FALSE_CELL.match(value) and (has_a_statement or _EXERCISE.search(column)) for column, value in cells)


def start_of_correction(sentence: str) -> int | None:
    """In "Se creía A, pero B" or "Mito: A; Realidad: B", where B starts."""
    contrast = _START_OF_A_CORRECTION.search(sentence)
    return contrast.end() if contrast else None


def is_corrected_hearsay(sentence: str, following: str) -> bool:
    """As in "Se dice que A. En realidad, B."."""
    if not _OPENS_WITH_A_CONTRAST.match(following):
        return False
    text = sentence.lower()
    return bool(_HEDGED_BELIEF.search(text) or (_HEARSAY.search(text) and _IN_TRUTH.search(following)))


def is_marked_true(sentence: str) -> bool:
    """Whether it has a label or a mark such as "Realidad:", "(V)" or a tick."""
    if _OPENS_WITH_A_TICK.match(sentence) or _ENDS_AS_TRUE.search(sentence[-_ENDING:]):
        return True
    label, _ = _split_label(sentence)
    return announcement_of(label) == "truth"


def is_confirmation(sentence: str) -> bool:
    """Whether it says that the sentence before it is true: "Verdadero.", "(V)"."""
    return bool(_CONFIRMATION.match(sentence))


def opens_the_reality(sentence: str) -> bool:
    """Whether its label, such as "Realidad:", sets it against what came before."""
    label, _ = _split_label(sentence)
    return bool(_REALITY.fullmatch(label))


def is_retort(sentence: str) -> bool:
    """Whether it rejects the sentence before it."""
    opening = sentence[:_MAX_RETORT_CHARACTERS]
    if _MARKED_FALSE.fullmatch(opening):
        return True
    text = _ANSWER_LABEL.sub("", _CONNECTIVE.sub("", opening.lower().replace("’", "'")))
    if _LABEL_OF_WHAT_FOLLOWS.match(text) or _INTERJECTION.match(text):
        return False
    words = _WORD.findall(_CLAUSE_END.split(text, maxsplit=1)[0])
    own_words = [word for word in words if word not in _POINTING_BACK]
    if _REJECTION.fullmatch(" ".join(own_words)):
        return True
    return len(words) <= _MAX_REFUTATION_WORDS and bool(_REFUTING_VERB.search(text) and _PRONOUN.search(text))


@lru_cache(maxsize=4096)
def announcement_of(heading: str) -> Announcement | None:
    """What a heading, a label or the line over a list says of what comes under it, if anything."""
    if len(heading) > _LONGEST_HEADING:
        return None
    bare = _bare(heading)
    if _EXERCISE.search(heading.lower()) and _SETS_A_TASK.search(heading.lower()):
        return "exercise"
    if _CORRECTION.fullmatch(bare):
        return "truth"
    return "errors" if _ERRORS.fullmatch(bare) else None


def is_only_a_label_of_errors(sentence: str) -> bool:
    """As "Mito 2." is, in bold before its myth."""
    label, rest = _split_label(sentence)
    return not rest and bool(_ONE_ERROR.fullmatch(label)) and not is_retort(sentence)


@lru_cache(maxsize=256)
def _split_label(sentence: str) -> tuple[str, str]:
    """Of "Mito 1: A", "mito 1" and "a". The label is empty if the sentence opens with none."""
    found = _LABEL.match(sentence)
    if not found:
        return "", sentence
    return _bare(found["label"]), sentence[found.end() :].strip().lower()


def _bare(heading: str) -> str:
    return _AROUND_A_HEADING.sub("", heading.lower())
