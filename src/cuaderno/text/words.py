"""Spanish and English words: which carry no content, their stems, and which language a text is in."""

import re
import unicodedata
from functools import lru_cache

_SPANISH = """
a al algo algunas algunos ante aquel aquella aquí así aunque cada como con cual cuales cuando cuya cuyo cómo cuál
de del desde donde e el ella ellas ello ellos en entonces entre era eran es esa esas ese eso esos esta estaba
estas este esto estos está están fue fueron ha haber había han hacia hasta hay he la las le les lo los me mediante
mi mis mientras mismo misma muy más ni no nos o otra otras otro otros para pero por porque puede pueden pues que
quien qué se sea sean según ser será si sido siendo sin sino sobre son su sus sí también tan te tiene tienen toda
todas todo todos tu tus tú u un una unas uno unos y ya yo él además luego
"""
_ENGLISH = """
a about all also although am an and any are as at be because been being both but by can could did do does each for
from had has have having he her here him his how however i if in into is it its itself just may me might my no nor
not of on one or other our s she should since so some such t than that the their them then there these they this
those though through thus to too us very was we were what when where whether which while who whom whose why will
with within would you your
"""
STOP_WORDS = {"es": frozenset(_SPANISH.split()), "en": frozenset(_ENGLISH.split())}
FUNCTION_WORDS = STOP_WORDS["es"] | STOP_WORDS["en"]
_SPANISH_ONLY = STOP_WORDS["es"] - STOP_WORDS["en"]
# Common in one language, and rare in the other and in their neighbours.
_TELLTALES = {
    "es": frozenset("el los las y es por con una del qué cómo cuál son más pero hay muy su sus lo al en".split()),
    "en": frozenset("the and is of to are that with what how why which this it for was be not by".split()),
}
_STRANGERS = frozenset("le les et est une des du dans der die das und ist il di che è della não uma em os são".split())
_WORD = re.compile(r"[^\W\d_]+")


def language_of(text: str) -> str | None:
    """ "es", "en", or None if the text is in another language or too short to tell."""
    sample = text[:20_000].lower()
    words = _WORD.findall(sample)
    votes = {language: sum(word in telltales for word in words) for language, telltales in _TELLTALES.items()}
    votes["es"] += sum(map(sample.count, "¿¡ñ")) + sum(word in ("de", "la", "que", "un") for word in words) // 2
    if not any(votes.values()):
        votes["es"] = sum(word in _SPANISH_ONLY for word in words) + ("ó" in sample)
    best = max(votes, key=votes.__getitem__)
    return best if votes[best] > 2 * sum(word in _STRANGERS for word in words) else None


def is_foreign(text: str, language: str | None) -> bool:
    """Whether `text` is known to be in another language than this one, if there is one."""
    return language is not None and language_of(text) not in (None, language)


def without_accents(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))


@lru_cache(maxsize=200_000)
def stem(word: str, language: str | None) -> str:
    """The root of a lower-case word. With no language, its first six letters."""
    from Stemmer import Stemmer

    if not word.isalpha():
        return word
    # A stemmer is cheap to make, and one must not be shared between threads.
    return without_accents(Stemmer(language, 0).stemWord(word) if language else word[:6])
