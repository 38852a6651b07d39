"""What must not stay in an index, or be quoted from one."""

import json
import os
import sqlite3

import pytest

from cuaderno import Notice, read_note, search
from cuaderno.notebook.retrieval import refresh, tables, with_index
from cuaderno.notebook.retrieval.index import index_by_meaning
from cuaderno.notebook.retrieval.storage import index_path
from tests.vault import write_vault

SECRET = b"xqwvk"  # FTS5 may share a word's first letter with the word before it

pytestmark = pytest.mark.usefixtures("settled_clock")


@pytest.fixture
def vault(tmp_path):
    notes = {"a.md": "El agua hierve.", "sub/b.md": "El agua moja.", "sub/clave.md": "La clave es zxqwvk. #zxqwvk"}
    return write_vault(tmp_path / "vault", notes)


def texts(query, folder, **options):
    return [quote.text for quote in search(query, folder, method="words", **options)]


def has_the_secret(source):
    return index_path(source).exists() and SECRET in index_path(source).read_bytes()


def test_two_folders_may_trade_names(tmp_path):
    vault = write_vault(tmp_path / "vault", {"actual/examen.md": "Es el día 12.", "nuevo/examen.md": "Es el día 19."})
    first, second = vault / "actual/examen.md", vault / "nuevo/examen.md"
    for _ in range(1000):  # until they are stamped in one tick of the clock, as by git
        for path in (first, second):
            os.utime(path, ns=(0, 0))
        if first.stat().st_ctime_ns == second.stat().st_ctime_ns:
            break
    texts("día", vault)
    (vault / "actual").rename(vault / "viejo")
    (vault / "nuevo").rename(vault / "actual")
    found = {quote.path.parent.name: quote.text for quote in search("día", vault, method="words")}
    assert found == {"actual": "Es el día 19.", "viejo": "Es el día 12."}


def test_an_interrupted_search_leaves_no_deleted_word_for_good(vault):
    def interrupt(*_):
        raise KeyboardInterrupt

    texts("agua", vault)
    (vault / "sub/clave.md").unlink()
    write_vault(vault, {"nueva.md": "El agua corre."})
    with pytest.raises(KeyboardInterrupt):
        texts("agua", vault, progress=interrupt)
    texts("agua", vault)
    assert not has_the_secret(vault)


@pytest.mark.parametrize("is_deleted", [True, False])
@pytest.mark.parametrize(("other", "searched"), [("sub", "."), (".", "sub"), ("sub/clave.md", ".")])
def test_a_removed_word_leaves_every_index_that_has_its_note(vault, other, searched, is_deleted):
    texts("agua", vault / other)
    assert has_the_secret(vault / other)
    if is_deleted:
        (vault / "sub/clave.md").unlink()
    else:
        (vault / "sub/clave.md").write_text("Ya no hay nada.")
    texts("agua", vault / searched)
    assert not has_the_secret(vault / other)


def test_a_subfolders_search_costs_the_whole_index_nothing(vault, monkeypatch):
    texts("agua", vault)
    texts("agua", vault / "sub")
    monkeypatch.setattr(refresh, "survey_files", lambda paths: pytest.fail(f"read again: {paths}"))
    assert len(texts("agua", vault)) == 2


@pytest.mark.parametrize("index", [True, False])
def test_an_excluded_note_is_neither_quoted_nor_kept(vault, index):
    assert texts("clave", vault, index=index)
    assert texts("clave", vault, index=index, exclude="clave") == []
    assert not has_the_secret(vault)
    assert texts("clave", vault, index=index)


def test_the_search_command_excludes_what_obsidian_does_too(vault, cuaderno):
    def found(*flags):
        result = cuaderno("search", "agua clave", "--notes", vault, "--method", "words", "--json", *flags)
        return {quote["link"] for quote in json.loads(result.stdout)["results"]}

    assert found() == {"[[a]]", "[[b]]", "[[clave]]"}
    write_vault(vault, {".obsidian/app.json": '{"userIgnoreFilters": ["sub/clave"]}'})
    assert found("--exclude", "a.md") == {"[[b]]"}


def test_checking_puts_no_excluded_note_into_the_index(vault):
    texts("agua", vault, exclude="clave")
    index_by_meaning(read_note(vault, exclude="clave"), None)
    assert not has_the_secret(vault)


def test_another_command_cannot_put_back_what_a_search_excludes(vault):
    def search_after_another(index):
        texts("agua", vault)
        return index.search("clave")

    with pytest.warns(Notice, match="another command.*in memory"):
        assert with_index(vault, "words", True, None, search_after_another, exclude="clave") == []


@pytest.mark.parametrize("flags", [[], ["--no-index"]])
def test_a_sqlite_without_fts5_gives_one_line_and_harms_no_index(vault, cuaderno, monkeypatch, flags):
    class WithoutFts5(sqlite3.Connection):
        def execute(self, statement, *parameters):
            return super().execute(statement.replace("fts5", "absent"), *parameters)

    texts("agua", vault)
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *given, **named: connect(*given, **named, factory=WithoutFts5))
    tables.require_full_text_search.cache_clear()
    result = cuaderno("search", "agua", "--notes", vault, "--method", "words", *flags)
    assert result.exit_code == 1
    (line,) = result.stderr.splitlines()
    assert "needs a SQLite with FTS5" in line
    assert has_the_secret(vault)
