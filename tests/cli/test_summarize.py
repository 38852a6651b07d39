"""What `summarize` leaves behind: when it does not finish, and when it is told to store nothing."""

import json

import pytest

from cuaderno.notebook.summarize import SummaryJob
from cuaderno.store.database import database_path
from tests.fake_service import server_says
from tests.helpers import NOTE

SENTENCE = "La media es sensible a los valores extremos."
ANSWER = server_says(SENTENCE)
BAD_KEY = 401, {"error": {"message": "bad key"}}


@pytest.fixture
def vault(tmp_path):
    folder = tmp_path / "vault"
    folder.mkdir()
    for name in "abc":
        (folder / f"{name}.md").write_text(NOTE, encoding="utf-8")
    return folder


@pytest.fixture
def with_server(service):
    service.script = [ANSWER]
    return "--server", service.url, "--model", "m", "--checker", "overlap", "--lang", "en"


@pytest.fixture
def whole_report(cuaderno, vault, tmp_path):
    """The path of a whole report, which must be the same after the test."""
    path = tmp_path / "r.md"
    assert json.loads(cuaderno("summarize", vault, "-o", path, "--json").stdout)["partial"] is False
    before = path.read_bytes()
    yield path
    assert path.read_bytes() == before


@pytest.fixture
def ctrl_c_on_the_second_note(monkeypatch):
    run = SummaryJob.run

    def run_or_interrupt(job):
        if job.note.path.name == "b.md":
            raise KeyboardInterrupt
        return run(job)

    monkeypatch.setattr(SummaryJob, "run", run_or_interrupt)


def partial_beside(report):
    return report.with_name("r.partial.md").read_text(encoding="utf-8")


def test_ctrl_c_keeps_the_whole_report_and_marks_the_rest(cuaderno, vault, whole_report, ctrl_c_on_the_second_note):
    result = cuaderno("summarize", vault, "-o", whole_report, "--lang", "en")
    assert (result.exit_code, "r.partial.md" in result.stderr) == (130, True)
    for output in (result.stdout, partial_beside(whole_report)):
        assert "PARTIAL REPORT: the run was interrupted" in output
        assert ("[[a]]" in output, "Notes read: 1." in output) == (True, True)
    data = json.loads(cuaderno("summarize", vault, "--json").stdout)
    assert (data["partial"], len(data["summaries"])) == (True, 1)


def test_with_no_report_there_the_partial_one_takes_its_name(cuaderno, vault, tmp_path, ctrl_c_on_the_second_note):
    cuaderno("summarize", vault, "-o", tmp_path / "r.md")
    assert "INFORME PARCIAL" in (tmp_path / "r.md").read_text(encoding="utf-8").splitlines()[2]


@pytest.mark.parametrize(
    ("later_replies", "summarised"),
    [([BAD_KEY], ["a"]), ([server_says("A medio", "length"), ANSWER], ["a", "c"])],
)
def test_a_failure_keeps_the_whole_report(
    cuaderno, vault, whole_report, service, with_server, later_replies, summarised
):
    service.script = [ANSWER, *later_replies]
    result = cuaderno("summarize", vault, "-o", whole_report, "--drafts", 1, *with_server)
    partial = partial_beside(whole_report)
    assert (result.exit_code, "PARTIAL REPORT" in partial) == (1, True)
    assert [line[4:] for line in partial.splitlines() if line.startswith("### ")] == summarised


def test_a_writer_that_fails_within_a_note_stops_the_run(cuaderno, vault, whole_report, service, with_server):
    long_note = "\n\n".join(f"El tema {number} trata de la idea número {number} del curso." for number in range(250))
    (vault / "a.md").write_text(long_note, encoding="utf-8")
    service.script = [ANSWER, BAD_KEY]
    result = cuaderno("summarize", vault, "-o", whole_report, "--drafts", 1, "--json", *with_server)
    data = json.loads(result.stdout)
    assert (result.exit_code, data["partial"], len(data["summaries"])) == (1, True, 1)
    assert data["summaries"][0]["failure"] in result.stderr
    assert "PARTIAL SUMMARY" in partial_beside(whole_report)


def test_a_question_with_no_answer_keeps_the_whole_report(cuaderno, whole_report, service, with_server):
    service.script = [server_says("A medio", "length")]
    result = cuaderno("ask", "¿Qué?", "-n", 1, "-o", whole_report, *with_server)
    assert (result.exit_code, "PARTIAL REPORT" in partial_beside(whole_report)) == (1, True)


def test_titles_cut_short_by_a_failure_keep_the_whole_report(cuaderno, note, whole_report, service):
    def answer_the_first_round(request):
        return server_says("El centro de los datos") if len(service.requests) <= 5 else BAD_KEY

    service.script = [answer_the_first_round]
    result = cuaderno("titles", note, "-n", 2, "-o", whole_report, "--server", service.url, "--model", "m")
    assert (result.exit_code, "INFORME PARCIAL" in partial_beside(whole_report)) == (1, True)


def test_a_bad_file_among_several_is_named_and_the_rest_are_done(cuaderno, note):
    result = cuaderno("summarize", note.with_name("none.md"), note, "--json")
    data = json.loads(result.stdout)
    assert (result.exit_code, "none.md" in result.stderr, len(data["summaries"]), data["partial"]) == (2, True, 1, True)


def test_a_report_edited_during_the_run_is_kept(cuaderno, note, service, with_server):
    report = note.with_name("r.md")
    cuaderno("summarize", note, "-o", report)

    def edit_and_answer(request):
        report.write_text("Mío.", encoding="utf-8")
        return ANSWER

    service.script = [edit_and_answer]
    result = cuaderno("summarize", note, "-o", report, "--drafts", 1, "--json", *with_server)
    assert (result.exit_code, report.read_text(encoding="utf-8")) == (2, "Mío.")
    assert json.loads(result.stdout)["summaries"][0]["text"] == SENTENCE


def test_a_wildcard_that_names_the_last_report_is_no_failure(cuaderno, vault):
    for _ in range(2):
        result = cuaderno("summarize", *sorted(vault.glob("*.md")), "-o", vault / "r.md")
    assert (result.exit_code, "skipped" in result.stderr, len(list(vault.iterdir()))) == (0, True, 4)


def test_nothing_of_a_note_is_stored_without_the_log(cuaderno, note, service, with_server):
    # Summaries are stored only from a server that tells its model's revision.
    service.pages["/v1/models"] = {"data": [{"id": "m", "owned_by": "vllm", "root": "weights"}]}
    cuaderno("summarize", note, "--no-log", *with_server)
    cuaderno("log", "--off")
    cuaderno("summarize", note, *with_server)
    assert b"sensible" not in database_path().read_bytes()
    cuaderno("log", "--on")
    cuaderno("summarize", note, *with_server)
    assert b"sensible" in database_path().read_bytes()
