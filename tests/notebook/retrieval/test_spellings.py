"""Signs, hyphens, dates, tags and properties in a search by words."""

import pytest

from cuaderno import ask, search
from tests.vault import write_vault


def titles(query, folder):
    return [quote.title for quote in search(query, folder, method="words")]


@pytest.mark.parametrize("language", ["C", "C++", "C#", "F#"])
def test_a_letters_signs_are_part_of_its_name(tmp_path, language):
    languages = ["C", "C++", "C#", "F", "F#"]
    folder = write_vault(
        tmp_path / "v", {f"n{n}.md": f"En {name}, la memoria se libera." for n, name in enumerate(languages)}
    )
    (best, *_) = ask(f"¿Cómo se libera la memoria en {language.lower()}?", note=folder, method="words").quotes
    assert best.text == f"En {language}, la memoria se libera."


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("Wi-Fi", "wifi"),
        ("wifi", "Wi-Fi"),
        ("Wi-Fi", "wi fi"),
        ("Wi\N{NON-BREAKING HYPHEN}Fi", "WiFi"),
        ("e-mails", "email"),
        ("preprocesamiento", "pre-procesamiento"),
        ("COVID-19", "covid19"),
        ("Michaelis y Menten", "Michaelis-Menten"),
        ("2026-05-03", "3 de mayo"),
        ("3 de mayo de 2026", "2026-05-03"),
        ("#include <stdio.h> primero", "include"),
    ],
)
def test_either_spelling_finds_the_other(tmp_path, written, asked):
    folder = write_vault(tmp_path / "v", {"a.md": f"Vimos {written} en clase.", "b.md": "El agua hierve."})
    assert titles(asked, folder) == ["a"]


def test_both_spellings_are_found_at_once(tmp_path):
    folder = write_vault(tmp_path / "v", {"a.md": "La Wi-Fi falla.", "b.md": "El wifi va bien."})
    assert sorted(titles("wifi", folder)) == sorted(titles("Wi-Fi", folder)) == ["a", "b"]


@pytest.mark.parametrize("date", ["el 3 de mayo de 2026", "May 3, 2026", "2026-05-03", "2026/05/03"])
def test_a_daily_note_is_found_by_its_date(tmp_path, date):
    days = ["2026-03-05", "2026-05-03", "2026-05-05"]
    folder = write_vault(tmp_path / "v", {f"{day}.md": "En clase vimos grafos." for day in days})
    assert titles(f"¿Qué vimos en clase {date}?", folder)[0] == "2026-05-03"


@pytest.fixture
def labelled(tmp_path):
    notes = {
        "gases.md": "---\ntags: [física/termodinámica]\nprofesora: Irene Valdés\n---\nUn gas se enfría al expandirse.",
        "célula.md": "# Núcleo\nGuarda el ADN.\n\n# Mitocondria\nProduce ATP. #repasar",
        "plan.md": "Conviene repasar cada semana con Irene.",
        "logseq.md": "- El agua hierve.\n  fuente:: Atkins",
    }
    return write_vault(tmp_path / "v", notes)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("#repasar", ["célula"]),
        ("#fisica", ["gases"]),
        ("#física/termodinámica", ["gases"]),
        ("termodinámica", ["gases"]),
        ("Irene Valdés", ["gases"]),
        ("profesora: Irene", ["gases"]),
        ("atkins", ["logseq"]),
        ("#semana", ["plan"]),  # no note has that tag
    ],
)
def test_tags_and_properties_find_their_notes(labelled, query, expected):
    assert titles(query, labelled) == expected


def test_a_tag_finds_the_passage_that_it_is_on(labelled):
    assert [quote.text for quote in search("#repasar", labelled, method="words")] == ["Produce ATP."]


def test_a_property_is_no_answer_since_its_quotation_does_not_show_it(labelled):
    assert not ask("¿Quién es Valdés?", note=labelled, method="words").found


def test_a_search_by_meaning_looks_for_a_tag_by_words(labelled, monkeypatch):
    monkeypatch.setattr("cuaderno.notebook.retrieval.index._can_load", lambda *_: True)
    monkeypatch.setattr("cuaderno.notebook.retrieval.meaning.embed_new_windows", lambda *_: None)
    assert [quote.title for quote in search("#repasar", labelled)] == ["célula"]
