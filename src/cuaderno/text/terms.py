"""A sentence as the notebook compares it: its content words, numbers, names and formulas, and what it negates."""

import math
import re
from collections.abc import Set
from functools import lru_cache
from typing import Literal, NamedTuple

from cuaderno.text import numbers
from cuaderno.text.formulas import FORMULA
from cuaderno.text.words import FUNCTION_WORDS, STOP_WORDS, stem, without_accents

TermKind = Literal["word", "name", "number", "formula"]

# Besides LaTeX, these must match exactly and so count as formulas.
_ERA = r"\b[ad]\. ?C\b"  # a. C. and d. C.
_LETTERS_WITH_DIGITS = r"\b[^\W\d_]+[\d⁰¹²³⁴-⁹₀-₉]\w*"  # H2O, x², IPv6
_UNITS = "[kMGTcmµn]?(?:g|m|s|l|L|W|V|J|N|B|b|Hz|Pa|bps|mol)|h|K|°[CF]"
_UNIT_AFTER_NUMBER = rf"(?:(?<=\d)|(?<=\d ))(?:{_UNITS})\b"

# Tried in this order.
_TOKEN_PATTERNS = {
    "formula": f"{FORMULA}|{_ERA}|{_LETTERS_WITH_DIGITS}|{_UNIT_AFTER_NUMBER}",
    "number": numbers.NUMBER,
    "word": r"[^\W\d_]\w*(?:['’][^\W\d_]+)?",
    "punctuation": "[,;:()—–.?!]",
    "symbol": "[=<>≤≥≠+×÷*^√%€£]|(?<= )[-−/](?= )",
}
_TOKEN = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _TOKEN_PATTERNS.items()))

_CONJUNCTIONS = frozenset("pero sino aunque mientras porque y but although while whereas because and".split())
_NEGATIONS = frozenset(
    "no not never neither nor none nobody nothing without cannot hardly unable ni nunca jamás tampoco ningún ninguno "
    "ninguna nadie nada sin carece carecen lacks lack fails failed".split()
)
# "Not only" and "sin embargo" negate nothing.
_CANCELS_NEGATION = (" only", " just", " solo", " sólo", " obstante", " embargo")
# Spanish writes these names without a capital.
_MONTHS = frozenset("enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre".split())
_SYMBOL_SPELLINGS = {"percent": "%", "ciento": "%", "−": "-"}
_LONGEST_ACRONYM = 5

_LATEX_SPACING = re.compile(r"[\s$~]")
_BRACED_CHARACTER = re.compile(r"\{(\w)\}")


class Term(NamedTuple):
    key: str  # what is compared: a stem, a number's digits, or a formula without its spaces
    kind: TermKind
    text: str
    negated: bool  # it comes after a negation in its clause
    clause: int
    follows_capital: bool = False  # it is a word, and the token just before it starts with a capital


def terms_of(text: str, language: str | None) -> list[Term]:
    terms = []
    clause = 0
    negated = False
    previous_token = ""
    for match in _TOKEN.finditer(text):
        token = match[0]
        pattern = match.lastgroup
        word = token.lower().replace("’", "'")
        if pattern == "punctuation" or word in _CONJUNCTIONS:
            clause += 1
            negated = False
        elif word in _NEGATIONS or word.endswith("n't"):
            negated = not text.startswith(_CANCELS_NEGATION, match.end())
        else:
            opens_text = match.start() <= 1  # one character, such as "¿", may come before the first word
            reading = _read_token(token, word, pattern, opens_text, language)
            if reading is not None:
                key, kind = reading
                follows_capital = pattern == "word" and previous_token[:1].isupper()
                terms.append(Term(key, kind, token, negated, clause, follows_capital))
        previous_token = token
    return terms


def keys_of(text: str, language: str | None) -> list[str]:
    return [term.key for term in terms_of(text, language)]


def idf(sentences_with_term: int, sentences: int) -> float:
    """Inverse document frequency: the fewer sentences have a term, the more it weighs."""
    return math.log(1 + sentences / sentences_with_term)


def jaccard(first: Set[object], second: Set[object]) -> float:
    """The share of all their members that two sets have in common. Two empty sets are alike."""
    union = first | second
    return len(first & second) / len(union) if union else 1.0


@lru_cache(maxsize=50_000)
def _read_token(
    token: str, word: str, pattern: str | None, opens_text: bool, language: str | None
) -> tuple[str, TermKind] | None:
    """A token's key and kind, or None for a stop word. `word` is the token in lower case."""
    if pattern == "formula":
        return _read_formula(token)
    if pattern == "number":
        return numbers.key_of_digits(token), "number"
    if number := numbers.key_of_word(word, language):
        return number, "number"
    if pattern == "symbol" or word in _SYMBOL_SPELLINGS:
        return _SYMBOL_SPELLINGS.get(word, word), "formula"

    word = word.split("'")[0]  # "Newton's" is "Newton"
    if word in STOP_WORDS.get(language or "", FUNCTION_WORDS):
        return None
    capitalised = token[0].isupper()
    if capitalised and token.isupper() and len(token) <= _LONGEST_ACRONYM:
        return without_accents(word), "name"  # unstemmed, so that NAT and NATO stay apart
    if (capitalised and not opens_text) or word in _MONTHS:
        return stem(word, language), "name"
    return stem(word, language), "word"


def _read_formula(token: str) -> tuple[str, TermKind]:
    body = _BRACED_CHARACTER.sub(r"\1", token)  # x^{2} is x^2
    body = _LATEX_SPACING.sub("", body).rstrip(".,")
    if token.startswith("$") and len(body) == 1 and body.isalpha():
        return body.lower(), "name"  # so that $X$ matches a plain X
    if body.isdigit():
        return body, "number"
    return body, "formula"
