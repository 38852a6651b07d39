"""The `summarize` command and its report files."""

import json

from tests.helpers import NOTE


def test_a_report_is_never_written_over_a_note_nor_read_as_one(cuaderno, note):
    refused = cuaderno("summarize", note, "-o", note)
    assert (refused.exit_code, note.read_text(encoding="utf-8")) == (2, NOTE)
    for _ in range(2):
        result = cuaderno("summarize", note.parent, "-o", report := note.with_name("resumen.md"), "--json")
        assert len(json.loads(result.stdout)["summaries"]) == 1
    assert "literal, línea 3" in report.read_text(encoding="utf-8")
    assert cuaderno("check", report, note, "--strict", "--checker", "overlap").exit_code == 0


def test_a_notes_text_stays_text_in_a_report(cuaderno, tmp_path):
    from markdown_it import MarkdownIt

    text = r"La etiqueta \<img src=x> y el enlace \[a](b) son de $<script>$ la página."
    cuaderno("summarize", "-", "-o", tmp_path / "r.md", input=text)
    page = MarkdownIt().render((tmp_path / "r.md").read_text(encoding="utf-8"))
    assert "&lt;img src=x&gt; y el enlace [a](b)" in page
    assert "<script" not in page


def test_a_bad_file_among_several_is_named_and_the_rest_are_done(cuaderno, note):
    result = cuaderno("summarize", note.with_name("none.md"), note, "--json")
    assert (result.exit_code, "none.md" in result.stderr, len(json.loads(result.stdout)["summaries"])) == (2, True, 1)
