import textwrap

import pytest

from cuaderno import InputError, Notice, read_note
from tests.notes.builders import FULL_PAGE_PICTURE, Text, lines, rule, symbol, write_pdf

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


@pytest.mark.parametrize(
    ("covered", "width", "degree", "written"),
    [("2", 6.1, [], "√2"), ("x+1", 18, [], "√(x+1)"), ("8", 6.1, [Text("3", 109, 102, size=6)], "[…]")],
)
def test_a_root_stays_with_what_it_covers(read, covered, width, degree, written):
    root = [*degree, symbol(0xD6, 105, 100), rule(106, 105, 106 + width, 105), Text(covered, 114, 106)]
    page = [Text("Esta línea va por encima.", 100), Text("Mide", 114), *root, Text("metros.", 114, 110 + width)]
    assert texts(read(page)) == ["Esta línea va por encima.", f"Mide {written} metros."]


@pytest.mark.parametrize(
    ("bar", "written"),
    [
        (rule(106.5, 105, 112.6, 105), "0,3\u0305+1"),
        (rule(106.5, 105, 125.1, 105), "0,[…]"),
        (rule(106.5, 116, 112.6, 116), "0,3+1"),
        (rule(60, 105, 300, 105), "0,3+1"),
    ],
    ids=["a digit", "a sum", "an underline", "a table's rule"],
)
def test_an_overline_is_a_bar_or_a_hole(read, bar, written):
    assert texts(read([Text("Vale 0,3+1 justo.", 114), bar])) == [f"Vale {written} justo."]


def test_a_slash_through_a_sign_negates_it(read):
    unequal = [Text("Si a", 100), Text("/", 100, 97), Text("= b, vale 1/2.", 100, 96)]
    outside = [Text("Así x", 114), Text("/", 114, 102), symbol(0xCE, 114, 101), Text("A.", 114, 112)]
    assert texts(read(unequal + outside)) == ["Si a ≠ b, vale 1/2.", "Así x ∉ A."]


def with_scripts(text, y, size=11):
    """What is between two "^" is raised."""
    pieces = enumerate(text.split("^"))
    return Text([(piece, 0.7 * size, 4) if index % 2 else (piece, size, 0) for index, piece in pieces if piece], y)


@pytest.mark.parametrize(
    ("drawn", "written"),
    [
        ("El terreno mide 30 m^2^ en total.", "El terreno mide 30 m en total."),
        ("Caben 8 m^3^ y pesan 25^2^ kilos.", "Caben 8 m³ y pesan 25 kilos."),
        ("Mide 4 m^2^ según el manual^2^ del curso.", "Mide 4 m² según el manual del curso."),
        ("Mide 4 m^2^ y pesa 25^2^ kilos.", "Mide 4 m[…] y pesa 25[…] kilos."),
        ("Caben 8 m^32^ en total.", "Caben 8 m[…] en total."),
    ],
)
def test_a_footnotes_mark_is_no_exponent(read, drawn, written):
    first = [Text(PARAGRAPHS[0], 100), with_scripts(drawn, 114), with_scripts("^2^En seco.", 760, size=8)]
    note = read(first, [with_scripts("La sala tiene 9 m^2^ de suelo.", 100)])
    assert texts(note) == [PARAGRAPHS[0], written, "En seco.", "La sala tiene 9 m² de suelo."]


@pytest.mark.parametrize("label", ["Escaneado con CamScanner", "Apuntes de clase, hoja 7"])
def test_a_scan_with_only_a_label_is_unread(read, label):
    scan = [FULL_PAGE_PICTURE, Text(label, 822, 400, size=9)]
    with pytest.warns(Notice, match="page 2 has no text"):
        note = read(lines("El agua hierve a"), scan, lines("cero grados."))
    assert [(s.text, s.kind) for s in note] == [("El agua hierve a […]", "fragment"), ("[…] cero grados.", "fragment")]
    with pytest.warns(Notice, match="page 2 has no text"):
        assert texts(read(lines("El agua hierve a"), scan)) == ["El agua hierve a […]"]
    with pytest.raises(InputError, match="OCR"):
        read(scan)


def test_text_over_a_picture_is_read_without_the_stamp(read):
    note = read([FULL_PAGE_PICTURE, Text(PARAGRAPHS[0], 300), Text("Scanned with CamScanner", 822, 400)])
    assert (texts(note), note.unread_pages) == ([PARAGRAPHS[0]], ())


@pytest.mark.parametrize("name", ["{number} {upper}", "TEMA {number}. {upper}", "{title}"])
def test_a_head_that_names_the_section_is_dropped(read, name):
    pages = []
    for number, title, text in zip((1, 3, 4), ("Volcanes", "Glaciares", "Ríos"), PARAGRAPHS, strict=True):
        section = Text(name.format(number=number, upper=title.upper(), title=title), 104, 430)
        head = [*lines("Universidad del Sur", "Facultad de Ciencias", y=90), section]
        pages.append([*head, Text(f"{number} {title}", 150, size=14, bold=True), Text(text, 170)])
    assert texts(read(*pages)) == PARAGRAPHS


