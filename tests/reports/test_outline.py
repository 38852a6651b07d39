from dataclasses import replace

import pytest

from cuaderno import ask, check, read_note, summarize, titles
from cuaderno.reports.lines import Line
from cuaderno.reports.outline import outline
from cuaderno.reports.terminal import as_text
from tests.fake_service import server_says


def test_every_report_names_the_pages_that_were_not_read(note, service):
    service.script = [server_says("En 1809.")]
    scanned = replace(read_note(note), unread_pages=(2, 5))
    results = [
        summarize(scanned),
        titles(scanned),
        check("Gauss nació.", scanned, "overlap"),
        ask("¿Cuándo?", "m", note=scanned, n=1, checker="overlap", method="words", server=service.url),
    ]
    for result in results:
        assert Line("remark", "Pages of the note that have no text, and so were not read: 2, 5.") in outline(
            result, "en"
        )


@pytest.mark.parametrize("wrap", [False, True])
def test_the_terminal_numbers_items_anew_under_each_heading(wrap):
    section = [Line("heading", "a.md"), Line("item", "Uno."), Line("detail", "line 1"), Line("item", "Dos.")]
    expected = "a.md\n\n 1. Uno.\n      line 1\n 2. Dos.\n\n"
    assert as_text([*section, *section, Line("remark", "A"), Line("remark", "B")], wrap) == expected * 2 + "A\nB"
