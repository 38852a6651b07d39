import pytest

from cuaderno.text.numbers import key_of_digits, key_of_word
from cuaderno.text.terms import keys_of


@pytest.mark.parametrize(
    ("number", "key"),
    [("1,600", "1600"), ("1.600.000", "1600000"), ("0,5", "0.5"), ("0.125", "0.125"), ("−3", "-3"), ("21st", "21")],
)
def test_digits(number, key):
    assert key_of_digits(number) == key


def test_a_root_and_a_repeating_decimal_are_other_numbers():
    assert keys_of("2, √2, 0,3 y 0,3\u0305", "es") == ["2", "√2", "0.3", "0.3\u0305"]


@pytest.mark.parametrize(
    ("language", "keys"),
    [
        ("es", {"cero": "0", "veintiún": "21", "veinticinco": "25", "quinientas": "500", "millones": "1000000"}),
        ("es", {"segundo": "2º", "segunda": "2º", "tercer": "3º", "tercera": "3º", "undécimo": "11º"}),
        ("en", {"twelve": "12", "billion": "1000000000", "trillion": "1000000000000", "fourteenth": "14º"}),
    ],
)
def test_words(language, keys):
    assert {word: key_of_word(word, language) for word in keys} == keys


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("es", "un una uno unos primer primero miles cientos ciento terceros segundos gato"),
        ("en", "one ones first o os thousands thirds seconds - dos"),
        (None, "dos two"),
    ],
)
def test_what_is_not_a_number(language, words):
    assert [word for word in words.split() if key_of_word(word, language)] == []
