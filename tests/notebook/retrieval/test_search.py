import json
import os
import subprocess
import sys
import unicodedata
from urllib.parse import unquote

import pytest

from cuaderno import InputError, read_note, search
from cuaderno.reports.quotes import quote_lines
from cuaderno.reports.terminal import as_text
from tests.vault import write_vault


def first(query, notes, **options):
    return search(query, notes, **{"method": "words"} | options)[0]


@pytest.mark.parametrize(
    ("query", "link"),
    [
        ("¿Qué es un deadlock?", "[[Interbloqueo#Definición]]"),  # an alias
        ("condiciones del interbloqueo", "[[Interbloqueo#Condiciones]]"),  # a title and a heading
        ("PAGINACION", "[[Paginación]]"),
        (unicodedata.normalize("NFD", "paginación"), "[[Paginación]]"),
        ("que es un semafro", "[[Semáforo]]"),
        ("interbolqueo", "[[Interbloqueo#Definición]]"),
    ],
)
def test_a_note_is_found_by_what_the_vault_calls_it(notes_folder, query, link):
    assert first(query, notes_folder).link == link


def test_a_note_is_found_by_the_words_of_the_links_to_it(notes_folder):
    assert "[[Intercambio]]" in [quote.link for quote in search("que es el swapping", notes_folder, method="words")]


def test_a_real_word_is_not_taken_for_a_typo(notes_folder):
    assert first("mrcos", notes_folder).text == first("marcos", notes_folder).text
    assert search("mancos", notes_folder, method="words") == []


def test_a_list_is_quoted_whole_with_its_lead_in_and_its_place(notes_folder):
    quote = first("espera circular", notes_folder)
    assert quote.text.splitlines() == [
        "Solo puede darse si se cumplen cuatro condiciones:",
        "1. Exclusión mutua",
        "2. Retención y espera",
        "3. Ausencia de expropiación",
        "4. Espera circular",
    ]
    assert (quote.path, quote.line, quote.end_line) == (notes_folder / "Procesos/Interbloqueo.md", 10, 15)
    assert quote.headings == ("Definición", "Condiciones")
    assert set(quote.sentences) <= set(read_note(notes_folder))


def test_a_formula_comes_with_its_sentence_and_its_symbols(notes_folder):
    text = first("instante de llegada", notes_folder).text
    assert "se calcula como $$T = t_f - t_0$$\ndonde $t_f$ es el instante final" in text


def test_code_is_quoted_but_not_an_editors_query(notes_folder):
    quote = first("sintaxis de semáforo", notes_folder)
    assert (quote.text, quote.line, quote.end_line) == ("sem_wait(&turno);", 5, 7)
    assert search("secreto", notes_folder, method="words") == []


def test_a_long_paragraph_is_parted_between_sentences():
    sentences = [f"La regla{number} del reglamento trata de un asunto distinto de los demás." for number in range(40)]
    text = first("regla27", " ".join(sentences)).text
    assert sentences[27] in text
    assert text in " ".join(sentences)
    assert text.endswith("demás.")
    assert len(text) < 800


def test_an_item_deep_in_a_long_list_brings_the_whole_list():
    items = [f"- El puerto{number} sirve a un servicio distinto de los otros" for number in range(40)]
    assert first("puerto33", "\n".join(["Los puertos son:", *items])).text.splitlines()[1:] == items


def test_a_list_of_many_screens_is_cut_between_items_and_marked():
    items = [f"- El puerto{number} sirve a un servicio distinto de los otros" for number in range(400)]
    lead_in, before, *shown, after = first("puerto200", "\n".join(["Los puertos son:", *items])).text.splitlines()
    assert (lead_in, before, after) == ("Los puertos son:", "[…]", "[…]")
    assert items[200] in shown
    assert set(shown) < set(items)


def test_an_endless_sentence_is_never_cut_inside_a_formula():
    text = " ".join(f"dato{number} $a + b = {number}$" for number in range(2000))
    quote = first("dato1000", text)
    assert quote.text.count("$") % 2 == 0
    assert quote.text.count("[…]") == 2
    assert len(quote.text) < 700


@pytest.mark.parametrize(
    "query", ['"', "marcos OR", "NEAR(marcos", "body:marcos*", "-^marcos", "'; DROP TABLE notes; --", "\0\udc80", "¿?"]
)
def test_a_question_is_text(notes_folder, query):
    found = search(query, notes_folder, method="words")
    assert bool(found) == ("marcos" in query)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"query": " "}, "empty"),
        ({"query": 3}, "must be a str"),
        ({"k": 0}, "k must be"),
        ({"method": "bm25"}, "words or meaning"),
        ({"notes": 3}, "a note is"),
    ],
)
def test_bad_arguments(notes_folder, arguments, message):
    with pytest.raises(InputError, match=message):
        search(**{"query": "marcos", "notes": notes_folder, "method": "words"} | arguments)


