import pytest

from cuaderno import InputError, read_note
from tests.notes.builders import cell, paragraph, row, run, table, write_docx

MERGE_DOWN = '<w:vMerge w:val="restart"/>'
MERGED = cell("", "<w:vMerge/>")
TWO_WIDE = '<w:gridSpan w:val="2"/>'


@pytest.fixture
def read(tmp_path):
    return lambda body, **parts: read_note(write_docx(tmp_path / "a.docx", body, **parts))


def texts(note):
    return [sentence.text for sentence in note]


def styled(text, style):
    return paragraph(text, f'<w:pStyle w:val="{style}"/>')


def style(style_id, name, content=""):
    return f'<w:style w:styleId="{style_id}"><w:name w:val="{name}"/>{content}</w:style>'


def bold(text):
    return run(text, "<w:b/>")


def math(text, properties=""):
    return f"<m:r><m:rPr>{properties}</m:rPr><m:t>{text}</m:t></m:r>"


def test_paragraphs_equations_and_rows_are_numbered(read):
    body = styled("Tema", "Heading1") + paragraph("Un año. Dos.")
    body += paragraph(f"{run('Si ')}<m:oMath>{math('x')}</m:oMath>{run(' crece, baja.')}")
    note = read(body + table(row("Capa", "Uso"), row("Red", "Rutas")))
    assert [(s.text, s.line, s.kind) for s in note] == [
        ("Un año.", 2, "prose"),
        ("Dos.", 2, "prose"),
        ("Si $x$ crece, baja.", 3, "prose"),
        ("Capa: Red; Uso: Rutas", 5, "row"),
    ]
    assert note.sentences[0].headings == ("Tema",)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        pytest.param(
            [row("Reino", "Grupo", "Patas"), row(cell("Animal", MERGE_DOWN), "Aves", "2"), row(MERGED, "Arañas", "8")],
            ["Reino: Animal; Grupo: Aves; Patas: 2", "Reino: Animal; Grupo: Arañas; Patas: 8"],
            id="merged down",
        ),
        pytest.param(
            [row("Día", "Mañana", "Tarde", "Aula"), row("Lunes", cell("Taller", TWO_WIDE), "B2")],
            ["Día: Lunes; Mañana / Tarde: Taller; Aula: B2"],
            id="merged across",
        ),
        pytest.param(
            [
                row(cell("Ciudad", MERGE_DOWN), cell("Grados", TWO_WIDE)),
                row(MERGED, "Mín", "Máx"),
                row("Lima", "9", "27"),
            ],
            ["Ciudad: Lima; Grados, Mín: 9; Grados, Máx: 27"],
            id="two rows of headings",
        ),
        pytest.param(
            [row(cell("Metales", TWO_WIDE)), row("Nombre", "Signo"), row(cell("Nobles", TWO_WIDE)), row("Oro", "Au")],
            ["Metales", "Nobles", "Nombre: Oro; Signo: Au"],
            id="a caption and a row across",
        ),
        pytest.param(
            [row("A", "B", "C"), row("2", "3", properties='<w:gridBefore w:val="1"/>')],
            ["B: 2; C: 3"],
            id="a row that starts late",
        ),
        pytest.param(
            [row("Gas", "Datos", "Uso"), row("Helio", cell(table(row("Masa", "4"), row("Z", "2"))), "globos")],
            ["Gas: Helio; Datos: (Masa; 4) (Z; 2); Uso: globos"],
            id="nested",
        ),
        pytest.param(
            [row(bold("Autor"), "Borges"), row(bold("Obra"), "Ficciones")],
            ["Autor; Borges", "Obra; Ficciones"],
            id="headings down the side",
        ),
        pytest.param(
            [row(bold("Lo que hay que medir"), bold("Con qué")), row("Masa", "balanza")],
            ["Lo que hay que medir: Masa; Con qué: balanza"],
            id="long headings in bold",
        ),
        pytest.param(
            [row("País", "2020", "2021"), row("Perú", "1", "2", properties="<w:del/>"), row("Chile", "3", "4")],
            ["País: Chile; 2020: 3; 2021: 4"],
            id="years, and a deleted row",
        ),
        pytest.param([row(cell(paragraph("Es un recuadro. Sigue.")))], ["Es un recuadro.", "Sigue."], id="a frame"),
    ],
)
def test_each_cell_is_under_its_own_heading(read, rows, expected):
    assert texts(read(table(*rows))) == expected


