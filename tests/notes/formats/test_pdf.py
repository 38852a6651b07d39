import textwrap

import pytest

from cuaderno import Notice, read_note
from tests.notes.builders import Text, lines, write_pdf

PARAGRAPHS = [
    "Los volcanes expulsan lava y gases cuando la presión del magma vence a la roca que los cubre.",
    "Los glaciares avanzan despacio por los valles y arrastran piedras que pulen todo el fondo.",
    "Los ríos llevan hasta el mar la arena que el viento y la lluvia arrancan de las montañas.",
]


@pytest.fixture
def read(tmp_path):
    return lambda *pages: read_note(write_pdf(tmp_path / "a.pdf", *pages))


def texts(note):
    return [sentence.text for sentence in note]


def column(text, x, y=140):
    return lines(*textwrap.wrap(text, 28), x=x, y=y)


def test_accents_broken_words_and_page_numbers(read):
    first = lines("La distribuci´on del a˜no es sim´etrica y se", "1")
    note = read(first, lines("repite. Tiene una proba-", "bilidad alta.", "2"))
    expected = [("La distribución del año es simétrica y se repite.", 1, 2), ("Tiene una probabilidad alta.", 2, 2)]
    assert ([(s.text, s.line, s.end_line) for s in note], note.unit) == (expected, "page")


def test_an_accent_drawn_over_its_letter(read):
    assert texts(read([Text("El acido quema.", 100), Text("´", 100, x=86.5)])) == ["El ácido quema."]


@pytest.mark.parametrize(
    ("script", "size", "rise", "written"),
    [
        ("9", 7, 4, "⁹"),
        ("-12", 7, 5, "⁻¹²"),
        ("2", 7, -2, "₂"),
        ("3", 11, 5, "³"),
        ("kt", 7, 4, "^(kt)"),
        ("5", 8, 0, "5"),
    ],
)
def test_raised_and_lowered_text(read, script, size, rise, written):
    line = Text([("El valor es 10", 11, 0), (script, size, rise), (" en total.", 11, 0)], 114)
    note = read([Text("Esta línea va encima.", 100), line, Text("Esta va debajo.", 128)])
    assert texts(note) == ["Esta línea va encima.", f"El valor es 10{written} en total.", "Esta va debajo."]


def test_a_fraction_is_a_hole_and_not_its_parts_in_turn(read):
    fraction = [Text("a + b", 122, 230), Text("x =", 130, 200), Text("2", 138, 240)]
    note = read([Text("La media vale", 100), *fraction, Text("donde ambos son datos.", 160)])
    assert [(s.text, s.kind) for s in note] == [("La media vale […] donde ambos son datos.", "fragment")]


def test_pages_with_no_text_are_named_and_no_sentence_crosses_them(read):
    with pytest.warns(Notice, match="pages 2–3 have no text"):
        note = read(lines("El agua hierve a"), [], [Text("3", 800, 300)], lines("cero grados. Ya está."))
    assert note.unread_pages == (2, 3)
    assert [(s.text, s.kind) for s in note] == [
        ("El agua hierve a […]", "fragment"),
        ("[…] cero grados.", "fragment"),
        ("Ya está.", "prose"),
    ]


@pytest.mark.parametrize(
    "furniture",
    [
        lambda page: [Text("Curso de Geología", 780), Text("Uso interno.", 794), Text(f"Página {page} de 2", 808)],
        lambda page: [Text("Facultad de Ciencias", 40, size=14, bold=True), Text(f"Tema 4, hoja {page}", 56, size=9)],
        lambda page: [Text(f"{page + 30}", 70), Text(["Rocas", "Minerales"][page - 1], 70, 400)],
        lambda page: [Text("Todos los derechos reservados.", 700), Text(f"- {page} -", 730, 290)],
    ],
)
def test_heads_and_feet_are_dropped_even_from_two_pages(read, furniture):
    first = lines("El granito es una roca dura.", "Se forma cuando el magma se enfría bajo la")
    note = read(first + furniture(1), furniture(2) + lines("superficie de la Tierra.", "Tiene cuarzo."))
    assert [(s.text, s.line, s.end_line) for s in note] == [
        ("El granito es una roca dura.", 1, 1),
        ("Se forma cuando el magma se enfría bajo la superficie de la Tierra.", 1, 2),
        ("Tiene cuarzo.", 2, 2),
    ]


def test_text_that_only_resembles_a_head_stays(read):
    pages = [[Text(f"Ejercicio {n}", 100, bold=True), Text(f"Calcula el área del caso {n}.", 130)] for n in (1, 2, 3)]
    assert [(s.headings, s.text) for s in read(*pages)] == [
        ((f"Ejercicio {n}",), f"Calcula el área del caso {n}.") for n in (1, 2, 3)
    ]


