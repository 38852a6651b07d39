"""What makes some words fit to be a title."""

import re

from cuaderno.text.words import FUNCTION_WORDS, without_accents

PHRASE = r"[\w-]+(?: [\w-]+){0,4}?"  # a pattern for a few words, and as few as will do
MAX_WORDS = 14

# What people call any note, or any part of one.
_STOCK_WORDS = frozenset(
    """
    definicion definiciones introduccion resumen indice contenido contenidos concepto conceptos general nota notas
    apunte apuntes tema clase capitulo unidad parte ejemplo ejemplos ejercicio ejercicios solucion soluciones respuestas
    preguntas observacion observaciones conclusion conclusiones referencias bibliografia anexo otros mas titulo
    definition definitions introduction summary overview index contents concept concepts note notes topic lecture
    chapter unit part example examples exercise exercises solutions answers questions remarks conclusion references
    bibliography appendix other more untitled readme
    """.split()
)
_WORD = re.compile(r"[^\W\d_]+")
_NUMBERING = re.compile(
    r"^(?:(?:tema |unidad |cap[ií]tulo |clase |chapter |unit |lecture |[ut]d?)\d+(?:[.:]| [-—–])?"
    r"|\d+[.)]|\d+\.[\d.]+) ",
    re.IGNORECASE,
)
_NOT_IN_A_TITLE = re.compile(r"[$\[\]{}=<>|→;]|://")


def tidied(text: str) -> str:
    """Without a heading's number, or the stop at its end."""
    return _NUMBERING.sub("", text).strip(" .,:")


def is_whole(phrase: str) -> bool:
    """It is short, does not break off, and has no formula."""
    words = phrase.split()
    if not words or len(words) > MAX_WORDS or words[-1] in FUNCTION_WORDS or _NOT_IN_A_TITLE.search(phrase):
        return False
    is_balanced = phrase.count("(") == phrase.count(")") and phrase.count('"') % 2 == 0
    return is_balanced and bool(_WORD.search(phrase))


def is_stock(phrase: str) -> bool:
    words = _WORD.findall(phrase.lower())
    return all(word in FUNCTION_WORDS or without_accents(word) in _STOCK_WORDS for word in words)


def capitalised(text: str) -> str:
    """A name such as "pH" keeps its case."""
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]
