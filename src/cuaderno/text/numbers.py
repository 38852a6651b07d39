"""Numbers, in digits or in words, as keys that are equal when the values are."""

import re

_MINUS_SIGN = r"(?<![\w)\]%.,-])[-−]"  # not the hyphen of "3-5" or "COVID-19"
_DIGITS = r"\d+(?:[.,:/]\d+)*"  # 12, 1.600, 0,5, 9:30 and 1/2
_ORDINAL_ENDING = "(?:st|nd|rd|th)"
NUMBER = rf"(?:{_MINUS_SIGN})?{_DIGITS}{_ORDINAL_ENDING}?[²³]?"

_GROUPED_IN_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")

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
_NUMBER_WORDS = {
    language: dict(zip(words.split(), map(str, _VALUES), strict=True)) | _OTHER_NUMBERS
    for language, words in _COUNTING.items()
}


def key_of_digits(number: str) -> str:
    """1,600 and 1.600 are both 1600, and 0,5 is 0.5."""
    number = re.sub(_ORDINAL_ENDING, "", number).replace("−", "-")
    if _GROUPED_IN_THOUSANDS.fullmatch(number):
        return re.sub("[.,]", "", number)
    return number.replace(",", ".")


def key_of_word(word: str, language: str | None) -> str | None:
    return _NUMBER_WORDS.get(language or "", {}).get(word)
