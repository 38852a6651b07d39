"""The words that an open model may put in a title. Left free, a small model at a high temperature makes words up."""

import re

from cuaderno.generation import Constraint
from cuaderno.notebook.titles.wording import capitalised
from cuaderno.text.formulas import FORMULA
from cuaderno.text.words import FUNCTION_WORDS, STOP_WORDS

# Besides the text's own words and the function words, any title may have these.
_TITLE_WORDS = {
    "es": """
        acción alma análisis aplicación aplicaciones aprendiendo arte aventura avances ayuda base bases básica básicas
        básico básicos belleza breve búsqueda camino características caso casos clave claves comparación completa
        completo comprender comprendiendo comprensión concepto conceptos corazón crucial definición desafíos desarrollo
        descripción descubre descubriendo descubrimiento detrás diferencias dinámica diseño eco efecto efectos eficaz
        eficiencia eficiente ejemplo ejemplos elementos enfoque enigma entender entendiendo esencia esencial esenciales
        esperanza estrategias estructura estudio evolución explicación explicada explicado exploración explorando
        fenómeno forma formas funciona funcionamiento función fundamental fundamentales fundamentos futuro general gran
        guía herramienta historia idea ideas impacto importancia introducción leyenda luz magia mirada misterio
        misterios modelo moderna moderno mundo método métodos natural naturaleza noche nueva nuevo origen papel partes
        paso pasos perspectiva poder principales principio principios proceso procesos propiedades práctica puente
        reglas relación repaso resumen secreto secretos sencilla sencillo significado silencio sistema sistemas solución
        sombra sombras sueño teoría tiempo tipos través técnica técnicas uso usos ventajas viaje vida visión vital
        """,
    "en": """
        action adventure analysis applications approach art basic basics beauty beginner's behind beyond brief building
        challenges comparison complete comprehensive concept concepts core deep definition design discovering dive dream
        echo effect efficient elements essence essential essentials evolution example examples explained exploration
        exploring foundations fundamental fundamentals future guide heart history hope idea ideas impact importance
        inside insights introduction journey key legend life light look made magic mastering meaning method methods
        model modern mystery nature new night overview path perspective power practical practice primer principles
        process properties review role rules science secret secrets shadow shadows silence simple step steps story
        strategies structure study summary system systems techniques theory time types understanding use uses using
        without works world
        """,
}
_FORMULA = re.compile(FORMULA)
_WORD = re.compile(r"\w+(?:[-'’./]\w+)*")


def known_words(text: str, language: str | None) -> set[str]:
    common = [*STOP_WORDS.get(language or "", ()), *_TITLE_WORDS.get(language or "", "").split()]
    return {*_WORD.findall(_FORMULA.sub(" ", text)), *common}


def made_of_words_in(text: str, language: str | None) -> Constraint:
    """A title of known words, each with or without a capital, that does not end in one such as "de"."""
    words = known_words(text, language)
    content = {word for word in words if word.lower() not in FUNCTION_WORDS and len(word) > 1}
    any_word = _any_of(words)
    last_word = _any_of(content or words)
    return Constraint.regex(rf' ?(?:"|\*\*)?(?:{any_word}[,:]? )*{last_word}\.?(?:"|\*\*)?\n?')


def _any_of(words: set[str]) -> str:
    forms = {form for word in words for form in (word, capitalised(word), word.lower() if word.istitle() else word)}
    return f"(?:{'|'.join(re.escape(form) for form in sorted(forms))})"
