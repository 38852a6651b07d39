"""Numbers, in digits or in words, as keys that the spellings of one value share.

A spelling that has two readings, such as "3.142" in Spanish, gets a key that only the same spelling has.
"""

import re
from collections import Counter
from decimal import Decimal
from functools import lru_cache

from text_to_num import alpha2digit  # type: ignore[import-untyped]

_MINUS_SIGN = r"(?<![\w)\]%.,–-])(?:[-−]|(?<!\d )–)"  # not the dash of "3-5", "3 –5" or "COVID-19"
_RUN_OF_DIGITS = r"\d[\d\N{COMBINING OVERLINE}]*+"  # an overline marks a repeating decimal
_SPACE = r"[ \N{NO-BREAK SPACE}\N{THIN SPACE}\N{NARROW NO-BREAK SPACE}]"
_SPACED_THOUSANDS = rf"[1-9]\d{{0,2}}(?:{_SPACE}\d{{3}}(?!\d))++"
_DIGITS = rf"(?:{_SPACED_THOUSANDS}|{_RUN_OF_DIGITS})(?:[.,:/]{_RUN_OF_DIGITS})*+"  # 12, 1 600, 0,5, 9:30 and 1/2
_ORDINAL_ENDING = r"(?:st|nd|rd|th|\.?[ºª](?! ?[CF]\b))"
_EXPONENT = r"(?:[⁺⁻]?[⁰¹²³⁴-⁹]++|(?:\^|\*\*)(?:[-−–+]?\d++|[({][-−–+]?\d++[)}]))"
_TIMES_A_POWER_OF_TEN = rf"(?: ?[×x·⋅*] ?10{_EXPONENT}|[eE][-−+]?\d{{1,3}}\b)"
# It has no capturing group, so it can be part of a larger pattern.
NUMBER = rf"(?:{_MINUS_SIGN})?√?{_DIGITS}(?:{_TIMES_A_POWER_OF_TEN}|{_EXPONENT}|{_ORDINAL_ENDING})?"

SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-")
_PARTS = re.compile(
    rf"(?P<sign>-?)(?P<digits>√?{_DIGITS})(?:(?P<times>{_TIMES_A_POWER_OF_TEN})|(?P<power>{_EXPONENT}))?"
)
_LAST_EXPONENT = re.compile(r"(?:.*10(?=[\^*⁰¹²³⁴-⁹⁺⁻]))?\D*?(?P<exponent>[⁺⁻+-]?[\d⁰¹²³⁴-⁹]+)\D?")
_GROUPED = re.compile(
    r"[1-9]\d{0,2}(?P<mark>[.,])\d{3}(?P<more>(?:(?P=mark)\d{3})*)(?P<decimals>(?!(?P=mark))[.,]\d+)?"
)
_PLAIN_VALUE = re.compile(r"-?\d{1,14}(?:\.\d{1,14})?", re.ASCII)  # Decimal holds 28 digits
_LARGEST_EXPONENT = 400
_AMBIGUOUS = "?"
# A decimal that cannot be a group of thousands, a version, an address or a list.
_SURE_DECIMAL = re.compile(r"(?<![\w.,])(?:0(?P<after_zero>[.,])\d++|\d++(?P<mark>[.,])\d{1,2}+)(?![.,]?\d)")
DECIMAL_MARKS = {"es": ",", "en": "."}

_WRITTEN_BY_TEXT2NUM = re.compile(r"(?P<value>\d+)(?P<ordinal_ending>\.?[^\W\d]*)")  # 15, 5ª, 3rd
# text2num gives these a value, but they are vague amounts, the letter O, and the end of "por ciento".
_NOT_NUMBERS = frozenset("cientos miles tens hundreds thousands millions billions o os ciento".split())
# text2num misses these, or takes an ordinal for a cardinal.
_CORRECTIONS = {"segundo": "2º", "tercer": "3º", "veintiún": "21", "trillion": "1000000000000"}
_CORRECTIONS |= {"billón": "1000000000000", "billones": "1000000000000"}
# These have a value only as part of a longer number: "treinta y uno", "ciento diez", "5bn".
_ONLY_IN_A_COMPOUND = {"un": 1, "uno": 1, "una": 1, "one": 1, "ciento": 100, "bn": 10**9}
_NEXT_WORD = re.compile(r"(?P<joint> y | and |[ -]?)(?P<word>[^\W\d_]+)")
_MOST_WORDS = 16


def decimal_mark_of(text: str, language: str | None) -> str | None:
    """The language's, unless the text shows the other one more often. Then neither can be relied on."""
    usual = DECIMAL_MARKS.get(language or "")
    marks = Counter(found["after_zero"] or found["mark"] for found in _SURE_DECIMAL.finditer(text))
    return usual if usual and 2 * marks[usual] >= marks.total() else None


