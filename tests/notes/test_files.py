import json
import os
import random

import pytest

from cuaderno import InputError, Notice, read_note
from cuaderno.notes import Note, decode, find_notes, note_from_text, survey_notes
from cuaderno.notes.report_mark import sealed_report
from tests.notes.builders import lines, paragraph, row, table, write_docx, write_pdf
from tests.vault import write_vault

REPORT = sealed_report(["1. No."], labels=[])


def write_sparse(path):
    with path.open("wb") as file:
        file.truncate(50_000_001)


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("none.md", lambda path: None, "no such file"),
        ("empty.md", lambda path: path.write_text(" \n"), "empty"),
        ("binary.md", lambda path: path.write_bytes(bytes(range(256)) * 9), "not text"),
        ("huge.txt", write_sparse, "50 MB"),
        ("bare.md", lambda path: path.write_text("# A\n```\nb\n```"), "no prose"),
        ("report.md", lambda path: path.write_text(REPORT), "report"),
        ("broken.docx", lambda path: path.write_bytes(b"\xd0\xcf\x11\xe0 locked"), "damaged, or protected"),
        ("bomb.docx", lambda path: write_docx(path, "", padding=50_000_001), "unpacks to more"),
        ("broken.pdf", lambda path: path.write_bytes(b"%PDF-1.4 cut"), "damaged"),
        ("scan.pdf", lambda path: write_pdf(path, []), "scan"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, write, cause):
    write(tmp_path / name)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_note(tmp_path / name)


def test_a_folder_skips_what_is_not_a_note_and_names_what_is_broken(tmp_path):
    vault = tmp_path / "vault"
    files = {"b.md": "Dos.", "a/x.TXT": "Uno.", ".obsidian/c.md": "No.", "d.excalidraw.md": "No.", "e.png": "No."}
    files |= {"f.md": "---\nexcalidraw-plugin: parsed\n---\nNo.", "g.md": REPORT, "h.pdf": "No."}
    for name, text in files.items():
        (vault / name).parent.mkdir(parents=True, exist_ok=True)
        (vault / name).write_text(text, encoding="utf-8")
    with pytest.warns(Notice) as notices:
        assert [(s.text, s.path.name) for s in read_note(vault)] == [("Uno.", "x.TXT"), ("Dos.", "b.md")]
    assert ["h.pdf" in str(notice.message) for notice in notices] == [True]


@pytest.mark.symlinks
def test_a_folders_links_are_not_followed_and_one_that_leads_out_is_named(tmp_path):
    vault = write_vault(tmp_path / "vault", {"a/x.md": "Uno.", "../secret.md": "No."})
    (vault / "a" / "loop").symlink_to(vault)
    (vault / "self.md").symlink_to(vault / "self.md")
    (vault / "out.md").symlink_to(tmp_path / "secret.md")
    with pytest.warns(Notice) as notices:
        assert [sentence.text for sentence in read_note(vault)] == ["Uno."]
    assert ["out.md" in str(notice.message) for notice in notices] == [True]


@pytest.mark.windows
@pytest.mark.symlinks
def test_a_junction_is_a_link_too(tmp_path):
    from _winapi import CreateJunction

    vault = write_vault(tmp_path / "vault", {"x.md": "Uno.", "../outside/secret.md": "No."})
    CreateJunction(str(tmp_path / "outside"), str(vault / "out"))
    with pytest.warns(Notice, match="a link out of the folder"):
        assert [sentence.text for sentence in read_note(vault)] == ["Uno."]


@pytest.fixture
def untidy_vault(tmp_path):
    vault = tmp_path / "mi vault"
    vault.mkdir()
    files = {f"vacía {number}.md": "" for number in range(30)} | {f"título {number}.md": "# A" for number in range(5)}
    for name, text in (files | {"bien.md": "Es una nota.", "roto.pdf": "No."}).items():
        (vault / name).write_text(text, encoding="utf-8")
    return vault


def test_many_skipped_files_give_one_counted_notice(untidy_vault):
    with pytest.warns(Notice) as notices:
        assert read_note(untidy_vault).text == "Es una nota."
    (notice,) = notices
    assert f"skipped 36 files in {untidy_vault} (30 empty, 5 with no prose, 1 unreadable)" in str(notice.message)
    quote = '"' if os.name == "nt" else "'"
    assert f"cuaderno notes {quote}{untidy_vault}{quote} --skipped" in str(notice.message)


