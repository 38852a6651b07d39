import pytest

from cuaderno import CuadernoError, Notice, Sampler, titles
from tests.helpers import NOTE
from tests.notebook.scripted import Scripted


def test_titles_that_only_look_different_count_once():
    writer = Scripted('1. "El centro de los datos"', "El centro del dato.", None, "**Título: Gauss y Fisher**")
    result = titles(NOTE, writer, n=3)
    assert ([t.text for t in result], result.variety) == (["El centro de los datos", "Gauss y Fisher"], 1)
    assert writer.requests[0].sampler == Sampler.preset("creative")


def test_without_a_model_titles_are_key_phrases(cuaderno, note):
    result = titles(NOTE, n=5, seed=1)
    assert (result.kind, len(result), result) == ("key_phrases", 5, titles(NOTE, n=5, seed=1))
    assert all(title.text.lower() in NOTE.lower() for title in result)
    output = cuaderno("titles", "--about", "un faro en la niebla").stdout
    assert "Frases clave" in output
    assert "Solo 2 de los 10" in output


def test_an_outage_keeps_the_titles_of_earlier_rounds():
    first_round = ["El centro de los datos"] * 5
    with pytest.warns(Notice, match="1 of 2 titles.*the server is down"):
        result = titles(NOTE, Scripted(*first_round, CuadernoError("the server is down")), n=2)
    assert [title.text for title in result] == ["El centro de los datos"]
    assert result.to_dict()["failure"] == "the server is down"


def test_an_outage_before_any_title_is_an_error():
    with pytest.raises(CuadernoError, match="the server is down"):
        titles(NOTE, Scripted(CuadernoError("the server is down")))
