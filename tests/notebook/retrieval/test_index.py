import errno
import io
import json
import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from cuaderno import Notice, check, search, summarize
from cuaderno.notebook.retrieval import refresh, storage
from cuaderno.notebook.retrieval.storage import index_path
from tests.helpers import COMMAND
from tests.vault import write_vault


def texts(query, folder, **options):
    return [quote.text for quote in search(query, folder, **{"method": "words"} | options)]


def run_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


@pytest.fixture
def files_read(monkeypatch):
    read = []
    survey_files = refresh.survey_files
    monkeypatch.setattr(refresh, "survey_files", lambda paths: read.extend(paths) or survey_files(paths))
    return read


def test_only_what_changed_is_read_again(notes_folder, settled_clock, files_read, monkeypatch):
    texts("marcos", notes_folder)
    files_read.clear()
    write_vault(notes_folder, {"Nueva.md": "Los gatos duermen."})
    monkeypatch.chdir(notes_folder)
    assert texts("gatos", notes_folder.relative_to(notes_folder)) == ["Los gatos duermen."]
    assert [path.name for path in files_read] == ["Nueva.md"]


@pytest.mark.parametrize("is_settled", [True, False])
def test_nothing_is_quoted_stale(notes_folder, request, is_settled):
    if is_settled:
        request.getfixturevalue("settled_clock")
    note = notes_folder / "Memoria/Paginación.md"
    assert "4 kilobytes" in texts("kilobytes", notes_folder)[0]

    before = note.stat()
    time.sleep(0.05)  # past a tick of the file system's clock
    note.write_bytes(note.read_bytes().replace(b"4", b"8"))  # the same size and the same date
    os.utime(note, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "8 kilobytes" in texts("kilobytes", notes_folder)[0]

    renamed = note.rename(notes_folder / "Páginas.md")
    assert [quote.path for quote in search("kilobytes", notes_folder, method="words")] == [renamed]

    renamed.unlink()
    assert texts("kilobytes", notes_folder) == []
    assert b"ocupar 8 kilobytes" not in index_path(notes_folder).read_bytes()


def test_only_a_search_makes_the_index(notes_folder, private_home, cuaderno):
    summarize(notes_folder)
    check("Un semáforo es un contador.", notes_folder, "overlap")
    texts("marcos", notes_folder, index=False)
    for flag in ("--no-index", "--no-log"):
        assert cuaderno("ask", "marcos", "--notes", notes_folder, "--method", "words", flag).exit_code == 0
    assert not private_home.exists()

    before = sorted(notes_folder.rglob("*"))
    texts("marcos", notes_folder)
    assert index_path(notes_folder).exists()
    assert sorted(notes_folder.rglob("*")) == before


@pytest.mark.posix
def test_the_index_is_private(notes_folder):
    texts("marcos", notes_folder)
    assert index_path(notes_folder).stat().st_mode & 0o077 == 0


def test_the_index_of_a_folder_that_is_gone_is_removed(notes_folder, tmp_path):
    texts("marcos", notes_folder)
    texts("marcos", notes_folder.rename(tmp_path / "moved"))
    assert not index_path(notes_folder).exists()


DAMAGE = {
    "not a database": lambda path: path.write_bytes(b"garbage" * 1000),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:9000]),
    "zeroed pages": lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"\0")),
    "another version": lambda path: run_sql(path, "PRAGMA user_version = 99"),
    "a table missing": lambda path: run_sql(path, "DROP TABLE names"),
    "a damaged passage": lambda path: run_sql(path, "UPDATE passages SET content = x'c1'"),
    "passages missing": lambda path: run_sql(path, "DELETE FROM passages"),
    "damaged text": lambda path: run_sql(path, "UPDATE windows SET text = CAST(x'ff' AS TEXT)"),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.filterwarnings("error")
def test_a_damaged_index_is_built_again(notes_folder, settled_clock, damage):
    expected = texts("marcos", notes_folder)
    DAMAGE[damage](index_path(notes_folder))
    assert texts("marcos", notes_folder) == expected


