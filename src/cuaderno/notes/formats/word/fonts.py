"""Symbol fonts, which draw other signs in the places of Latin-1's letters: in Symbol, an "m" is seen as "μ"."""

from cuaderno.notes.passages import PICTURE

_PLACES = range(0x21, 0x100)
_PRIVATE_USE = 0xF000  # Word may store a sign as this plus its place in the font


def _from(first_place: int, signs: str) -> dict[int, str]:
    return dict(enumerate(signs, start=first_place))


def _translation(signs: dict[int, str]) -> dict[int, str]:
    """For `str.translate`. A sign that is not known is a hole."""
    by_place = {place: signs.get(place, PICTURE) for place in _PLACES} | {ord(" "): " ", ord("\xa0"): " "}
    return by_place | {_PRIVATE_USE + place: sign for place, sign in by_place.items()}


_SYMBOL = (
    _from(0x21, "!∀#∃%&∋()*+,−./0123456789:;<=>?")
    | _from(0x40, "≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_")
    | _from(0x61, "αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼")
    | _from(0xA1, "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…")
    | _from(0xC0, "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑")
    | _from(0xF1, "⟩∫")
)
_WINGDINGS_ARROWS = {0xDF: "←", 0xE0: "→", 0xE7: "←", 0xE8: "→", 0xF3: "⇔"}  # what Word's AutoCorrect makes of "-->"
_WINGDINGS_CHECKBOXES = {0x6F: "☐", 0xA8: "☐", 0x78: "☒", 0xFD: "☒", 0xFE: "☑"}
_ALL_HOLES = _translation({})
_FONTS = {
    "symbol": _translation(_SYMBOL),
    "wingdings": _translation(_WINGDINGS_ARROWS | _WINGDINGS_CHECKBOXES),
    "wingdings 2": _translation({0xA3: "☐", 0x52: "☑", 0x53: "☒", 0x54: "☒"}),
    "wingdings 3": _ALL_HOLES,
    "webdings": _ALL_HOLES,
    "zapfdingbats": _ALL_HOLES,
    "zapf dingbats": _ALL_HOLES,
    "monotype sorts": _ALL_HOLES,
    "marlett": _ALL_HOLES,
    "mt extra": _ALL_HOLES,
    "euclid symbol": _ALL_HOLES,
    "bookshelf symbol 7": _ALL_HOLES,
    "ms reference specialty": _ALL_HOLES,
}


def as_seen(text: str, font: str) -> str:
    """What text typed in this font looks like."""
    translation = _FONTS.get(font.lower())
    return text.translate(translation) if translation else text


def inserted_symbol(place: int, font: str) -> str:
    """A sign from Word's Insert > Symbol, which is never a letter of an ordinary font."""
    return _FONTS.get(font.lower(), _ALL_HOLES).get(place, PICTURE)
