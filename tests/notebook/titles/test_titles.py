import re
from pathlib import Path

import pytest

from cuaderno import CuadernoError, Notice, Sampler, titles
from cuaderno.notes import note_from_text
from cuaderno.text.spelling import dictionary_of
from tests.helpers import NOTE, SMOL
from tests.notebook.scripted import Scripted


def test_titles_that_only_look_different_count_once():
    writer = Scripted('1. "El centro de los datos"', "El centro del dato.", None, "**Título: Gauss y Fisher**")
    result = titles(NOTE, writer, n=3)
    assert ([t.text for t in result], result.variety) == (["El centro de los datos", "Gauss y Fisher"], 1)
    assert writer.requests[0].sampler == Sampler.preset("creative")


def own_titles(text, name=None):
    return {title.text for title in titles(note_from_text(text, name and Path(name)), n=20, seed=1)}


def test_without_a_model_titles_are_whole_phrases_of_the_note():
    text = (
        "# Definición\n\nEs una red privada de ordenadores, que cubre un edificio.\n\n"
        "## En una oficina\n\nLa red une todos los puestos de trabajo.\n\n"
        "## 2.1 Ventajas\n\nLa velocidad es alta.\n\nPor eso se usan tres tipos de cable:\n\n"
        "- Par\n- Coaxial\n- Fibra\n\n"
        "## Ejercicios\n\nDibuja la de tu casa."
    )
    assert own_titles(text, "Red local.md") == {
        "Red local",
        "Red local: una red privada de ordenadores",
        "Red local en una oficina",
        "Red local: ventajas",
        "Red local: tres tipos de cable",
    }


@pytest.mark.parametrize(
    ("text", "name", "subject"),
    [
        ("# El ciclo del agua\n\nEl sol calienta el mar.", "agua.md", "El ciclo del agua"),
        ("Sirve para medir.", "fisica_02_Ley de Ohm.md", "Ley de Ohm"),
        ("Sirve para medir.", "Tema 3. Circuitos.md", "Circuitos"),
        ("La energía cinética es la que tiene un cuerpo por moverse.", "Sin título.md", "Energía cinética"),
        ("Hoy vimos el teorema de Bayes. Con el teorema de Bayes se razona.", "2024-03-01.md", "Teorema de Bayes"),
        ("Un faro en la niebla, con gaviotas que vuelan y un barco que se acerca", None, "Un faro en la niebla"),
    ],
)
def test_a_note_is_named_by_its_subject(text, name, subject):
    assert subject in own_titles(text, name)


def test_a_definition_is_not_cut_in_the_middle_of_a_list():
    text = "El ciclo es el paso del agua entre el mar, el aire y la tierra que se repite una y otra vez sin fin."
    assert own_titles(text, "Ciclo.md") == {"Ciclo"}


def test_a_seed_repeats_the_titles_and_a_short_note_gives_few(cuaderno):
    result = titles(NOTE, n=3, seed=1)
    assert (result.kind, len(result), result) == ("key_phrases", 3, titles(NOTE, n=3, seed=1))
    output = cuaderno("titles", "--about", "un faro en la niebla").stdout
    assert "1. Un faro en la niebla" in output
    assert "solo da 1 de los 10" in output


@pytest.mark.parametrize(
    ("title", "is_kept"),
    [
        ("Explorando los secretos de las redes", True),
        ("Luces y sombras: lecciones escondidas de Fisher", True),
        ("La enmersión de los datos", False),
        ("Ciclajes de la varianza", False),
        ("El método de Gaussel", False),
        ("La media de la media", False),
    ],
)
def test_a_title_with_an_invented_or_stuttered_word_is_dropped(title, is_kept):
    assert [found.text for found in titles(NOTE, Scripted(title), n=1)] == [title] * is_kept


@pytest.mark.full
def test_an_open_model_gives_titles_of_real_words():
    result = titles(about="A lighthouse keeper counts the ships that pass in the fog.", model=SMOL, n=3, seed=1)
    used = {word for title in result for word in re.findall(r"[a-z]{2,}", title.text.lower())}
    assert len(result) == 3
    assert used <= dictionary_of("en")


def test_an_outage_keeps_the_titles_of_earlier_rounds():
    first_round = ["El centro de los datos"] * 5
    with pytest.warns(Notice, match="1 of 2 titles.*the server is down"):
        result = titles(NOTE, Scripted(*first_round, CuadernoError("the server is down")), n=2)
    assert [title.text for title in result] == ["El centro de los datos"]
    assert result.to_dict()["failure"] == "the server is down"


def test_an_outage_before_any_title_is_an_error():
    with pytest.raises(CuadernoError, match="the server is down"):
        titles(NOTE, Scripted(CuadernoError("the server is down")))