def test_a_locked_index_is_bypassed(notes_folder, monkeypatch):
    monkeypatch.setattr(storage, "_LOCK_WAIT", 0.01)
    texts("marcos", notes_folder)
    write_vault(notes_folder, {"Nueva.md": "Los gatos duermen."})
    with closing(sqlite3.connect(index_path(notes_folder), isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.warns(Notice, match="locked.*in memory"):
            assert texts("gatos", notes_folder) == ["Los gatos duermen."]


def test_with_nowhere_to_write_the_index_is_in_memory(notes_folder, private_home):
    private_home.write_text("a file, where a folder should be")
    with pytest.warns(Notice, match="in memory"):
        assert texts("kilobytes", notes_folder)


def test_commands_may_run_at_once(tmp_path):
    folder = write_vault(tmp_path / "v", {f"{n}.md": f"El asunto{n} es distinto de los otros." for n in range(500)})
    command = [*COMMAND, "search", "asunto77", "--notes", folder, "--method", "words", "--json"]
    for process in [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]:
        assert [result["link"] for result in json.loads(process.communicate()[0])["results"]] == ["[[77]]"]
    assert run_sql(index_path(folder), "SELECT count(*) FROM windows") == [(500,)]


def test_a_file_that_could_hold_the_answer_is_told_of_every_time(notes_folder, settled_clock, files_read):
    write_vault(notes_folder, {"rota.docx": "no es un zip", "vacía.md": ""})
    for _ in range(2):
        with pytest.warns(Notice, match="rota.docx") as notices:
            texts("marcos", notes_folder)
        assert len(notices) == 1
    assert files_read.count(notes_folder / "rota.docx") == 1


def test_a_file_that_the_system_failed_to_read_is_tried_again(notes_folder, settled_clock, monkeypatch):
    write_vault(notes_folder, {"Red.md": "Los gatos duermen."})
    file_io = io.FileIO

    def failing(path):
        if path.name == "Red.md":
            raise OSError(errno.EIO, "Input/output error")
        return file_io(path)

    with monkeypatch.context() as patches, pytest.warns(Notice, match="Red.md"):
        patches.setattr(io, "FileIO", failing)
        assert texts("gatos", notes_folder) == []
    assert texts("gatos", notes_folder) == ["Los gatos duermen."]


@pytest.mark.full
def test_embedding_resumes_and_survives_a_move(notes_folder, monkeypatch):
    from cuaderno.notebook.retrieval import meaning

    monkeypatch.setattr(meaning, "_EMBEDDED_AT_ONCE", 2)
    steps = []

    def progress(label, done, total):
        if label == "embed":
            steps.append((done, total))
            if len(steps) == 2:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        texts("marcos", notes_folder, method="meaning", progress=progress)
    texts("marcos", notes_folder, method="meaning", progress=progress)
    assert steps[2] == (0, steps[0][1] - 2)

    steps.clear()
    shutil.move(notes_folder / "Memoria", notes_folder / "Otra")
    run_sql(index_path(notes_folder), "UPDATE notes SET stamp = 'of an older reader'")
    assert "kilobytes" in texts("page size", notes_folder, method="meaning", progress=progress)[0]
    assert steps == []

    run_sql(index_path(notes_folder), "UPDATE vectors SET vector = x'00'")
    assert "kilobytes" in texts("page size", notes_folder, method="meaning")[0]


@pytest.mark.parametrize("is_deleted", [True, False])
def test_no_trace_of_a_removed_word_stays_in_the_file(tmp_path, is_deleted):
    (folder := tmp_path / "notas").mkdir()
    (folder / "a.md").write_text("El gato duerme en el tejado.")
    (folder / "b.md").write_text("La clave es zxqwvk.")
    search("gato", folder, method="words")
    assert b"xqwvk" in index_path(folder).read_bytes()
    if is_deleted:
        (folder / "b.md").unlink()
    else:
        (folder / "b.md").write_text("La clave ya no está.")
    search("gato", folder, method="words")
    assert b"xqwvk" not in index_path(folder).read_bytes()
