"""Where the shell hands over `*.md` and `~` as they were typed."""

import json
from pathlib import Path

import pytest

from cuaderno.cli.flags import wildcards


@pytest.fixture(autouse=True)
def notes(tmp_path, monkeypatch):
    monkeypatch.setattr(wildcards, "SHELL_EXPANDS", False)
    monkeypatch.chdir(tmp_path)
    Path("[1] gatos.md").write_text("Los gatos duermen de noche.")
    Path("perros.md").write_text("Los perros ladran mucho.")
    Path(".oculta.md").write_text("Esto no se lee.")


def test_a_pattern_stands_for_all_that_it_matches(cuaderno):
    assert len(json.loads(cuaderno("summarize", "*.md", "--json").stdout)["summaries"]) == 2
    texts = cuaderno("generate", "--notes", "*.md", "-n", 20, "--seed", 1).stdout
    assert "gatos" in texts and "perros" in texts


def test_a_bracket_is_part_of_the_name(cuaderno):
    assert "Los gatos duermen" in cuaderno("summarize", "[1]*").stdout


def test_where_one_path_is_wanted_a_pattern_must_have_one_match(cuaderno):
    assert "Los perros ladran" in cuaderno("search", "perros", "--notes", "per*", "--method", "words").stdout
    refused = cuaderno("search", "perros", "--notes", "*.md")
    assert (refused.exit_code, "matches 2" in refused.stderr) == (2, True)


def test_a_pattern_with_no_match_is_named(cuaderno):
    result = cuaderno("summarize", "*.pdf")
    assert (result.exit_code, "*.pdf: there is no such file" in result.stderr) == (2, True)


def test_a_tilde_is_the_home_folder(cuaderno, monkeypatch, tmp_path):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    assert cuaderno("summarize", "~/p*.md", "-o", "~/resumen.md").exit_code == 0
    assert "Los perros ladran" in (tmp_path / "resumen.md").read_text(encoding="utf-8")


def test_a_prompt_is_not_a_pattern(cuaderno):
    assert cuaderno("search", "perros.m?", "--notes", ".", "--json").stdout.count('"perros.m?"') == 1
