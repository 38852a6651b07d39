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

# Words that are common in one language and rare in its neighbours. Spanish shares the "romance" ones with French,
# Italian or Portuguese. The "other" ones are of those three and German.
_MARKER_WORDS = {
    "es": "el los las y es por con una del qué cómo cuál son más pero hay muy su sus lo al en",
    "en": "the and is of to are that with what how why which this it for was be not by",
    "romance": "de la que un",
    "other": "le les et est une des du dans der die das und ist il di che è della não uma em os são",
}
_MARKERS = {word: group for group, words in _MARKER_WORDS.items() for word in words.split()}

_WORD = re.compile(r"[^\W\d_]+")
_SHORT_TEXT = 200  # characters
_LANGUAGE_SAMPLE = 20_000  # characters
_PREFIX_AS_STEM = 6  # letters, in a language that has no stemmer here


def language_of(text: str) -> str | None:
    """ "es", "en", or None if the text is in another language or too short to tell."""
    sample = text[:_LANGUAGE_SAMPLE].lower()
    # Parting at spaces is far quicker, and misses only the few words that touch punctuation.
    words = _WORD.findall(sample) if len(sample) < _SHORT_TEXT else sample.split()
    votes = list(filter(None, map(_MARKERS.get, words)))
    english = votes.count("en")
    spanish = votes.count("es") + votes.count("romance") // 2 + sum(map(sample.count, "¿¡ñ"))
    if not spanish and not english:  # a few words: weaker signs will have to do
        spanish = sum(word in _SPANISH_ONLY for word in words)
        if "ó" in sample:
            spanish += 1
    if max(spanish, english) <= 2 * votes.count("other"):
        return None
    return "es" if spanish >= english else "en"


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
    if not language:
        return without_accents(word[:_PREFIX_AS_STEM])
    # A stemmer is cheap to make, and one must not be shared between threads.
    return without_accents(Stemmer(language, maxCacheSize=0).stemWord(word))
