import pytest

from cuaderno import read_note, summarize
from cuaderno.notebook.summarize.extractive import default_length
from tests.helpers import NOTE


def test_with_no_model_it_quotes_whole_sentences_in_order(note):
    summary = summarize(note, sentences=3)
    own = {(s.text, s.line) for s in read_note(note)}
    quoted = [(s.text, s.evidence[0].line) for s in summary.sentences]
    assert set(quoted) <= own
    assert quoted[0] == ("La media es una medida del centro de los datos.", 3)
    assert len({s.evidence[0].headings for s in summary.sentences}) > 1
    assert [line for _, line in quoted] == sorted(line for _, line in quoted)
    assert summary == summarize(note, sentences=3)


@pytest.mark.parametrize(
    "unstated",
    [
        "- [ ] El examen es el lunes que viene.\n- [x] Comprar la leche.",
        "# Mitos\n\nSolo usamos una parte del cerebro.",
    ],
)
def test_tasks_and_myths_are_not_quoted_for_want_of_anything_else(unstated):
    assert summarize("- Neuronas\n\n# Más\n\n" + unstated, sentences=5).text == "Neuronas."
    assert summarize(unstated).sentences == []


def test_it_leaves_out_repeats_lead_ins_and_what_the_note_denies():
    text = summarize(NOTE + "\n\nLa media es una medida del centro de los datos.", sentences=50).text
    assert text.count("medida del centro") == 1
    assert "Es falso" not in text
    assert "moda" not in text


def test_a_note_of_bullets_has_a_summary():
    assert summarize("- Fotosíntesis\n- Clorofila verde\n- Luz solar", sentences=2).text.count(".") == 2


@pytest.mark.parametrize(
    ("note", "summary"), [(1, 1), (3, 2), (15, 3), (31, 3), (32, 4), (511, 7), (512, 8), (9999, 8)]
)
def test_the_default_length_follows_the_note(note, summary):
    assert default_length(note) == summary
