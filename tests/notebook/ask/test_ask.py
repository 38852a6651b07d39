import pytest

from cuaderno import ask
from cuaderno.notebook.ask.grouping import group_answers
from tests.helpers import NOTE
from tests.notebook.scripted import FixedJudge, Scripted


@pytest.mark.parametrize(
    ("checker", "groups", "bits"),
    [("overlap", [2, 1, 1], 1.5), pytest.param("entailment", [3, 1], 0.811, marks=pytest.mark.full)],
)
def test_answers_are_grouped(checker, groups, bits):
    texts = (
        "Lo publicó en 1809.",
        "Lo publicó en 1819.",
        "lo publicó en 1809",
        "El método vio la luz en el año 1809.",
        None,
    )
    result = ask("¿Cuándo publicó Gauss el método?", Scripted(*texts), note=NOTE, n=5, checker=checker, method="words")
    assert (result.groups, round(result.semantic_entropy, 3), result.max_entropy) == (groups, bits, 2)
    assert "number" in result.answers[1].sentences[0].doubts
    assert (result.answers[4].text, result.answers[4].group) == ("", None)


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        ("¿Cuál es más robusta, la media o la mediana?", ["La media es más robusta.", "La mediana es más robusta."]),
        ("Is Madrid or Paris the capital?", ["Madrid is the capital city.", "Paris is the capital city."]),
        ("Which is larger, 9.11 or 9.9?", ["9.11 is larger than 9.9.", "9.9 is larger than 9.11."]),
    ],
)
@pytest.mark.parametrize("checker", ["overlap", pytest.param("entailment", marks=pytest.mark.full)])
def test_answers_that_pick_different_options_are_not_one_group(question, answers, checker):
    assert ask(question, Scripted(*answers), n=2, checker=checker).groups == [1, 1]


@pytest.mark.parametrize(("entailment", "groups"), [(3, [0, 0]), (-3, [0, 1])])
def test_the_judge_that_is_handed_in_decides_the_groups(entailment, groups):
    answers = ["Mide el centro.", "Resume los datos."]
    assert group_answers("¿Qué hace la media?", answers, "es", FixedJudge(entailment)) == groups
