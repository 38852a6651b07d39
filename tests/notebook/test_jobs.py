"""What the jobs and the checker have in common."""

from dataclasses import replace

import pytest

from cuaderno import ask, check, summarize, titles
from cuaderno.notes import note_from_text
from tests.helpers import NOTE
from tests.notebook.scripted import TRUE, Scripted


def test_every_result_names_the_pages_that_were_not_read():
    note = replace(note_from_text(NOTE), unit="page", unread_pages=(2, 5))
    results = [
        summarize(note),
        summarize(note, Scripted(TRUE), checker="overlap"),
        summarize(note, Scripted(TRUE), checker="overlap"),  # from the store
        titles(note),
        titles(note, Scripted(TRUE)),
        ask("¿Qué es la media?", Scripted(TRUE), note=note, checker="overlap", method="words"),
        check(TRUE, note, "overlap"),
    ]
    assert [result.unread_pages for result in results] == [(2, 5)] * len(results)
    assert [result.to_dict()["unread_pages"] for result in results] == [[2, 5]] * len(results)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask", "¿Qué?"], "--model local"),
        (["titles"], "--about"),
        (["summarize", "-", "--top-p", "0.5"], "need --model"),
        (["summarize", "-", "--model", "local", "--effort", "low", "--checker", "overlap"], "Claude's control"),
        (["summarize", "-", "--server", "localhost:1"], "--model NAME"),
    ],
)
def test_a_mistake_says_what_to_do(cuaderno, arguments, cause):
    result = cuaderno(*arguments, input=NOTE)
    assert (result.exit_code, cause in result.stderr) == (2, True)
