"""Which files `-o` replaces, and which a folder's reader skips."""

import os
from pathlib import Path

import pytest

from cuaderno import InputError, read_note
from cuaderno.reports.lines import Line
from cuaderno.reports.saving import save_partial_report, save_report
from tests.helpers import NOTE

LINES = [Line("heading", "a.md"), Line("item", "El año pasó."), Line("detail", "literal, línea 3, “Año”")]
OTHER_LINES = [Line("item", "Otra cosa.")]
MINE = "Esto lo escribí yo."
EDITS = {
    "added above": lambda report: f"{MINE}\n\n{report}",
    "added below": lambda report: f"{report}\n{MINE}\n",
    "added on the last line": lambda report: f"{report.rstrip()} {MINE}\n",
    "added on the first line": lambda report: report.replace("-->", f"--> {MINE}", 1),
    "added as an item": lambda report: report.replace("1. ", f"1. {MINE}\n1. ", 1),
    "added as a detail": lambda report: report.replace("    - ", f"    - {MINE}\n    - ", 1),
    "pasted into a note": lambda report: f"{MINE}\n\n{report}\nY esto también.\n",
}
SAVED_AGAIN = {
    "CRLF": lambda report: report.replace("\n", "\r\n").encode(),
    "BOM": lambda report: report.encode("utf-8-sig"),
    "cp1252": lambda report: report.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16": lambda report: report.encode("utf-16"),
    "no last line break": lambda report: report.rstrip().encode(),
}


@pytest.fixture
def report(note):
    """A report of ours, in a folder with one note."""
    path = note.with_name("resumen.md")
    save_report(path, LINES)
    return path


def rewrite(path, change):
    changed = change(path.read_text(encoding="utf-8"))
    path.write_bytes(changed if isinstance(changed, bytes) else changed.encode())


def files_read(folder):
    return {sentence.path.name for sentence in read_note(folder)}


def assert_refused(path):
    before = path.read_bytes()
    with pytest.raises(InputError, match="not written over"):
        save_report(path, OTHER_LINES)
    assert path.read_bytes() == before


@pytest.mark.parametrize("how", SAVED_AGAIN)
def test_a_report_that_was_only_saved_again_is_skipped_and_replaced(report, how):
    rewrite(report, SAVED_AGAIN[how])
    assert report.name not in files_read(report.parent)
    save_report(report, OTHER_LINES)
    assert "Otra cosa." in report.read_text(encoding="utf-8")


@pytest.mark.parametrize("how", EDITS)
def test_a_report_with_a_persons_words_is_read_and_kept(report, how):
    rewrite(report, EDITS[how])
    assert MINE in read_note(report.parent).text
    assert_refused(report)


@pytest.mark.parametrize(("old", "new"), [("pasó", "pasará"), ("línea 3", "línea 4"), ("## a.md\n", "")])
def test_any_change_to_a_report_keeps_it(report, old, new):
    rewrite(report, lambda text: text.replace(old, new))
    assert_refused(report)


@pytest.mark.parametrize("content", [b"", b"\x00\xff\x81\x8d" * 20])
def test_an_empty_or_binary_file_is_kept(tmp_path, content):
    (tmp_path / "a.md").write_bytes(content)
    assert_refused(tmp_path / "a.md")


def test_the_command_refuses_before_it_reads_anything(cuaderno, note):
    result = cuaderno("summarize", "no-such-note.md", "-o", note)
    assert (result.exit_code, "not written over" in result.stderr) == (2, True)
    assert note.read_text(encoding="utf-8") == NOTE


def test_saving_touches_no_other_file_and_takes_a_long_name(tmp_path):
    bystander = tmp_path / ".r.md.partial"
    bystander.write_text(MINE, encoding="utf-8")
    names = {"r.md", "r" * 250 + ".md"}
    for name in names:
        save_report(tmp_path / name, LINES)
    assert {path.name for path in tmp_path.iterdir()} == names | {bystander.name}
    assert bystander.read_text(encoding="utf-8") == MINE


def test_a_partial_report_replaces_nothing(report):
    whole = report.read_bytes()
    report.with_name("resumen.partial.md").write_text(MINE, encoding="utf-8")
    names = [save_partial_report(report, lines, "PARCIAL").name for lines in (LINES, OTHER_LINES, LINES)]
    assert names == ["resumen.partial-2.md", "resumen.partial-3.md", "resumen.partial-2.md"]
    assert report.read_bytes() == whole
    assert report.with_name("resumen.partial.md").read_text(encoding="utf-8") == MINE


@pytest.mark.parametrize("link", [pytest.param(Path.symlink_to, marks=pytest.mark.symlinks), Path.hardlink_to])
def test_a_link_to_a_note_is_refused(note, link):
    link(note.with_name("link.md"), note)
    assert_refused(note.with_name("link.md"))


@pytest.mark.posix
def test_a_link_to_a_report_stays_a_link_and_the_report_keeps_its_mode(report):
    link = report.with_name("link.md")
    link.symlink_to(report)
    report.chmod(0o600)
    save_report(link, OTHER_LINES)
    assert (link.is_symlink(), report.stat().st_mode & 0o777) == (True, 0o600)
    assert "Otra cosa." in report.read_text(encoding="utf-8")


@pytest.mark.posix
@pytest.mark.parametrize("make", [lambda path: os.mkfifo(path), lambda path: path.symlink_to("nowhere.md")])
def test_a_pipe_or_a_broken_link_is_refused(tmp_path, make):
    make(tmp_path / "r.md")
    with pytest.raises(InputError, match="not written over"):
        save_report(tmp_path / "r.md", LINES)
