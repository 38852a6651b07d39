import json

import pytest

from cuaderno import InputError, ask, check, read_note
from cuaderno.reports.outline import outline
from cuaderno.writers.claude.budget import budget
from tests.fake_service import claude_cites, claude_says, server_says
from tests.helpers import SMOL
from tests.notebook.scripted import Scripted
from tests.vault import write_vault

WHO = "¿Quién propuso el semáforo?"
OFF_TOPIC = "¿Cómo se hace una tortilla de patatas?"
DIJKSTRA = "Lo propuso Dijkstra en 1965."
PLAIN = {"method": "words", "checker": "overlap"}
METHODS = ["words", pytest.param("meaning", marks=pytest.mark.full)]


@pytest.mark.parametrize("method", METHODS)
def test_with_no_model_the_answer_is_a_quotation(notes_folder, method):
    result = ask(WHO, note=notes_folder, method=method)
    assert (result.found, result.method, result.answers, result.model) == (True, method, [], None)
    assert result.confidence >= 0.5
    assert DIJKSTRA in result.quotes[0].text
    assert len(result.quotes) <= 3


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("question", [OFF_TOPIC, "¿Qué es un hipervisor?", "¿Cómo implementa Linux la TLB?"])
def test_what_the_notes_do_not_say_is_not_found(notes_folder, method, question):
    result = ask(question, note=notes_folder, method=method)
    assert (result.found, result.confidence < 0.5) == (False, True)


def test_the_command_names_the_place_and_marks_what_is_no_answer(cuaderno, notes_folder, tmp_path):
    flags = "--notes", notes_folder, "--method", "words"
    shown = cuaderno("ask", WHO, *flags, "-o", tmp_path / "answer.md").stdout
    assert f"[[Semáforo]] {notes_folder / 'Procesos/Semáforo.md'}, línea 1" in shown
    assert "[[Semáforo]]" in (tmp_path / "answer.md").read_text(encoding="utf-8")
    assert check(tmp_path / "answer.md", notes_folder, "overlap").passed

    shown = cuaderno("ask", "What is a hipervisor?", *flags).stdout
    assert shown.index("Your notes don't say") < shown.index("not an answer") < shown.index("Averiguar")
    assert "a task" in shown
    data = json.loads(cuaderno("ask", OFF_TOPIC, *flags, "--json").stdout)
    assert (data["found"], data["quotes"], data["answers"]) == (False, [], [])


def test_a_myth_is_never_quoted_without_a_warning(cuaderno):
    note = "# Mitos\n\n- Los murciélagos son ciegos.\n- Los toros odian el rojo."
    shown = cuaderno("ask", "¿Son ciegos los murciélagos?", "--notes", "-", "--method", "words", input=note).stdout
    assert shown.index("da esto por falso") < shown.index("- Los murciélagos")


@pytest.mark.parametrize(("options", "message"), [({"n": 3}, "need --model"), ({"note": None}, "--notes PATH")])
def test_what_needs_a_model_or_notes_says_so(notes_folder, options, message):
    with pytest.raises(InputError, match=message):
        ask(WHO, **{"note": notes_folder} | options)


@pytest.mark.parametrize(("verdict", "found"), [("Yes.", True), ("**No**, they do not.", False)])
def test_a_judge_decides(notes_folder, verdict, found):
    judge = Scripted(verdict)
    result = ask(WHO, note=notes_folder, judge=judge, **PLAIN)
    assert (result.found, result.judge) == (found, "scripted")
    assert DIJKSTRA in judge.requests[0].prompt


def test_a_model_sees_the_passages_of_a_folder_and_all_of_a_short_note(notes_folder):
    writer = Scripted(DIJKSTRA)
    assert ask(WHO, writer, note=notes_folder, **PLAIN).excerpt
    assert not ask("¿Y el retorno?", writer, note=notes_folder / "Procesos/Planificación.md", **PLAIN).excerpt
    of_folder, of_note = (request.prompt for request in writer.requests)  # one answer each
    assert DIJKSTRA in of_folder
    assert "kilobytes" not in of_folder
    assert all(sentence.text in of_note for sentence in read_note(notes_folder / "Procesos/Planificación.md"))


def test_a_long_note_is_read_in_passages():
    writer = Scripted("No lo sé.")
    writer.part_size = 900
    note = "\n\n".join(f"El tema{number} trata de una idea propia del curso." for number in range(200))
    assert ask("¿De qué trata el tema150?", writer, note=note, **PLAIN).excerpt
    assert "tema150 trata" in writer.requests[0].prompt
    assert len(writer.requests[0].prompt) < 1500


@pytest.mark.parametrize("reply", ["Lo propuso Dijkstra en 1965 [1].", "Lo propuso Dijkstra en 1965. [1]", DIJKSTRA])
def test_a_servers_citation_is_verified(notes_folder, service, reply):
    service.script = [server_says(reply)]
    (answer,) = ask(WHO, "m", note=notes_folder, server=service.url, **PLAIN).answers
    assert answer.text == DIJKSTRA
    assert [(sentence.verdict, sentence.evidence[0].path.name) for sentence in answer.sentences] == [
        ("quoted", "Semáforo.md")
    ]


def test_a_sentence_that_cites_the_wrong_passage_does_not_pass(notes_folder):
    (answer,) = ask(WHO, Scripted("Lo propuso Dijkstra en 1965 [2]. Va en [0, 1]."), note=notes_folder, **PLAIN).answers
    assert not answer.sentences[0].passed
    assert answer.sentences[1].text == "Va en [0, 1]."


