import zipfile

import pytest

from cuaderno import InputError, Notice, read_note
from cuaderno.notes.report_mark import REPORT_MARK

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
)


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def write_docx(path, body, padding=0):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "word/document.xml", f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>" + " " * padding
        )
    return path


def write_pdf(path, *pages):
    from matplotlib import rc_context
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    with rc_context({"pdf.fonttype": 42}), PdfPages(path) as pdf:
        for lines in pages:
            figure = Figure()
            for index, line in enumerate(lines):
                figure.text(0.1, 0.9 - 0.05 * index, line)
            pdf.savefig(figure)
    return path


def test_docx(tmp_path):
    def row(*cells):
        return "<w:tr>" + "".join(f"<w:tc><w:p>{run(cell)}</w:p></w:tc>" for cell in cells) + "</w:tr>"

    body = f'<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr>{run("Tema")}</w:p><w:p>{run("Un año. Dos.")}</w:p>'
    body += f"<w:p>{run('Si ')}<m:oMath><m:r><m:t>x</m:t></m:r></m:oMath>{run(' crece, baja.')}</w:p>"
    note = read_note(
        write_docx(tmp_path / "a.docx", body + f"<w:tbl>{row('Capa', 'Uso')}{row('Red', 'Rutas')}</w:tbl>")
    )
    assert [(s.text, s.line, s.kind) for s in note] == [
        ("Un año.", 2, "prose"),
        ("Dos.", 2, "prose"),
        ("Si $x$ crece, baja.", 3, "prose"),
        ("Capa: Red; Uso: Rutas", 5, "row"),
    ]
    assert note.sentences[0].headings == ("Tema",)


def test_pdf(tmp_path):
    pages = [["La distribuci´on del a˜no es sim´etrica y se", "1"], ["repite. Tiene una proba-", "bilidad alta.", "2"]]
    note = read_note(write_pdf(tmp_path / "a.pdf", *pages))
    expected = [("La distribución del año es simétrica y se repite.", 1, 2), ("Tiene una probabilidad alta.", 2, 2)]
    assert ([(s.text, s.line, s.end_line) for s in note], note.unit) == (expected, "page")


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
        ("report.md", lambda path: path.write_text(f"{REPORT_MARK}\nHola."), "report"),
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
    files |= {"f.md": "---\nexcalidraw-plugin: parsed\n---\nNo.", "g.md": f"{REPORT_MARK}\nNo.", "h.pdf": "No."}
    for name, text in (files | {"../secret.md": "No."}).items():
        (vault / name).parent.mkdir(parents=True, exist_ok=True)
        (vault / name).write_text(text)
    (vault / "a" / "loop").symlink_to(vault)
    (vault / "self.md").symlink_to(vault / "self.md")
    (vault / "out.md").symlink_to(tmp_path / "secret.md")
    with pytest.warns(Notice) as notices:
        assert [(s.text, s.path.name) for s in read_note(vault)] == [("Uno.", "x.TXT"), ("Dos.", "b.md")]
    assert ["out.md" in str(notices[0].message), "h.pdf" in str(notices[1].message), len(notices)] == [True, True, 2]
