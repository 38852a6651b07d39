"""The manual's examples, run as written."""

import doctest
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from docs.generate import DOCS, refreshed

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
NEED_EXTRAS = {"models.md", "constraints.md", "checker.md", "claude.md"}
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture
def in_examples(tmp_path, monkeypatch):
    """The README names them from the clone's root."""
    shutil.copytree(DOCS / "examples", tmp_path / "examples" / "docs" / "examples")
    monkeypatch.chdir(shutil.copytree(DOCS / "examples", tmp_path / "examples", dirs_exist_ok=True))


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.full] * (page.name in NEED_EXTRAS))
        for page in PAGES
        if blocks(page, "pycon") or blocks(page, "console")
    ],
)
def test_examples_give_what_the_page_shows(page, cuaderno, service, in_examples):
    session = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "pycon")), {}, page.name, None, 0)
    assert doctest.DocTestRunner(optionflags=LOOSELY).run(session).failed == 0
    for example in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, _, shown = example.partition("\n")
        result = cuaderno(*shlex.split(command)[1:])
        shown, written = (text.replace(os.sep, "/") for text in (shown, result.stdout))
        assert doctest.OutputChecker().check_output(shown, written, LOOSELY), f"{command}\n{result.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_generated_parts_are_fresh_and_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    assert refreshed(page) == text, "run `make docs`"
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / Path(target)).exists(), target


@pytest.mark.full
def test_the_tutorial_runs(in_examples, monkeypatch):
    import nbformat
    from nbclient import NotebookClient

    monkeypatch.setenv("CUADERNO_LANG", "es")
    monkeypatch.delenv("MPLBACKEND")  # so that the kernel draws its plots inline
    tutorial = NotebookClient(nbformat.read(DOCS / "tutorial.ipynb", 4), timeout=600).execute()
    outputs = str([cell.get("outputs") for cell in tutorial.cells])
    expected = "744 (731)", "0.468", "image/png", "la energía de la energía", "línea 2", "(forzado)"
    assert [shown for shown in expected if shown not in outputs] == []
