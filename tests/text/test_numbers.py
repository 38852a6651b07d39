import pytest

from cuaderno.text.numbers import decimal_mark_of, key_of_word
from cuaderno.text.terms import keys_of


@pytest.mark.parametrize(
    ("language", "key", "spellings"),
    [
        ("es", "1250", ["1.250", "1 250", "1\u202f250", r"$1\,250$", "1,25·10³", "mil doscientos cincuenta"]),
        ("en", "1250", ["1,250", "1 250", "1.25e3", "one thousand two hundred and fifty"]),
        ("es", "1.25", ["1,250", "1,25", "1.25", "$1{,}25$"]),
        ("en", "1.25", ["1.250", "1.25"]),
        ("es", "1000000", ["10⁶", "10^6", "$10^{6}$", "1.000.000", "1,000,000", "un millón", "1 millón"]),
        ("es", "1600000.5", ["1.600.000,5", "1,600,000.50", "1 600 000,5"]),
        ("es", "0.003", ["0,003", "0.003", "3 × 10⁻³", r"$3 \cdot 10^{-3}$", "3e-3"]),
        ("es", "-5", ["-5", "−5", "–5", "$-5$"]),
        ("es", "2^10", ["2¹⁰", "2^10", "$2^{10}$", "2**10"]),
        ("es", "35", ["treinta y cinco", "35"]),
        ("es", "131", ["ciento treinta y uno"]),
        ("es", "2300000", ["dos millones trescientos mil", "2,3 millones"]),
        ("es", "5000000000", ["cinco mil millones"]),
        ("en", "5100000000", ["5.1 billion", "5.1bn"]),
        ("en", "21", ["twenty-one", "twenty one", "21st"]),
    ],
)
def test_the_spellings_of_a_value_share_a_key(language, key, spellings):
    keys = {spelling: keys_of(spelling, language) for spelling in spellings}
    assert keys == {spelling: [key] for spelling in spellings}


@pytest.mark.parametrize(
    ("language", "first", "second"),
    [
        ("en", "3.142", "3142"),
        ("es", "3.142", "3142"),
        ("es", "3.142", "3,142"),
        ("es", "1.250", "1,250"),
        ("en", "1.250", "1,250"),
        (None, "1.250", "1250"),
        ("es", "10⁶", "106"),
        ("es", "10⁻⁶", "10⁶"),
        ("es", "a –5", "a 5"),
        ("es", "2", "√2"),
        ("es", "0,3", "0,3\u0305"),
        ("es", "0101", "101"),
        ("es", "con Python 3.10", "con Python 3.1"),
        ("es", "48 ms", "48 segundos"),
        ("es", "5 mW", "5 MW"),
    ],
)
def test_other_values_have_other_keys(language, first, second):
    assert keys_of(first, language) != keys_of(second, language)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("de 3–5 o de 3-5", ["3", "5", "3", "5"]),
        ("entre dos y tres", ["2", "3"]),
        ("entre treinta y cuarenta", ["30", "40"]),
        ("entre cien y cinco", ["100", "5"]),
        ("20 y cinco", ["20", "5"]),
        ("el diez por ciento", ["10", "%"]),
        ("192.168.1.10 a las 9:30", ["192.168.1.10", "9:30"]),
        ("10^999999 y 1e999", ["10^999999", "1e999"]),
    ],
)
def test_where_a_number_ends(text, keys):
    assert keys_of(text, "es") == keys


@pytest.mark.parametrize(
    "quantity", ["48 ms", "48ms", "$48 ~ ms$", r"$48\,\text{ms}$", "$48$ ms", "cuarenta y ocho milisegundos"]
)
def test_a_quantity_is_its_value_and_its_unit(quantity):
    assert keys_of(quantity, "es") == ["48", "ms"]


@pytest.mark.parametrize(
    ("text", "language", "mark"),
    [("Mide 2,5 m.", "es", ","), ("Mide 2.5 m.", "es", None), ("Nada.", "es", ","), ("It is 2.5 m.", "en", ".")],
)
def test_a_text_may_belie_its_languages_decimal_mark(text, language, mark):
    assert decimal_mark_of(text, language) == mark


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