@pytest.mark.parametrize(
    "gone",
    [
        *(run("no ", f"<w:{name}/>") for name in ("strike", "dstrike", "vanish")),
        run("no ", '<w:rStyle w:val="Hija"/>'),
        "<w:del><w:r><w:delText>no </w:delText></w:r></w:del>",
        f"<w:moveFrom>{run('no ')}</w:moveFrom>",
        "<w:r><w:instrText>PAGEREF no</w:instrText></w:r>",
    ],
)
def test_only_standing_text_is_read(read, gone):
    styles = style("Oculto", "Oculto", "<w:rPr><w:vanish/></w:rPr>")
    styles += style("Hija", "Hija", '<w:basedOn w:val="Oculto"/>')
    unstruck = run("flota", '<w:strike w:val="0"/><w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange>')
    body = paragraph(f"{run('El hielo ')}{gone}<w:ins>{unstruck}</w:ins>{run('.')}") + styled("Secreto.", "Hija")
    assert texts(read(body, styles=styles)) == ["El hielo flota."]


def test_a_paragraph_whose_end_was_deleted_runs_on(read):
    assert texts(read(paragraph("El hielo ", "<w:rPr><w:del/></w:rPr>") + paragraph("flota."))) == ["El hielo flota."]


def test_headings_in_a_spanish_word(read):
    styles = style("Ttulo", "Title") + style("Ttulo1", "heading 1") + style("x", "Título 2") + style("TDC1", "toc 1")
    styles += style("Propio", "Propio", '<w:pPr><w:outlineLvl w:val="2"/></w:pPr>')
    body = styled("Química", "Ttulo") + styled("Gases 3", "TDC1") + styled("Gases", "Ttulo1") + styled("Nobles", "x")
    note = read(body + styled("Helio", "Propio") + paragraph("No arde."), styles=styles)
    assert [(s.text, s.headings) for s in note] == [("No arde.", ("Química", "Gases", "Nobles", "Helio"))]
    assert note.title == "Química"


def test_raised_and_lowered_runs(read):
    up, down = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'
    content = run("Hay 10") + run("-", up) + run("12", up) + run(" g de CO") + run("2", down)
    content += run(" en el 1") + run("er", up) + run(" caso, y e") + run("kt", up) + run(".")
    assert texts(read(paragraph(content))) == ["Hay 10⁻¹² g de CO₂ en el 1er caso, y e^(kt)."]