def test_a_model_may_find_no_answer(notes_folder, cuaderno, service):
    service.script = [server_says("NO_ANSWER")]
    flags = "--notes", notes_folder, "--method", "words", "--checker", "overlap", "--server", service.url
    shown = cuaderno("ask", WHO, *flags, "--model", "m")
    assert (shown.exit_code, "Tus notas no lo dicen" in shown.stdout, "NO_ANSWER" in shown.stdout) == (0, True, False)


@pytest.mark.full
def test_claude_is_sent_documents_and_its_citations_are_the_evidence(notes_folder, service):
    service.script = [claude_cites(("El semáforo ", None), ("lo propuso Dijkstra", (0, 1, 2)), (". Era belga.", None))]
    result = ask(WHO, "claude", note=notes_folder, **PLAIN)
    document, *_, question = service.requests[0]["body"]["messages"][0]["content"]
    assert (document["citations"], document["title"]) == ({"enabled": True}, "Semáforo")
    assert document["source"]["content"][1] == {"type": "text", "text": DIJKSTRA}
    assert WHO in question["text"]

    cited, uncited = result.answers[0].sentences
    assert [source.text for source in cited.evidence] == [DIJKSTRA]
    assert uncited.verdict == "not_found"
    assert (result.found, result.judge) == (True, "claude-sonnet-5-5")
    json.dumps(result.to_dict())


@pytest.mark.full
def test_nothing_is_paid_if_nothing_is_near(notes_folder, service, cuaderno):
    flags = "--notes", notes_folder, "--method", "words", "--checker", "overlap", "--json"
    for role in ("--model", "--judge"):
        assert json.loads(cuaderno("ask", OFF_TOPIC, *flags, role, "claude").stdout)["found"] is False
        assert json.loads(cuaderno("ask", WHO, *flags, role, "claude", "--dry-run").stdout)["worst_case_usd"] > 0
    assert (service.requests, budget().spent_usd) == ([], 0)

    service.script = [claude_says("No")]
    judged = json.loads(cuaderno("ask", WHO, *flags, "--judge", "claude").stdout)
    assert (judged["found"], judged["cost_usd"]) == (False, pytest.approx(budget().spent_usd))


@pytest.mark.full
def test_an_open_model_is_held_to_the_notes_own_sentences(smol, tmp_path):
    folder = write_vault(tmp_path / "v", {"Bees.md": "Bees make honey from nectar. A hive has one queen."})
    result = ask("What do bees make honey from?", smol, note=folder, n=3, seed=1, **PLAIN)
    cited = {source for answer in result.answers for sentence in answer.sentences for source in sentence.evidence}
    assert cited
    assert cited <= set(read_note(folder))
    assert all(sentence.evidence for answer in result.answers for sentence in answer.sentences)
    assert (len(result.answers), result.judge) == (3, None)  # it is too small to be asked whether they answer
    assert ask("What do bees make honey from?", note=folder, judge=smol, **PLAIN).judge == SMOL


HISTORY = """\
# Primera Guerra Mundial

Empezó en 1914 tras el atentado de Sarajevo.

# Segunda Guerra Mundial

# Guerra Fría

Pendiente.

# Francia

La Bastilla cayó en julio de 1789.

- [ ] Averiguar si Napoleón nació en 1770

# Repaso

¿Qué tratado cerró la guerra de Crimea?

a) Utrecht
b) París
"""


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("question", "sign"),
    [
        ("cuando empezo la segunda guerra mundial", "is_empty_section"),
        ("que fue la guerra fria", "text"),
        ("cuando nacio napoleon", "tasks"),
        ("que tratado cerro la guerra de crimea", "disowned"),
    ],
)
def test_what_the_notes_only_mention_is_no_answer(method, question, sign):
    data = ask(question, note=HISTORY, method=method).to_dict()
    assert (data["found"], bool(data["quotes"][0][sign])) == (False, True)
    assert "1914" not in data["quotes"][0]["text"]


def test_the_question_needs_no_quotation_marks_and_unknown_words_are_named(cuaderno, notes_folder):
    flags = "--notes", notes_folder, "--method", "words"
    assert "Ninguna nota tiene: TLB." in cuaderno("ask", "qué", "es", "una", "página", "TLB", *flags).stdout
    twice = cuaderno("ask", WHO, *flags, "--notes", notes_folder / "Memoria")
    assert (twice.exit_code, "one folder" in twice.stderr) == (2, True)


@pytest.mark.parametrize(("reply", "comes_first"), [(DIJKSTRA, True), ("Lo propuso Turing en 1950.", False)])
def test_only_an_answer_that_passed_is_read_before_the_notes(notes_folder, reply, comes_first):
    roles = [line.role for line in outline(ask(WHO, Scripted(reply), note=notes_folder, **PLAIN))]
    assert (roles.index("item") < roles.index("excerpt")) == comes_first


@pytest.mark.parametrize(
    ("typed", "meant"), [("para q sirve", "para qué sirve"), ("q es", "qué es"), ("xq hay", "por qué hay")]
)
def test_a_question_typed_as_on_a_phone_is_the_same_question(notes_folder, typed, meant):
    short, full = (ask(f"{opening} un semáforo", note=notes_folder, method="words") for opening in (typed, meant))
    assert (short.found, short.quotes[0].text, short.unknown_words) == (full.found, full.quotes[0].text, [])
