"""Units of measurement, by symbol or by name, in Spanish and English."""

import re

_PREFIXES = {
    "": "",
    "kilo": "k",
    "kiló": "k",
    "mega": "M",
    "giga": "G",
    "tera": "T",
    "centi": "c",
    "centí": "c",
    "mili": "m",
    "milí": "m",
    "milli": "m",
    "micro": "µ",
    "micró": "µ",
    "nano": "n",
    "nanó": "n",
}
_NAMES = {
    "g": "gramo gram",
    "m": "metro meter metre",
    "s": "segundo second",
    "L": "litro liter litre",
    "W": "vatio watt",
    "V": "voltio volt",
    "J": "joule",
    "N": "newton",
    "B": "byte",
    "b": "bit",
    "Hz": "hercio hertz",
    "Pa": "pascal",
    "mol": "mol mole",
}
_UNPREFIXED = {"h": "hora hour", "min": "minuto minute", "K": "kelvin", "kg": "kilo"}

_SYMBOLS_BY_NAME = {
    prefix + name + plural: short_prefix + symbol
    for symbol, names in _NAMES.items()
    for name in names.split()
    for prefix, short_prefix in _PREFIXES.items()
    for plural in ("", "s")
} | {name + plural: symbol for symbol, names in _UNPREFIXED.items() for name in names.split() for plural in ("", "s")}

# It has no capturing group, so it can be part of a larger pattern.
UNIT_SYMBOL = rf"(?:[kKMGTcmµμn]?(?:{'|'.join(_NAMES)}|l|bps)|h|min|K|[°º] ?[CF])\b"
_UNIT_SYMBOL = re.compile(UNIT_SYMBOL)
_SPELLINGS = str.maketrans({"μ": "µ", "º": "°", " ": None})


def key_of_unit(word: str) -> str | None:
    """ "ms" for both "ms" and "milisegundos". None if the word is no unit."""
    if not _UNIT_SYMBOL.fullmatch(word):
        return _SYMBOLS_BY_NAME.get(word.lower())
    symbol = word.translate(_SPELLINGS)
    if symbol.startswith("K") and len(symbol) > 1:
        symbol = "k" + symbol[1:]
    return symbol if symbol.endswith("mol") else symbol.replace("l", "L")
