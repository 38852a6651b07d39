import pytest

from cuaderno.explorer import Library
from tests.browser import serving
from tests.explorer.pages import PHONE, expect, is_in_sight, link_of, reload, shows
from tests.helpers import NOTE

pytestmark = pytest.mark.full
FILLER = "".join(f"El párrafo {number} habla de otra cosa.\n\n" for number in range(80))
DEADLOCK = "Un interbloqueo es una espera circular entre procesos que nunca termina."
SYSTEMS = f"# Sistemas\n\n{FILLER}## Procesos\n\n### Interbloqueo\n\n{DEADLOCK}\n\n## Final\n\n{FILLER}"
HOSTILE = r"""# <img src=x onerror=alert(1)> $x^2$

La etiqueta `<script>alert(1)</script>` es solo texto, como $\text{<img src=x>}$ y $\href{javascript:alert(1)}{a}$.

La media es $\frac{1}{n}\sum x_i$, y cuesta $5 o $10.
"""


@pytest.fixture
def vault(tmp_path):
    (folder := tmp_path / "vault" / "curso").mkdir(parents=True)
    (folder / "Estadística.md").write_text(NOTE, encoding="utf-8")
    (folder / "Sistemas.md").write_text(SYSTEMS, encoding="utf-8")
    return folder


@pytest.fixture
def notebook(visit, vault):
    with serving(Library([vault.parent], 2, None, print)) as address:
        yield lambda link="?view=notebook&method=words", **options: visit(link, address, **options)


def ask(page, question):
    page.fill("#question", question)
    page.click("#ask")


def test_an_answer_is_lit_in_its_note_under_its_headings_and_comes_back(notebook):
    page = notebook()
    ask(page, "¿Qué es un interbloqueo?")
    shows(page, "#entries .chosen", DEADLOCK)
    reload(page)
    for tab in (page, notebook(link_of(page))):
        expect(tab, "#note-text .lit").to_have_text(DEADLOCK)
        expect(tab, "#trail").to_have_text("Sistemas › Sistemas › Procesos › Interbloqueo")
        assert is_in_sight(tab, ".lit")
    ask(page, "¿Quién pintó la Capilla Sixtina?")
    shows(page, "#result-lead", "Your notes don't say.")
    expect(page, ".lit").to_have_count(0)


def test_the_list_is_searched_and_follows_the_disk_as_does_the_open_note(notebook, vault):
    page = notebook()
    page.fill("#note-search", "estadistica CURSO")
    expect(page, "#note-list button").to_have_count(1)
    (vault / "Protocolo de Control de Transmisión.md").write_text("Es fiable.", encoding="utf-8")
    page.fill("#note-search", "pct")
    shows(page, "#note-list", "Protocolo")
    page.fill("#note-search", "estadistica")
    (vault / "Estadística II.md").write_text("La moda es el valor más frecuente.", encoding="utf-8")
    page.click("#note-list button:has-text('II')")
    page.click("[data-task=summarize]")
    shows(page, "#entries", "La moda es")
    (vault / "Estadística II.md").write_text("El rango es la diferencia entre los extremos.", encoding="utf-8")
    shows(page, "#note-text", "El rango es")
    shows(page, "#entries", "El rango es")
    (vault / "Estadística II.md").unlink()
    expect(page, "#note-list button").to_have_count(1)
    shows(page, "#note-problem", "no longer")


def test_a_summary_never_stays_under_another_note(notebook):
    page = notebook("?view=notebook&task=summarize&note=curso/Sistemas.md")
    shows(page, "#entries", "otra cosa")
    page.route("**/api/summarize", lambda route: None)  # the next one never comes
    page.click("#note-list button:has-text('Estadística')")
    shows(page, "#note-text", "La media")
    expect(page, "#entries li").to_have_count(0)
    page.click("#note-list button:has-text('Sistemas')")
    shows(page, "#entries", "otra cosa")


def test_a_pasted_summary_is_checked_and_kept_out_of_the_link(notebook, vault):
    page = notebook("?view=notebook&task=check")
    page.fill("#claims", f"- {DEADLOCK}\n- Gauss publicó el método de mínimos cuadrados en 1909.")
    page.click("#check")
    shows(page, "#entries li >> nth=1", "a number differs")
    reload(page)
    assert "Gauss" in page.input_value("#claims") and "Gauss" not in link_of(page) and "#" not in link_of(page)
    page.click("#entries li >> nth=1 >> button >> nth=0")
    shows(page, "#note-text .lit >> nth=0", "en 1809")
    page.click("#entries [data-verdict=quoted] button")
    expect(page, "#note-text .lit").to_have_text(DEADLOCK)
    (vault / "Sistemas.md").write_text(FILLER, encoding="utf-8")
    shows(page, "#note-problem", "no longer in that place")


def test_maths_is_drawn_and_a_notes_text_stays_text(notebook):
    page = notebook("?view=notebook&task=summarize")
    page.click("#paste-note")
    page.fill("#pasted", HOSTILE)
    shows(page, "#note-text", "<script>alert(1)</script>")
    shows(page, "#note-text", r"\href{javascript:alert(1)}{a}")
    shows(page, "#note-text", "cuesta $5 o $10.")
    expect(page, "#entries math mfrac").to_be_visible()
    above, below = (page.locator("#note-text mfrac > *").nth(index).bounding_box() for index in (0, 1))
    assert above["y"] < below["y"]
    assert page.locator("#notebook :is(script, img, a, [href], [onerror])").count() == 0


def test_a_summary_keeps_its_lists(notebook):
    page = notebook("?view=notebook&task=summarize")
    page.click("#paste-note")
    page.fill("#pasted", "Hay dos tipos de variables:\n\n1. Cualitativas, que nombran.\n2. Cuantitativas, que miden.")
    expect(page, "#entries .item .marker").to_have_text(["1.", "2."])


def test_an_error_is_in_spanish_and_the_next_try_works(notebook):
    page = notebook("?view=notebook&method=words&lang=es")
    ask(page, " ")
    shows(page, "#task-error", "la pregunta está vacía")
    ask(page, "interbloqueo")
    shows(page, "#entries .chosen", "línea")
    assert (page.is_visible("#task-error"), page.is_visible("#stop-task")) == (False, False)


def test_on_a_phone_the_answer_and_then_its_evidence_come_into_sight(notebook):
    page = notebook(**PHONE)
    ask(page, "¿Qué es un interbloqueo?")
    expect(page, "#note-text .lit").to_have_text(DEADLOCK)
    assert is_in_sight(page, "#entries .chosen")
    page.click("#entries .chosen button")
    assert is_in_sight(page, ".lit") and is_in_sight(page, "#trail")
    page.click("#back-to-result")
    assert is_in_sight(page, "#entries .chosen")
