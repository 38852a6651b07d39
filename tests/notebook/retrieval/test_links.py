import time
from pathlib import Path
from timeit import timeit
from urllib.parse import unquote

import pytest

from cuaderno import read_note, search
from cuaderno.notebook.summarize.links import LinkGraph
from cuaderno.notes import note_from_text
from tests.vault import write_vault

OBSIDIAN = {".obsidian/app.json": "{}"}


def best(query, notes):
    return search(query, notes, k=1, method="words")[0]


@pytest.mark.parametrize(
    ("headings", "anchor"),
    [
        (["# Pilas", "## Ejemplo", "# Colas"], "Colas"),
        (["# Pilas", "## Ejemplo", "# Colas", "## Ejemplo"], "Colas#Ejemplo"),
        (["# Pilas", "## ejemplo:", "# Colas", "## Ejemplo"], "Colas#Ejemplo"),
        (["# Pilas", "## Uso", "### Ejemplo", "# Colas", "## Uso", "### Ejemplo"], "Colas#Uso#Ejemplo"),
        (["# Colas", "## Colas"], "Colas#Colas"),
        # No link reaches these, so it leads to what holds them.
        (["# Colas", "## Ejemplo", "## Uso", "## Ejemplo"], "Colas"),
        (["# Lenguajes", "## C", "## C++"], "Lenguajes"),
        (["# Ejemplo", "# Uso", "# Ejemplo"], ""),
    ],
)
def test_a_link_never_leads_to_an_earlier_equal_heading(tmp_path, headings, anchor):
    text = "\nEl agua hierve.\n".join(headings) + "\nEl gato duerme."
    vault = write_vault(tmp_path / "vault", OBSIDIAN | {"a.md": text})
    section = f"#{anchor}" if anchor else ""
    for notes in (vault, read_note(vault)):
        quote = best("gato", notes)
        assert quote.link == f"[[a{section}]]"
        assert unquote(quote.address) == f"obsidian://open?path={vault / 'a.md'}{section}"


def test_a_note_that_no_link_can_name_is_opened_as_a_file(tmp_path, cuaderno):
    notes = {"C.md": "# básico\nEl agua hierve.", "C# básico.md": "# Tipos\nEl gato duerme."}
    vault = write_vault(tmp_path / "vault", OBSIDIAN | notes)
    quote = best("gato", vault)
    assert (quote.link, quote.address) == ("", (vault / "C# básico.md").as_uri())
    assert "[[C# básico" not in cuaderno("summarize", vault).stdout


@pytest.mark.parametrize("searched", [".", "curso/redes", "curso/redes/Tema 1.md"])
def test_a_link_has_its_folders_if_the_vault_has_a_namesake(tmp_path, searched):
    notes = {"curso/redes/Tema 1.md": "El gato duerme.", "otro/tema 1.md": "El agua hierve."}
    vault = write_vault(tmp_path / "vault", OBSIDIAN | notes)
    assert best("gato", vault / searched).link == "[[curso/redes/Tema 1]]"
    (vault / "otro/tema 1.md").unlink()
    assert best("gato", vault / searched).link == "[[Tema 1]]"


def test_a_sheet_links_past_a_namesake_outside_its_folder(tmp_path, cuaderno):
    notes = {"redes/Tema 1.md": "El gato duerme en el tejado de la casa.", "otro/Tema 1.md": "El agua hierve."}
    vault = write_vault(tmp_path / "vault", OBSIDIAN | notes)
    assert "[[redes/Tema 1]]" in cuaderno("summarize", vault / "redes").stdout


def test_a_link_to_another_folder_counts_for_no_namesake():
    graph = LinkGraph({Path("redes/a.md"): ["otro/b", "redes/c"], Path("redes/b.md"): [], Path("redes/c.md"): []})
    assert graph.backlinks == {Path("redes/c.md"): 1}


@pytest.mark.parametrize(
    "names", [["Tema 2", "Tema 10"], ["Sección 2", "SECCIÓN 10"], ["Part 2", "Part 10"], ["02 b", "10 a"]]
)
def test_numbered_notes_keep_their_order(names):
    first, second = (Path(f"{name}.md") for name in names)
    assert LinkGraph({first: [second.stem], second: []}).notes_in_order([second, first]) == [first, second]


def wide_table(columns):
    return "".join(
        "|" + "|".join(cell.format(n) for n in range(columns)) + "|\n" for cell in ("c{}", "-", "v{}", "w{}")
    )


def page_of_links(count):
    """With no stop, they are one sentence of as many lines."""
    return "".join(f"[la nota {n}, que trata del agua](n{n}.md)\n" for n in range(count)) + "\nEl agua hierve."


@pytest.mark.parametrize("page", [wide_table, page_of_links])
def test_time_grows_in_step_with_size(page):
    def seconds(size):
        text = page(size)
        # timeit stops the garbage collector, whose time depends on what earlier tests have left.
        return timeit(lambda: search("agua", note_from_text(text), method="words"), timer=time.process_time, number=1)

    seconds(10)
    # Once if linear, and up to 16 times if quadratic. A single small one is too quick for Windows' clock.
    assert min(seconds(8000), seconds(8000)) < 4 * sum(seconds(500) for _ in range(16))