@pytest.mark.parametrize(
    ("before", "after", "word"),
    [
        *((first, second, f"{first}-{second}") for first, second in [("físico", "químico"), ("histórico", "social")]),
        *((first, second, f"{first}-{second}") for first, second in [("cliente", "servidor"), ("1914", "1918")]),
        ("Navier", "Stokes", "Navier-Stokes"),
        *((first, second, first + second) for first, second in [("rápida", "mente"), ("mate", "ria"), ("célu", "la")]),
        *((first, second, first + second) for first, second in [("sobre", "carga"), ("trans", "portadoras")]),
        *((first, second, first + second) for first, second in [("cono", "cidos"), ("PRO", "GRAMA")]),
    ],
)
def test_a_hyphen_at_a_lines_end_stays_only_if_it_is_the_words(read, before, after, word):
    note = read(lines(f"En el curso hay un tema que se llama {before}-", f"{after} y es largo."))
    assert texts(note) == [f"En el curso hay un tema que se llama {word} y es largo."]


def test_the_documents_own_spelling_decides_a_hyphen(read):
    note = read(lines("Envía un e-mail al grupo y después otro e-", "mail al tutor."))
    assert note.text == "Envía un e-mail al grupo y después otro e-mail al tutor."


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("order", [lambda text: (text.y, text.x), lambda text: (text.x, text.y), lambda text: -text.x])
def test_columns_are_read_in_turn_however_they_are_drawn(read, order, count):
    columns = [text for index in range(count) for text in column(PARAGRAPHS[index], 50 + 170 * index)]
    above = "Esta frase cruza toda la página por encima de las columnas, de un lado hasta el otro."
    below = "Esta otra también la cruza entera, pero lo hace por debajo de todas las columnas del texto."
    note = read([Text(above, 100, 50), *sorted(columns, key=order), Text(below, 240, 50)])
    assert texts(note) == [above, *PARAGRAPHS[:count], below]


def test_a_sentence_runs_from_one_column_into_the_next(read):
    wrapped = textwrap.wrap(" ".join(PARAGRAPHS), 28)
    assert texts(read(lines(*wrapped[:5]) + lines(*wrapped[5:], x=300))) == PARAGRAPHS


def test_a_table_is_read_across_and_not_as_columns(read):
    rows = [("Tipo de roca", "Cómo se forma"), ("Roca ígnea intrusiva", "El magma se enfría"), ("Caliza", "Por capas")]
    cells = [Text(text, 100 + 16 * y, 72 + 200 * x) for y, cells in enumerate(rows) for x, text in enumerate(cells)]
    assert texts(read(cells)) == [
        "Tipo de roca: Roca ígnea intrusiva; Cómo se forma: El magma se enfría",
        "Tipo de roca: Caliza; Cómo se forma: Por capas",
    ]


def test_headings_give_sections(read):
    page = [Text("Geología", 90, size=20), Text("1. Relieve", 130, size=14, bold=True), Text(PARAGRAPHS[0], 150)]
    page += [Text("Hielo", 180, bold=True), Text(PARAGRAPHS[1], 194), Text("2. Agua", 230, size=14, bold=True)]
    page += [Text(PARAGRAPHS[2], 250), Text("Gracias", 300, size=20)]
    assert [(s.text, s.headings) for s in read(page)] == [
        (PARAGRAPHS[0], ("Geología", "1. Relieve")),
        (PARAGRAPHS[1], ("Geología", "1. Relieve", "Hielo")),
        (PARAGRAPHS[2], ("Geología", "2. Agua")),
        ("Gracias", ("Geología", "2. Agua")),
    ]


def test_bullets_may_be_characters_or_shapes(read):
    drawn_bullet = f"100 {842 - 128 + 2} 3 3 re f"
    page = [Text("Hay dos tipos:", 100), Text("•", 114), Text("rocas duras", 114, 90), drawn_bullet]
    note = read([*page, Text("como el granito", 128, 110), Text("•", 142), Text("rocas blandas", 142, 90)])
    assert [(s.text, s.depth) for s in note] == [
        ("Hay dos tipos:", 0),
        ("rocas duras", 1),
        ("como el granito", 2),
        ("rocas blandas", 1),
    ]


def test_a_footnote_and_a_watermark_stay_out_of_the_sentence(read):
    watermark = "BT /Plain 40 Tf 0.7 0.7 -0.7 0.7 100 600 Tm (BORRADOR) Tj ET"
    first = [*lines(PARAGRAPHS[0], "El resto del texto sigue en la"), watermark, Text("Es una nota.", 760, size=8)]
    assert texts(read(first, lines("otra página."))) == [
        PARAGRAPHS[0],
        "El resto del texto sigue en la otra página.",
        "Es una nota.",
    ]


def test_a_page_that_is_turned(read):
    drawn = [f"BT /Plain 11 Tf 0 1 -1 0 {x} 72 Tm ({text}) Tj ET" for x, text in [(100, "La hoja se"), (114, "gira.")]]
    assert texts(read(drawn)) == ["La hoja se gira."]


@pytest.mark.parametrize("drop", [0, 7, 14], ids=["top", "middle", "bottom"])
def test_a_cell_of_several_lines_is_not_mixed_with_its_neighbour(read, drop):
    page = [Text("Roca", 100), Text("Origen", 100, 200)]
    page += [Text("Basalto", 124 + drop), *lines("Lava que se enfría", "muy deprisa", y=124, x=200)]
    page += [Text("Mármol", 162 + drop), *lines("Caliza que cambia", "con el calor", y=162, x=200)]
    assert texts(read(page)) == [
        "Roca: Basalto; Origen: Lava que se enfría muy deprisa",
        "Roca: Mármol; Origen: Caliza que cambia con el calor",
    ]