def test_lists_keep_their_depth_and_numbers(read):
    def item(text, level):
        return paragraph(text, f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>')

    levels = '<w:lvl w:ilvl="0"><w:numFmt w:val="decimal"/></w:lvl><w:lvl w:ilvl="1"><w:numFmt w:val="bullet"/></w:lvl>'
    numbering = f'<w:abstractNum w:abstractNumId="7">{levels}</w:abstractNum>'
    numbering += '<w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num>'
    note = read(paragraph("Pasos") + item("Medir", 0) + item("con regla", 1) + item("Dividir", 0), numbering=numbering)
    assert [(s.kind, s.depth, s.marker) for s in note] == [
        ("fragment", 0, ""),
        ("item", 1, "1."),
        ("item", 2, "-"),
        ("item", 1, "2."),
    ]


def test_a_text_box_is_read_once_and_a_footnote_last(read):
    box = f"<w:drawing><w:txbxContent>{paragraph('Es un recuadro.')}</w:txbxContent></w:drawing>"
    versions = (
        f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
    )
    body = paragraph(f'{run("Es el texto.")}<w:r><w:footnoteReference w:id="2"/>{versions}</w:r>')
    notes = "".join(f'<w:footnote w:id="{n}">{paragraph(f"Es la nota {n}.")}</w:footnote>' for n in (2, 3))
    assert texts(read(body, footnotes=notes)) == ["Es el texto.", "Es un recuadro.", "Es la nota 2."]


@pytest.mark.parametrize(
    ("equation", "latex"),
    [
        (f"<m:f><m:num>{math('Δx')}</m:num><m:den>{math('2')}</m:den></m:f>", r"\frac{\Delta x}{2}"),
        (f"<m:sSup><m:e>{math('ab')}</m:e><m:sup>{math('−1')}</m:sup></m:sSup>", "{ab}^{-1}"),
        (f"<m:rad><m:deg/><m:e>{math('𝑥')}</m:e></m:rad>", r"\sqrt{x}"),
        (f"<m:rad><m:deg>{math('3')}</m:deg><m:e>{math('8')}</m:e></m:rad>", r"\sqrt[3]{8}"),
        (
            f"<m:nary><m:sub>{math('0')}</m:sub><m:sup>{math('∞')}</m:sup><m:e>{math('f')}</m:e></m:nary>",
            r"\int_{0}^{\infty}f",
        ),
        (f'<m:nary><m:naryPr><m:chr m:val="∑"/></m:naryPr><m:e>{math("x")}</m:e></m:nary>', r"\sum x"),
        (f"<m:d><m:e>{math('a+b')}</m:e></m:d>", r"\left(a+b\right)"),
        (
            f'<m:d><m:dPr><m:begChr m:val="{{"/><m:endChr m:val=""/></m:dPr><m:e>{math("a")}</m:e></m:d>',
            r"\left\{a\right.",
        ),
        (f'<m:acc><m:accPr><m:chr m:val="\u0305"/></m:accPr><m:e>{math("x")}</m:e></m:acc>', r"\bar{x}"),
        (f"<m:func><m:fName>{math('sen')}</m:fName><m:e>{math('θ')}</m:e></m:func>", r"\operatorname{sen}\theta"),
        (f"<m:limLow><m:e>{math('lim')}</m:e><m:lim>{math('n→∞')}</m:lim></m:limLow>", r"\lim_{n\to\infty}"),
        (f"<m:m><m:mr><m:e>{math('1')}</m:e><m:e>{math('2')}</m:e></m:mr></m:m>", r"\begin{matrix} 1 & 2 \end{matrix}"),
        (math("5%") + math("de 3$", "<m:nor/>") + f"<w:del>{math('no')}</w:del>", r"5\%\text{de 3\$}"),
    ],
)
def test_equations_become_latex(read, equation, latex):
    assert texts(read(paragraph(f"{run('Vale ')}<m:oMath>{equation}</m:oMath>{run('.')}"))) == [f"Vale ${latex}$."]


def test_a_displayed_equation_joins_its_sentence(read):
    displayed = paragraph(f"<m:oMathPara><m:oMath>{math('F=ma')}</m:oMath></m:oMathPara>")
    note = read(paragraph("La fuerza es") + displayed + paragraph("donde m es la masa."))
    assert [(s.text, s.line, s.end_line) for s in note] == [("La fuerza es $$F=ma$$ donde m es la masa.", 1, 3)]


def test_endless_nesting_is_refused(read):
    with pytest.raises(InputError, match="nested too deeply"):
        read("<w:tbl><w:tr><w:tc>" * 2000 + "</w:tc></w:tr></w:tbl>" * 2000)


def in_font(text, font):
    return run(text, f'<w:rFonts w:ascii="{font}" w:hAnsi="{font}"/>')


def moved(text, half_points):
    return run(text, f'<w:position w:val="{half_points}"/>')


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (run("Son 5 ") + in_font("m", "Symbol") + run("g."), "Son 5 μg."),
        (in_font("D", "Symbol") + run("G") + in_font(" \uf0a3 -2.5", "Symbol"), "ΔG ≤ −2.5"),
        (run("Es ") + run("a", '<w:rStyle w:val="Griego"/>'), "Es α"),
        (run("Es ") + in_font("J", "Wingdings") + run(" y ") + in_font("ab", "Webdings") + run("."), "Es […] y […]."),
        (in_font("Es texto.", "Segoe UI Symbol"), "Es texto."),
        (run("Hay 10") + moved("6", 8) + run(" de H") + moved("2", "-3pt") + run("O."), "Hay 10⁶ de H₂O."),
        (moved("Hay 10", 6) + moved("6", 14) + moved(" más.", 6), "Hay 10⁶ más."),
        (run("Hay 10") + moved("6", 1), "Hay 106"),
        (run("Vale ") + '<w:r><w:rPr><w:position w:val="-24"/></w:rPr><w:object/></w:r>' + run("."), "Vale […]."),
    ],
)
def test_symbol_fonts_and_moved_text_are_read_as_they_look(read, runs, expected):
    greek = style("Griego", "Griego", '<w:rPr><w:rFonts w:ascii="Symbol"/></w:rPr>')
    assert texts(read(paragraph(runs), styles=greek)) == [expected]


def test_checkboxes_make_tasks(read):
    form_box = "<w:r><w:fldChar><w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData></w:fldChar></w:r>"
    body = paragraph(run("Es un hecho.") + "<w:r><w:br/></w:r>" + run("☐ Leer. Copiar."))
    body += paragraph('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>' + run(" Sumar."))
    body += paragraph(form_box + run(" Restar.")) + paragraph("Actúa en el ☐ colon ☒ estómago")
    body += paragraph("Dividir.", '<w:numPr><w:numId w:val="1"/></w:numPr>')
    body += table(row("Frase", "Cierta"), row("Es azul", "☐"))
    numbering = (
        '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/><w:lvlText w:val="☐"/></w:lvl>'
        '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    )
    fact, *tasks = read(body, numbering=numbering)
    assert (fact.text, fact.is_task) == ("Es un hecho.", False)
    assert texts(tasks)[:4] == ["Leer.", "Copiar.", "Sumar.", "Restar."]
    assert texts(tasks)[4:] == ["Actúa en el ☐ colon ☒ estómago", "Dividir.", "Frase: Es azul; Cierta: ☐"]
    assert all(task.is_task for task in tasks)