@pytest.mark.parametrize("command", ["search", "ask"])
def test_no_notes_is_one_line(cuaderno, tmp_path, command):
    write_vault(tmp_path / "stubs", {"a.md": "", "b.md": "# Solo un título"})
    for path, message in [("stubs", "no readable note"), ("stubs/a.md", "empty"), ("nowhere", "no such file")]:
        result = cuaderno(command, "marcos", "--notes", tmp_path / path, "--method", "words")
        assert (result.exit_code, len(result.stderr.splitlines()), result.stdout) == (2, 1, "")
        assert message in result.stderr


def test_notes_with_one_name_get_links_that_tell_them_apart(tmp_path):
    write_vault(
        tmp_path / "v", {"a/Resumen.md": "# Uno | dos\nLos gatos duermen.", "b/Resumen.md": "Los perros ladran."}
    )
    assert first("gatos", tmp_path / "v").link == "[[a/Resumen#Uno dos]]"


@pytest.mark.linux
def test_a_file_name_that_is_not_text(tmp_path):
    path = write_vault(tmp_path / "v", {os.fsdecode(b"caf\xe9.md"): "Los gatos duermen mucho."})
    assert first("gatos", path).path.read_text() == "Los gatos duermen mucho."


def test_the_source_is_a_link_only_in_a_terminal(notes_folder, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    quote = first("espera circular", notes_folder)
    assert "\x1b" not in as_text(list(quote_lines(quote, "en")))
    assert f"\x1b]8;;{quote.path.as_uri()}\x1b\\[[Interbloqueo" in as_text(list(quote_lines(quote, "en")), True)
    (notes_folder / ".obsidian").mkdir()
    assert unquote(quote.address) == f"obsidian://open?path={quote.path}#Condiciones"


def test_the_command(cuaderno, notes_folder):
    arguments = "search", "procesos", "--note", notes_folder, "--method", "words", "-k", 2
    data = json.loads(cuaderno(*arguments, "--json").stdout)
    assert (data["method"], len(data["results"])) == ("words", 2)
    assert data["results"][0]["score"] >= data["results"][1]["score"]
    shown = cuaderno(*arguments).stdout
    assert all(result["link"] in shown and result["path"] in shown for result in data["results"])


@pytest.mark.parametrize("name", ["a.md", pytest.param("a\x1b[2J.md", marks=pytest.mark.posix)])
def test_a_notes_text_cannot_drive_the_terminal(cuaderno, tmp_path, name):
    write_vault(tmp_path / "v", {name: "Los gatos \x1b]0;x\x1b\\ duermen.\n\n```\n\x1b[2J\n```"})
    assert "\x1b" not in cuaderno("search", "gatos", "--notes", tmp_path / "v", "--method", "words").stdout


def test_search_stays_a_function_whatever_was_imported_first():
    code = "import cuaderno.notebook.ask; from cuaderno import search; assert callable(search)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.full
@pytest.mark.parametrize(
    ("query", "link"),
    [
        ("Who invented the semaphore?", "[[Semáforo]]"),
        ("How big is a page of memory?", "[[Paginación]]"),
        ("programas atascados eternamente aguardándose entre sí", "[[Interbloqueo#Definición]]"),
    ],
)
def test_by_meaning_a_paraphrase_or_another_language_is_found(notes_folder, query, link):
    assert first(query, notes_folder, method=None).link == link


def test_what_a_thing_is_comes_from_its_notes_opening(tmp_path):
    details = "\n\n".join(f"## Parte {n}\n\nTCP numera lo que TCP envía, y TCP lo confirma ({n})." for n in range(5))
    write_vault(tmp_path / "v", {"TCP.md": f"Es un protocolo de transporte.\n\n{details}"})
    assert first("que es TCP", tmp_path / "v").text == "Es un protocolo de transporte."


@pytest.mark.parametrize("card", ["{}::{}\n", "{} #flashcard\n?\n{}.\n\n", "**{}**\n\n{}.\n\n"])
def test_a_flashcard_is_quoted_with_its_answer_and_no_other(card):
    cards = [(f"¿Qué hace la enzima{number}?", f"Corta el enlace{number}") for number in range(6)]
    text = first("enzima3", "".join(card.format(*pair) for pair in cards)).text
    assert " ".join(text.split()).strip("- .") == "¿Qué hace la enzima3? Corta el enlace3"


def test_an_outliners_page_is_not_one_list():
    page = "".join(f"- Tema{number}\n\t- {'Un detalle más del mismo asunto. ' * 8}\n" for number in range(6))
    text = first("tema3", page).text
    assert (text.count("Tema"), text.count("detalle")) == (1, 8)
