"""Which sentences a claim is judged on, and how they are shown."""

import os

import pytest

from cuaderno import check, search
from cuaderno.notebook.checking import Checker
from cuaderno.notebook.retrieval.storage import index_path
from cuaderno.notes import note_from_text, read_note
from tests.notebook.scripted import FixedJudge

BOILING = "El agua hierve a cien grados al nivel del mar."


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "notas" / "física").mkdir(parents=True)
    (tmp_path / "notas" / "física" / "Agua.md").write_text(f"El hielo flota en el lago.\n\n{BOILING}", encoding="utf-8")
    (tmp_path / "notas" / "Cobre.md").write_text("Es un metal que conduce bien el calor.", encoding="utf-8")
    return tmp_path / "notas"


def test_evidence_from_a_folder_names_its_file(cuaderno, folder):
    summary = f"{BOILING} El cobre conduce el calor."
    shown = cuaderno("check", "-", folder, "--checker", "overlap", "--lang", "en", input=summary).stdout
    assert f"quoted\n      física{os.sep}Agua.md, line 3: {BOILING}" in shown
    assert "Cobre.md, line 1: Es un metal" in shown


def test_long_evidence_is_not_cut_inside_a_formula(cuaderno, tmp_path):
    formula = "$" + " + ".join(f"x_{index}" for index in range(30)) + "$"
    (note := tmp_path / "n.md").write_text(
        f"La suma {'larga ' * 50}vale {formula} {'siempre ' * 40}.", encoding="utf-8"
    )
    shown = cuaderno("check", "-", note, "--checker", "overlap", input="La suma vale mucho.").stdout
    assert f"{formula} […]" in " ".join(shown.split())


def test_the_judge_reads_the_title_that_the_claim_leans_on(folder):
    judge = FixedJudge(9)
    assert Checker(read_note(folder), judge).check("El cobre es un buen conductor del calor.").passed
    assert judge.pairs[0][0] == "Cobre. Es un metal que conduce bien el calor."


@pytest.mark.parametrize(
    ("note", "claim", "premise"),
    [
        (
            "Hay tres estados:\n\n- sólido\n- líquido",
            "Uno de los estados es el líquido.",
            "Hay tres estados: sólido. líquido.",
        ),
        ("Kepler midió Marte. Este es rojo.", "Marte tiene color rojo.", "Kepler midió Marte. Este es rojo."),
        ("El retardo total es de $48 ~ ms$.", "Hay 48 ms de retardo.", "El retardo total es de 48 ms."),
        ("# Mito 1: el Sol es frío\n\nEl núcleo arde.", "El núcleo del Sol es frío.", "El núcleo arde."),
        ("Mito: el Sol gira.\n\nLa Tierra gira.", "Es la Tierra la que gira.", "La Tierra gira."),
    ],
)
def test_what_the_judge_reads(note, claim, premise):
    judge = FixedJudge(0)
    Checker(note_from_text(note), judge).check(claim)
    assert premise in [premise for premise, _ in judge.pairs]
    assert not any("Mito" in premise for premise, _ in judge.pairs)


def test_a_huge_sentence_gives_the_judge_only_the_stretch_that_matters():
    judge = FixedJudge(9)
    note = note_from_text("relleno de texto " * 5000 + "el cometa vuelve pronto " + "relleno de texto " * 5000)
    assert Checker(note, judge).check("Pronto regresa el cometa.").evidence == list(note.sentences)
    assert ("el cometa vuelve pronto" in judge.pairs[0][0], len(judge.pairs[0][0]) < 1000) == (True, True)


@pytest.mark.full
def test_a_claim_in_english_is_checked_against_a_note_in_spanish(folder):
    claims = ["At sea level, water boils at 100 degrees.", "At sea level, water boils at 90 degrees."]
    true, false = check(claims, folder).sentences
    assert (true.verdict, true.evidence[-1].text) == ("supported", BOILING)
    assert (false.passed, false.doubts) == (False, ["number"])


def test_a_large_folder_is_not_embedded_for_a_claim_in_its_own_language(monkeypatch):
    from cuaderno.notebook.checking import evidence

    monkeypatch.setattr(evidence, "index_by_meaning", lambda *_: pytest.fail("the notes were embedded"))
    note = note_from_text("\n\n".join(f"El río número {number} lleva mucha agua." for number in range(2001)))
    finder = evidence.EvidenceFinder(note, may_embed=True)
    first, *_ = finder.find(finder.read("El río 1234 es muy caudaloso."))
    assert "El río número 1234 lleva mucha agua." in first.premise


@pytest.mark.full
def test_a_folder_with_an_index_is_embedded_once_and_one_without_gets_none(folder):
    def stages():
        seen = []
        report = check(
            "At sea level, water boils at 100 degrees.", folder, progress=lambda stage, *_: seen.append(stage)
        )
        assert report.sentences[0].evidence[-1].text == BOILING
        return seen

    assert "embed" in stages()
    assert not index_path(folder).exists()
    search("agua", folder, method="words")
    assert ("embed" in stages(), "embed" in stages()) == (True, False)
