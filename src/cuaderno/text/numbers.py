"""Numbers, in digits or in words, as keys that the usual spellings of a value share."""

import re

from text_to_num import alpha2digit  # type: ignore[import-untyped]

_MINUS_SIGN = r"(?<![\w)\]%.,-])[-−]"  # not the hyphen of "3-5" or "COVID-19"
_RUN_OF_DIGITS = r"\d[\d\N{COMBINING OVERLINE}]*"  # an overline marks a repeating decimal
_DIGITS = rf"{_RUN_OF_DIGITS}(?:[.,:/]{_RUN_OF_DIGITS})*"  # 12, 1.600, 0,5, 9:30 and 1/2
_ORDINAL_ENDING = "(?:st|nd|rd|th)"
NUMBER = rf"(?:{_MINUS_SIGN})?√?{_DIGITS}{_ORDINAL_ENDING}?[²³]?"

_GROUPED_IN_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")

_WRITTEN_BY_TEXT2NUM = re.compile(r"(?P<value>\d+)(?P<ordinal_ending>\.?[^\W\d]*)")  # 15, 5ª, 3rd
# text2num gives these a value, but they are vague amounts, the letter O, and the end of "por ciento".
_NOT_NUMBERS = frozenset("cientos miles tens hundreds thousands millions billions o os ciento".split())
# text2num misses these, or takes an ordinal for a cardinal.
_CORRECTIONS = {"segundo": "2º", "tercer": "3º", "veintiún": "21", "trillion": "1000000000000"}
_LANGUAGES = ("es", "en")


def key_of_digits(number: str) -> str:
    """1,600 and 1.600 are both 1600, and 0,5 is 0.5."""
    number = re.sub(_ORDINAL_ENDING, "", number).replace("−", "-")
    if _GROUPED_IN_THOUSANDS.fullmatch(number):
        return re.sub("[.,]", "", number)
    return number.replace(",", ".")


def key_of_word(word: str, language: str | None) -> str | None:
    """Of a lower-case word: "quince" is 15 and "quinta" is 5º. None if it is not a number.

    Each word is read alone, so that "dos millones" has the same two keys as "2 millones".
    """
    if language not in _LANGUAGES or word in _NOT_NUMBERS:
        return None
    if word in _CORRECTIONS:
        return _CORRECTIONS[word]
    in_digits = _WRITTEN_BY_TEXT2NUM.fullmatch(alpha2digit(word, language, 0))  # a threshold of 0 converts them all
    if in_digits is None:
        return None
    value = in_digits["value"]
    if value == "1":  # "un", "una", "one" and "first" are mostly articles, pronouns and adverbs
        return None
    if not in_digits["ordinal_ending"]:
        return value
    is_plural = word.endswith("s")  # "terceros" and "thirds" are not places in an order
    return None if is_plural else f"{value}º"
