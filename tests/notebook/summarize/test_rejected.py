"""Nothing that a note rejects is quoted, however long a summary is asked for."""

import pytest

from cuaderno import summarize

ES = "# El cerebro\n\nEl cerebro es el órgano central del sistema nervioso.\n\n"
EN = "# The brain\n\nThe brain is the central organ of the nervous system.\n\n"
MYTH = "Solo usamos el diez por ciento del cerebro"
FACT = "Todas las regiones del cerebro muestran alguna actividad"
EN_MYTH = "We only use ten percent of the brain"
EN_FACT = "Every region of the brain shows some activity"

WITH_THE_FACT = [
    f"{ES}Mito: {MYTH}.\n\nRealidad: {FACT}.",
    f"{ES}Mito 1: {MYTH}. El resto está dormido y es el diez por ciento. Realidad: {FACT}.",
    f"{ES}- **Mito:** {MYTH}.\n- **Realidad:** {FACT}.",
    f"{ES}**Mito**\n\n{MYTH}.\n\n**Realidad**\n\n{FACT}.",
    f"{ES}## Mito\n\n{MYTH}.\n\n## Realidad\n\n{FACT}.",
    f"{ES}> [!warning] Error común\n> {MYTH}.\n\n{FACT}.",
    f"{ES}> [!failure] Mito\n> {MYTH}. El diez por ciento basta para vivir.\n\n{FACT}.",
    f"{ES}Se creía que {MYTH.lower()}. {FACT}.",
    f"{ES}Durante años se pensó que {MYTH.lower()}. Hoy sabemos que {FACT.lower()}.",
    f"{ES}Mucha gente cree que {MYTH.lower()}. Sin embargo, {FACT.lower()}.",
    f"{ES}Es un error pensar que {MYTH.lower()}. {FACT}.",
    f"{ES}{MYTH}. Esto es falso. {FACT}.",
    f"{ES}{MYTH}. En realidad, {FACT.lower()}.",
    f"{ES}{MYTH}.\n\nEsta afirmación es falsa.\n\n{FACT}.",
    f"{ES}{FACT}.\n\nEs falso que:\n\n- {MYTH}.\n- El diez por ciento basta.",
    f"{ES}- ❌ {MYTH}.\n- ✅ {FACT}.",
    f"{ES}{FACT}.\n\n~~{MYTH}.~~",
    f"{ES}{FACT}.\n\n| Mito | Realidad |\n|---|---|\n| {MYTH} | Se usa entero |",
    f"{ES}{FACT}.\n\n| Afirmación | ¿Cierto? |\n|---|---|\n| {MYTH} | No |",
    f"{ES}{FACT}.\n\n| Afirmación | V/F |\n|---|---|\n| {MYTH} | F |",
    f"{ES}{FACT}.\n\n## Verdadero o falso\n\n1. {MYTH}.\n2. Las neuronas se comunican.",
    f"{ES}{FACT}.\n\nIndica si son verdaderas o falsas:\n\n1. {MYTH}.\n2. Las neuronas se comunican.",
    f"{ES}{FACT}.\n\n1. {MYTH}. (F)\n2. Las neuronas se comunican. (V)",
    f"{ES}{FACT}.\n\n- {MYTH} → Falso\n- Las neuronas se comunican → Verdadero",
    f"{ES}{FACT}.\n\n¿Cuál de las siguientes es correcta?\n\n- {MYTH}.\n- Las neuronas se comunican.",
    f"{ES}{FACT}.\n\n¿Qué parte usamos?\n\na) {MYTH}.\nb) Usamos la mitad.\nc) Lo usamos entero.",
    f"{ES}{FACT}.\n\n1. ¿Qué parte usamos?\n   - a) {MYTH}.\n   - b) Lo usamos entero.",
    f"{ES}{FACT}.\n\n¿Qué parte usamos?\n\n- [ ] {MYTH}.\n- [x] Lo usamos entero.",
    f"{ES}{FACT}.\n\n¿{MYTH}? No.",
    f"{EN}Myth: {EN_MYTH}.\n\nFact: {EN_FACT}.",
    f"{EN}It was once believed that {EN_MYTH.lower()}. {EN_FACT}.",
    f"{EN}Many people think that {EN_MYTH.lower()}. However, {EN_FACT.lower()}.",
    f"{EN}{EN_FACT}.\n\n## Common misconceptions\n\n- {EN_MYTH}.\n- Ten percent is enough.",
    f"{EN}{EN_FACT}.\n\nWhich of the following is true?\n\n1. {EN_MYTH}.\n2. Neurons talk.",
    f"{EN}{EN_FACT}.\n\n| Myth | Fact |\n|---|---|\n| {EN_MYTH} | We use it all |",
]


@pytest.mark.parametrize("text", WITH_THE_FACT)
def test_the_myth_is_left_out_and_the_fact_stays(text):
    everything = summarize(text, sentences=50).text.lower()
    assert FACT.lower() in everything or EN_FACT.lower() in everything
    for summary in (everything, summarize(text).text.lower()):
        assert "diez por ciento" not in summary
        assert "ten percent" not in summary


def test_a_wrong_formula_or_wrong_code_is_left_out():
    text = ES + "Error común:\n\n$$(a+b)^2 = a^2 + b^2$$\n\n## Sintaxis\n\nIncorrecto:\n\n```sql\nWHERE x = NULL\n```"
    assert summarize(text).text == "El cerebro es el órgano central del sistema nervioso."


@pytest.mark.parametrize(
    "statement",
    [
        "Los mitos griegos explican el origen del mundo y de los dioses.",
        "Una conjunción es falsa cuando alguna de sus partes es falsa.",
    ],
)
def test_a_note_about_myths_or_falsehood_is_quoted(statement):
    assert summarize(statement).text == statement


@pytest.mark.parametrize(
    "unstated",
    ["- [ ] El examen es el lunes que viene.\n- [x] Comprar la leche.", f"# Mitos\n\n{MYTH}."],
)
def test_tasks_and_myths_are_not_quoted_for_want_of_anything_else(unstated):
    assert summarize("- Neuronas\n\n# Más\n\n" + unstated, sentences=5).text == "- Neuronas"
    assert summarize(unstated).sentences == []
