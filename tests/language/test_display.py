import math

import pytest

from cuaderno.language import default_language
from cuaderno.language.display import command_line, safe, strict_json, visible
from cuaderno.language.tables import Table


def test_what_a_terminal_would_obey_is_spelled_out():
    assert safe("a\x1b[2J\r\x9b\u202e\ud800\tñ\n") == "a\\x1b[2J\\r\\x9b\\u202e\\ud800\tñ\n"


@pytest.mark.parametrize(("token", "label"), [("", "∅"), ("  a b ", "␣␣a b␣"), ("\n\t", "↵⇥"), ("abcdefgh", "abcdef…")])
def test_a_token_can_be_seen(token, label):
    assert visible(token, longest=7) == label


def test_json_has_null_for_what_it_cannot_hold():
    assert strict_json({"a": (math.inf, [math.nan, 1.5]), "b": "ñ"}) == '{"a": [null, [null, 1.5]], "b": "\\u00f1"}'


def test_a_table_shows_markup_as_text():
    table = Table(["[red]a", "n"], [["<b>", "1"]], totals=[["all", "10"]], notes=["[bold]c"])
    lines = str(table).splitlines()
    assert lines[:1] + lines[2:] == ["[red]a    n", "<b>       1", "", "all      10", "", "[bold]c"]
    assert "<td>&lt;b&gt;</td>" in table.html()


def test_the_first_locale_variable_that_is_set_gives_the_language(monkeypatch):
    monkeypatch.setenv("LC_ALL", "es_MX.UTF-8")
    assert default_language() == "en"
    monkeypatch.setenv("CUADERNO_LANG", "")
    assert default_language() == "es"


@pytest.mark.parametrize(("name", "language"), [("Spanish_Spain.1252", "es"), ("Estonian_Estonia.1257", "en")])
def test_windows_names_for_locales_are_understood(monkeypatch, name, language):
    monkeypatch.setenv("CUADERNO_LANG", name)
    assert default_language() == language


@pytest.mark.windows
def test_a_command_is_quoted_against_windows_shell():
    words = ["--regex=a|b", "", "dos palabras", r"C:\año\1.md", "R&D\\"]
    assert command_line(words) == r'cuaderno "--regex=a|b" "" "dos palabras" C:\año\1.md "R&D\\"'
