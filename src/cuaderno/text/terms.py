"""A sentence as the notebook compares it: its content words, numbers, names and formulas, and what it negates."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from cuaderno.text.formulas import FORMULA
from cuaderno.text.words import FUNCTION_WORDS, STOP_WORDS, stem, without_accents

_UNITS = "[kMGTcmµn]?(?:g|m|s|l|L|W|V|J|N|B|b|Hz|Pa|bps|mol)|h|K|°[CF]"
_TOKEN = re.compile(
    rf"(?P<formula>{FORMULA}|\b[ad]\. ?C\b|\b[^\W\d_]+[\d⁰¹²³⁴-⁹₀-₉]\w*|(?:(?<=\d)|(?<=\d ))(?:{_UNITS})\b)"
    r"|(?P<number>(?:(?<![\w)\]%.,-])[-−])?\d+(?:[.,:/]\d+)*(?:st|nd|rd|th)?[²³]?)"
    r"|(?P<word>[^\W\d_]\w*(?:['’][^\W\d_]+)?)|(?P<pause>[,;:()—–.?!])|(?P<symbol>[=<>≤≥≠+×÷*^√%€£]|(?<= )[-−/](?= ))"
)
_NEGATIONS = frozenset(
    "no not never neither nor none nobody nothing without cannot hardly unable ni nunca jamás tampoco ningún ninguno "
    "ninguna nadie nada sin carece carecen lacks lack fails failed".split()
)
_TURNS = frozenset("pero sino aunque mientras porque y but although while whereas because and".split())
_COUNTING = {
    "en": "zero - two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand",
    "es": "cero - dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciséis "
    "diecisiete dieciocho diecinueve veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa cien mil",
}
_VALUES = [*range(21), *range(30, 101, 10), 1000]
_OTHER_NUMBERS = {"million": "1e6", "millón": "1e6", "millones": "1e6", "billion": "1e9", "trillion": "1e12"}
_ORDINALS = "segund tercer cuart quint sext séptim octav noven décim".split()
_OTHER_NUMBERS |= {root + end: f"{n}º" for n, root in enumerate(_ORDINALS, 2) for end in ("", "o", "a")}
_OTHER_NUMBERS |= {
    word: f"{n}º" for n, word in enumerate("second third fourth fifth sixth seventh eighth ninth".split(), 2)
}
_MONTHS = set("enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre".split())
_NUMBER_WORDS = {
    language: dict(zip(words.split(), map(str, _VALUES), strict=True)) | _OTHER_NUMBERS
    for language, words in _COUNTING.items()
}
_SYMBOL_WORDS = {"percent": "%", "ciento": "%", "−": "-"}


class Term(NamedTuple):
    key: str  # what is compared: a stem, a number's digits, or a formula without its spaces
    kind: Literal["word", "name", "number", "formula"]
    text: str
    negated: bool  # it comes after a negation in its clause
    clause: int
    adjoins: bool = False  # it comes straight after a word with a capital


def terms_of(text: str, language: str | None) -> list[Term]:
    return list(_terms(text, language))


def keys_of(text: str, language: str | None) -> list[str]:
    return [term.key for term in _terms(text, language)]


def likeness(first: set[Any], second: set[Any]) -> float:
    """The share of all their members that two sets have in common."""
    return len(first & second) / len(first | second) if first or second else 1.0


def _terms(text: str, language: str | None) -> Iterator[Term]:
    stop_words = STOP_WORDS.get(language or "", FUNCTION_WORDS)
    number_words = _NUMBER_WORDS.get(language or "", {})
    clause, negated, previous = 0, False, ""
    for match in _TOKEN.finditer(text):
        token, group = match[0], match.lastgroup
        word = token.lower().replace("’", "'")
        if group == "pause" or word in _TURNS:
            clause, negated = clause + 1, False
        elif group == "formula":
            body = re.sub(r"[\s$~]|\{(\w)\}", r"\1", token).rstrip(".,")
            if len(body) == 1 and body.isalpha() and token[0] == "$":  # $X$ is also written X
                yield Term(body.lower(), "name", token, negated, clause)
            else:
                yield Term(body, "number" if body.isdigit() else "formula", token, negated, clause)
        elif group == "number" or word in number_words:
            yield Term(number_words.get(word) or _digits(word), "number", token, negated, clause)
        elif group == "symbol" or word in _SYMBOL_WORDS:
            yield Term(_SYMBOL_WORDS.get(word, word), "formula", token, negated, clause)
        elif word in _NEGATIONS or word.endswith("n't"):
            negated = not text.startswith((" only", " just", " solo", " sólo", " obstante", " embargo"), match.end())
        elif (word := word.split("'")[0]) not in stop_words:
            adjoins = previous[:1].isupper()
            if token[0].isupper() and len(token) <= 5 and token.isupper():  # NAT, XII: a stem would blur them
                yield Term(without_accents(word), "name", token, negated, clause, adjoins)
            else:
                named = (token[0].isupper() and match.start() > 1) or word in _MONTHS
                yield Term(stem(word, language), "name" if named else "word", token, negated, clause, adjoins)
        previous = token


def _digits(number: str) -> str:
    """1,600 and 1.600 are both 1600, and 0,5 is 0.5."""
    number = re.sub("[a-z]", "", number).replace("−", "-")
    if re.fullmatch(r"-?[1-9]\d{0,2}(?:([.,])\d{3})(?:\1\d{3})*", number):
        return re.sub("[.,]", "", number)
    return number.replace(",", ".")