def key_of_digits(number: str, decimal_mark: str | None) -> str:
    """With a decimal comma, 1.600, 1 600 and 1,6·10³ are all 1600, and 0,50 is 0.5."""
    number = re.sub(f"{_ORDINAL_ENDING}$", "", number).replace("−", "-").replace("–", "-")
    parts = _PARTS.fullmatch(number)
    if parts is None:
        return number
    key = parts["sign"] + _with_decimal_point(parts["digits"], decimal_mark, is_mantissa=bool(parts["times"]))
    written_exponent = _LAST_EXPONENT.fullmatch(parts["times"] or parts["power"] or "")
    if written_exponent is None:
        return _key_of_value(Decimal(key)) if _PLAIN_VALUE.fullmatch(key) and not _is_a_code(key) else key
    exponent = written_exponent["exponent"].translate(SUPERSCRIPTS).removeprefix("+")
    is_computable = _PLAIN_VALUE.fullmatch(key) and len(exponent) <= 4 and abs(int(exponent)) <= _LARGEST_EXPONENT
    if is_computable and parts["times"]:
        return _key_of_value(Decimal(key).scaleb(int(exponent)))
    if is_computable and key == "10":
        return _key_of_value(Decimal(1).scaleb(int(exponent)))
    return f"{key}{'e' if parts['times'] else '^'}{exponent}"


@lru_cache(maxsize=50_000)
def key_of_word(word: str, language: str | None) -> str | None:
    """Of a lower-case word: "quince" is 15 and "quinta" is 5º. None if it is not a number."""
    if language not in DECIMAL_MARKS or word in _NOT_NUMBERS:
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


def with_following_words(key: str, text: str, end: int, language: str | None) -> tuple[str, int]:
    """The key and the end of the whole number whose first part ends at `end`: "treinta y cinco", "1,5 millones"."""
    if not _PLAIN_VALUE.fullmatch(key):
        return key, end
    is_in_words = text[end - 1].isalpha()
    groups = [Decimal(key)]  # they add up to the value, and each is far smaller than the one before
    for _ in range(_MOST_WORDS):
        following = _NEXT_WORD.match(text, end)
        if following is None or (value := _value_in_a_compound(following["word"].lower(), language)) is None:
            break
        joint = following["joint"].strip(" -")
        if _is_a_multiplier(value, language) and not joint:
            groups = _multiplied(groups, value)
        elif is_in_words and _can_follow(groups[-1], joint, value):
            groups.append(Decimal(value))
        else:
            break
        key, end = _key_of_value(sum(groups, Decimal())), following.end()
    return key, end


def _with_decimal_point(digits: str, decimal_mark: str | None, is_mantissa: bool) -> str:
    """Without the marks between thousands."""
    unspaced = re.sub(_SPACE, "", digits)
    grouped = _GROUPED.fullmatch(digits)
    if grouped is None or is_mantissa:
        return unspaced.replace(",", ".")
    mark = grouped["mark"]
    if grouped["more"] or grouped["decimals"]:
        return digits.replace(mark, "").replace(",", ".")
    if mark == decimal_mark:
        return digits.replace(",", ".")
    # Many write a decimal point in Spanish too. But few end a decimal with a zero.
    if decimal_mark == "." or (decimal_mark == "," and digits.endswith("0")):
        return digits.replace(mark, "")
    return digits + _AMBIGUOUS


def _is_a_code(key: str) -> bool:
    """Its leading zeros count, as in the bits "0101"."""
    return key.startswith("0") and key.isdigit()


def _key_of_value(value: Decimal) -> str:
    written = format(value, "f")
    return written.rstrip("0").rstrip(".") if "." in written else written


def _value_in_a_compound(word: str, language: str | None) -> int | None:
    key = key_of_word(word, language)
    return int(key) if key and key.isdigit() else _ONLY_IN_A_COMPOUND.get(word)


def _is_a_multiplier(value: int, language: str | None) -> bool:
    return value >= 1000 or (value == 100 and language == "en")


def _multiplied(groups: list[Decimal], multiplier: int) -> list[Decimal]:
    """In "dos millones trescientos mil", "mil" multiplies only what is smaller than it."""
    larger = [group for group in groups[:-1] if group >= multiplier]
    return [*larger, sum(groups[len(larger) :], Decimal()) * multiplier]


def _can_follow(previous: Decimal, joint: str, value: int) -> bool:
    """Whether the value fills the zeros at the end of the previous one, as 5 does those of 30."""
    is_tens = 20 <= previous < 100
    if value == 0 or previous < 20 or previous % 10 ** len(str(value)):
        return False
    return joint == "" or is_tens == (joint == "y")