@pytest.mark.parametrize(
    ("formulas", "after", "written"),
    [
        (["N = a + b"], "donde a es la tasa.", ["Se cumple la ley N = a + b donde a es la tasa."]),
        (["a = 2", "b = 3"], "Donde a es la tasa.", ["Se cumple la ley a = 2; b = 3, Donde a es la tasa."]),
        (["F = ma."], "La masa no cambia.", ["Se cumple la ley F = ma.", "La masa no cambia."]),
    ],
)
def test_a_displayed_formula_stays_in_its_sentence_without_its_number(read, formulas, after, written):
    page = lines(PARAGRAPHS[0], "Se cumple la ley")
    for index, formula in enumerate(formulas):
        page += [Text(formula, 138 + 16 * index, 270), Text(f"(2.{index})", 138 + 16 * index, 500)]
    assert texts(read([*page, Text(after, 180)])) == [PARAGRAPHS[0], *written]


def cells(*rows, y=100):
    """In columns 100 points wide and rows 16 high. The first row is bold."""
    return [
        Text(text, y + 16 * down, 76 + 100 * along, bold=down == 0)
        for down, row in enumerate(rows)
        for along, text in enumerate(row)
        if text
    ]


def test_a_table_in_one_column_is_kept_from_the_prose_in_the_other(read):
    table = cells(("Roca", "Dureza"), *((f"Tipo {letter}", "7") for letter in "ABCDEFG"))
    head = [Text("Facultad", 70, 76), Text("Geología", 70, 400)]
    note = read([*head, *table, *column(" ".join(PARAGRAPHS[:2]), 300, y=101)])
    assert texts(note)[-9:] == [*(f"Roca: Tipo {letter}; Dureza: 7" for letter in "ABCDEFG"), *PARAGRAPHS[:2]]


def test_a_table_that_opens_a_page_has_headings_unless_it_may_go_on(read):
    def table(*rows):
        return [cell._replace(bold=False) for cell in cells(*rows)]

    note = read(
        lines(PARAGRAPHS[0]), table(("Roca", "Color"), ("Yeso", "Blanco")), table(("Jade", "Verde"), ("Oro", "Gualda"))
    )
    assert texts(note)[1:] == ["Roca: Yeso; Color: Blanco", "Jade; Verde", "Oro; Gualda"]


CLIMATE = [("Ciudad", "Temperatura", ""), ("", "Mín", "Máx"), ("Lima", "15", "27"), ("", "9", "20")]


def test_merged_cells_of_a_ruled_table_are_spread(read):
    level = [rule(left, y, 372, y) for left, y in [(72, 88), (172, 104), (72, 120), (172, 136), (72, 152)]]
    upright = [rule(x, top, x, 152) for x, top in [(72, 88), (172, 88), (272, 104), (372, 88)]]
    assert texts(read(cells(*CLIMATE) + level + upright)) == [
        "Ciudad: Lima; Temperatura, Mín: 15; Temperatura, Máx: 27",
        "Ciudad: Lima; Temperatura, Mín: 9; Temperatura, Máx: 20",
    ]


def test_merged_headings_with_no_rules_are_not_guessed(read):
    assert texts(read(cells(*CLIMATE))) == ["Ciudad; Temperatura", "Mín; Máx", "Lima; 15; 27", "9; 20"]


def test_text_that_a_line_strikes_out_is_left_out_and_a_drawing_strikes_nothing(read):
    words = [Text("La capital es", 100), Text("Lima", 100, x=140), Text("Quito.", 100, x=168)]
    assert texts(read([*words, rule(140, 97, 164, 97)])) == ["La capital es Quito."]
    assert texts(read([*words, rule(20, 97, 500, 97)])) == ["La capital es Lima Quito."]


def test_text_that_an_annotation_strikes_out_is_left_out(tmp_path):
    import pypdfium2
    import pypdfium2.raw as pdfium

    document = pypdfium2.PdfDocument(write_pdf(tmp_path / "a.pdf", lines("Plutón es un planeta.", "Marte es rojo.")))
    page = document[0]
    text = page.get_textpage()
    left, bottom, _, top = text.get_charbox(0, loose=True)
    right = text.get_charbox(len("Plutón es un planeta"), loose=True)[2]
    annotation = pdfium.FPDFPage_CreateAnnot(page, pdfium.FPDF_ANNOT_STRIKEOUT)
    corners = pdfium.FS_QUADPOINTSF(left, top, right, top, left, bottom, right, bottom)
    pdfium.FPDFAnnot_AppendAttachmentPoints(annotation, corners)
    pdfium.FPDFPage_CloseAnnot(annotation)
    document.save(tmp_path / "struck.pdf")
    assert texts(read_note(tmp_path / "struck.pdf")) == ["Marte es rojo."]


def test_the_border_of_a_tight_box_is_no_overline(read):
    box = [rule(71, 90, 84, 90), rule(71, 103, 84, 103), rule(71, 90, 71, 103), rule(84, 90, 84, 103)]
    assert texts(read([Text("xy", 100), Text("es el producto.", 100, x=88), *box])) == ["xy es el producto."]
