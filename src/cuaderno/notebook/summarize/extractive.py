"""Choosing the sentences that best stand for a note, with no model."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from cuaderno.notebook.checking.denials import disowned
from cuaderno.notes import Sentence
from cuaderno.notes.structure import title_of
from cuaderno.text.formulas import FORMULA
from cuaderno.text.terms import keys_of
from cuaderno.text.words import FUNCTION_WORDS

_FORMULA = re.compile(FORMULA)
# It cannot be read without the sentence before it.
_LEANS_BACK = re.compile(
    r"(?:est[eao]s?|es[eao]s?|ell[oa]s?|él|dich[oa]s?|por (?:ejemplo|eso|ello|lo tanto|tanto|otro)|sin embargo|además|"
    r"también|así|entonces|luego|pero|y|o|es decir|de nuevo|en (?:este|ese|cambio|otras)|ambos|aquí|sí|no,|"
    r"th(?:is|ese|ose|at|ey|en|us|erefore)|it|its|he|she|such|however|but|and|or|so|also|here|for (?:example|"
    r"instance|one)|"
    r"eres|ventajas|desventajas|se l[oa]s?|since|additionally|our|"
    r"in (?:other|this|that|particular)|similarly|as a result|at the same time|otherwise|to do this|now)\b",
    re.IGNORECASE,
)
# It speaks of the document or to its reader, rather than of the subject.
_ABOUT_THE_PAGE = re.compile(
    r"\b(?:a continuación|siguientes?|figura|véase|ver también|más abajo|anterior|est[ae] (?:unidad|capítulo|curso|"
    r"sección)|"
    r"vamos a ver|veremos|vas a|bienvenid\w+|tú|tu|te|yo|tienes|puedes|próximamente|ejercicio|"
    r"the following|below|above|figure|see|click|video|th(?:is|e) (?:course|chapter|section|post|class)|we will|"
    r"we'll|let's)\b|https?:|→",
    re.IGNORECASE,
)
_SIDE_SECTION = re.compile(
    r"\b(?:contenidos?|índice|referencias|bibliografía|enlaces de|ejercicios?|soluciones|respuestas|preguntas|"
    r"actividad\w*|"
    r"ejemplos?|autoevaluación|evaluación|laboratorio|contents|references|bibliography|links|exercises?|questions|"
    r"examples?|see also)\b",
    re.IGNORECASE,
)
_NO_SUBJECT = re.compile(r"(?:Es|Son|Está|Están|Tienen?|Permiten?|Sirven?|Necesitan?|Usan?|Funcionan?) ")
_UNFINISHED = re.compile(r"(?:Dad[oa]s?|Sean?|Si|Given|For|If|Let) [^,]*$|\d+\)|.{1,20}: —|\S+ (?:\S+ ){0,3}que [^,]*$")
_DEFINES = re.compile(
    r"^(?:\S+ ){0,7}(?:[Ee]s (?:un|una|el|la)|[Ss]on (?:l[oa]s|un[oa]s)|se (?:define|denomina|llama)|consiste en|"
    r"is (?:an?|the)|refers to) "
)
_SAME_IDEA = 0.6  # cosine


def default_length(sentences: int) -> int:
    """Three sentences for a short note, one more for each doubling, up to eight."""
    return min(8, int(math.log2(sentences)) - 1) if sentences >= 16 else min(3, (sentences + 1) // 2)


def central(sentences: Sequence[Sentence], count: int, language: str | None) -> list[int]:
    """The places of up to `count` sentences, in order: central, able to stand alone, unalike, and far apart."""
    keys = [keys_of(sentence.text, language) for sentence in sentences]
    spread = Counter(key for own in keys for key in set(own))
    rarity = {key: math.log(1 + len(sentences) / places) for key, places in spread.items()}
    # A word matters if the note keeps coming back to it, and most if it is in the title.
    weight = {key: math.log(places) * rarity[key] + 0.2 for key, places in spread.items()}
    first = sentences[0]
    for key in (
        set(keys_of(" ".join([title_of(first.path) if first.path else "", *first.headings[:1]]), language))
        & weight.keys()
    ):
        weight[key] = 2 * weight[key] + 2
    fitness = list(_fitness(sentences))
    good_enough = 0.1 if max(fitness) >= 0.1 else max(fitness) / 4
    scores = {
        place: fitness[place]
        * math.fsum(weight[key] for key in set(own))
        / (len(own) + 6) ** 0.8
        * (1 + 0.8 / (1 + place / 4))
        for place, own in enumerate(keys)
        if fitness[place] >= good_enough
    }
    scores = {place: scores[place] for place in heapq.nlargest(20 * count + 500, scores, key=scores.__getitem__)}
    vectors = {place: _unit({key: rarity[key] for key in keys[place]}) for place in scores}
    chosen: list[int] = []
    while scores and len(chosen) < count:
        chosen.append(best := max(scores, key=scores.__getitem__))
        for place in list(scores):
            likeness = sum(value * vectors[best].get(key, 0) for key, value in vectors[place].items())
            nearness = max(0.0, 1 - abs(place - best) * count / len(sentences))
            same_section = (
                bool(sentences[best].headings) and sentences[place].headings[:2] == sentences[best].headings[:2]
            )
            scores[place] *= (1 - likeness) * (1 - 0.3 * nearness) * (0.6 if same_section else 1)
            if likeness >= _SAME_IDEA or place == best:
                del scores[place]
    return sorted(chosen)


def stands_alone(sentence: Sentence) -> bool:
    return next(_fitness([sentence])) >= 0.5


def _unit(vector: dict[str, float]) -> dict[str, float]:
    length = math.hypot(*vector.values())
    return {key: value / length for key, value in vector.items()}


def _fitness(sentences: Sequence[Sentence]) -> Iterator[float]:
    """How well each sentence reads by itself: about 1 if well, under 0.1 if only for want of any other."""
    section, aside = None, False
    for place, sentence in enumerate(sentences):
        text, opens_section = sentence.text, sentence.headings != section
        if opens_section:
            section, aside = sentence.headings, any(map(_SIDE_SECTION.search, sentence.headings[-2:]))
        prose = _FORMULA.sub("X", text) if "$" in text else text
        words = prose.split()
        faults = (
            (sentence.kind in ("fragment", "formula"), 0.01),
            (sentence.kind == "row", 0.05),
            (words[-1] in FUNCTION_WORDS or prose.endswith((",", "…", "...")), 0.05),
            (len(words) < 5 or not any(word in FUNCTION_WORDS for word in words[1:]), 0.08),
            (prose.rstrip('"”)').endswith("?"), 0.05),
            (disowned(sentences, place), 0.01),
            (len(prose) < 0.5 * len(text), 0.4),
            (prose[0].islower() or prose[0] in '-—–"“(»' or "!" in prose, 0.3),
            (len(words) < 8 or len(words) > 50, 0.5),
            (len(words) > 90, 0.3),
            (sentence.kind == "item", 0.6),
            (aside, 0.35),
            (place > 0 and _NO_SUBJECT.match(prose), 0.4),
            (len(words) < 12 and _UNFINISHED.match(prose), 0.15),
            (_LEANS_BACK.match(prose), 0.35),
            (_ABOUT_THE_PAGE.search(prose), 0.3),
            (opens_section, 1.3),
            (not sentence.opens_paragraph, 0.85),
            (_DEFINES.match(prose), 1.35),
        )
        yield math.prod(factor for applies, factor in faults if applies)