def test_a_survey_lists_each_file_with_its_reason(untidy_vault):
    results = {result.path.name: result for result in survey_notes(untidy_vault)}
    assert isinstance(results.pop("bien.md"), Note)
    assert len(results) == 36
    assert [results[name].reason for name in ("vacía 0.md", "título 0.md", "roto.pdf")] == [
        "empty",
        "no prose",
        "unreadable",
    ]


def test_the_command_lists_what_was_read_and_what_was_skipped(untidy_vault, cuaderno):
    write_pdf(untidy_vault / "medio.pdf", lines("Es la primera."), [], [])
    report = json.loads(cuaderno("notes", untidy_vault, "--json").stdout)
    assert [(entry["title"], entry["unread_pages"]) for entry in report["read"]] == [("bien", []), ("medio", [2, 3])]
    assert len(report["skipped"]) == 36
    result = cuaderno("notes", untidy_vault, "--skipped", "--lang", "es")
    assert "bien.md" not in result.stdout
    assert "leído, salvo páginas sin texto: 2–3" in result.stdout
    assert result.stdout.endswith("Leídos: 2. Omitidos: 36.\n")
    assert result.stderr == ""


def test_many_pdfs_with_unread_pages_give_one_notice(tmp_path):
    for number in range(4):
        write_pdf(tmp_path / f"{number}.pdf", lines("Es la primera."), [])
    with pytest.warns(Notice) as notices:
        folder = read_note(tmp_path)
    assert [str(notice.message)[:6] for notice in notices] == ["4 PDFs"]
    assert [note.unread_pages for note in folder.parts] == [(2,)] * 4


def test_a_large_folder_is_read_whole_and_in_order(tmp_path):
    for number in range(12):
        (tmp_path / f"{number:02}.md").write_text(f"Es la nota {number}. " + "a" * 50_000, encoding="utf-8")
    assert [note.sentences[0].text[:13].rstrip(". a") for note in read_note(tmp_path).parts] == [
        f"Es la nota {number}" for number in range(12)
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["Sí.", "El año", "“Eso” cuesta 5 €", '<meta charset="koi8-r"> ñ', "a ~{b~} +AGE-"])
def test_short_and_misleading_texts_decode(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.filterwarnings("ignore::cuaderno.Notice")
@pytest.mark.parametrize("suffix", [".docx", ".pdf"])
def test_a_damaged_file_is_read_or_named(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    if suffix == ".pdf":
        write_pdf(path, lines("Es la primera y si-", "gue aquí."), lines("Es la segunda."))
    else:
        write_docx(path, paragraph("Es la primera.") + table(row("a", "b"), row("c", "d")))
    whole = path.read_bytes()
    rng = random.Random(0)
    outcomes = set()
    for _ in range(150):
        damaged = bytearray(whole)
        for _ in range(2):
            damaged[rng.randrange(len(whole))] = rng.choice(b"09 -.\x00\xff")
        path.write_bytes(damaged)
        (result,) = survey_notes(path)
        outcomes.add(type(result).__name__)
    assert outcomes == {"Note", "Skipped"}


def test_documents_in_other_formats_are_counted_and_attachments_are_not(tmp_path, cuaderno):
    for name in ("a.md", "b.odt", "c.RTF", "d.doc", "e.pptx", "f.png", "g.mp3", "~$h.doc"):
        (tmp_path / name).write_text("Es una nota.")
    with pytest.warns(Notice, match=r"skipped 4 files .*\(4 in an unsupported format\)"):
        assert find_notes(tmp_path) == [tmp_path / "a.md"]
    assert cuaderno("notes", tmp_path, "--lang", "en").stdout.count("unsupported format") == 4
    with pytest.raises(InputError, match=r"c\.RTF: .*save it as \.docx or PDF"):
        read_note(tmp_path / "c.RTF")


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_a_pasted_report_gives_its_items_and_not_its_labels(tmp_path, name):
    labels = ["    - literal, línea 3", "Son frases de la propia nota."]
    report = sealed_report(["", "1. Es una frase.", labels[0], "", labels[1]], labels)
    (tmp_path / name).write_text(f"Es mía.\n{report}\nEs mía también.", encoding="utf-8")
    note = read_note(tmp_path / name)
    assert [(s.text, s.line) for s in note] == [("Es mía.", 1), ("Es una frase.", 4), ("Es mía también.", 11)]


@pytest.mark.parametrize("sign", "❌✗✅")
def test_a_cross_or_a_tick_after_the_full_stop_stays_with_its_sentence(sign):
    assert [s.text for s in note_from_text(f"Es de día. El sol gira. {sign}")] == ["Es de día.", f"El sol gira. {sign}"]
