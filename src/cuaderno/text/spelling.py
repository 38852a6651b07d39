"""Which words are real, by a dictionary of Spanish or English."""

from functools import cache


@cache
def dictionary_of(language: str) -> frozenset[str]:
    """In lower case. The Spanish one has few plurals or verb forms."""
    from spellchecker import SpellChecker

    return frozenset(SpellChecker(language=language).word_frequency.dictionary)
