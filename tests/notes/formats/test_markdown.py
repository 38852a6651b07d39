import random
import textwrap
import unicodedata
from pathlib import Path

import pytest

from cuaderno import InputError, read_note
from cuaderno.notes import note_from_text

NOTE = """\
---
title: Señales
tags: [a, b]
---
# Señales

La **señal** del año viaja por el [[redes/Medio físico|medio]] a 3 km/s. \
En EE. UU. la mide, p. ej. Ana, desde el s. XII y nadie sabe todavía por qué.

```python
print("No soy prosa. $x$")
```

## Media

> [!nota]+
> Vale $E[X] = a_1. B_2 * c$ siempre. ^id-1

- Un ==punto== con `código` %%oculto%% #etiqueta
- [ ] Una tarea ~~vieja~~ nueva

| Capa | Función |
|---|---|
| [[Red|red]] | $|x|$ |
"""
SENTENCES = [
    ("La señal del año viaja por el medio a 3 km/s.", 7, ("Señales",)),
    ("En EE. UU. la mide, p. ej. Ana, desde el s. XII y nadie sabe todavía por qué.", 7, ("Señales",)),
    ("Vale $E[X] = a_1. B_2 * c$ siempre.", 16, ("Señales", "Media")),
    ("Un punto con código", 18, ("Señales", "Media")),
    ("Una tarea nueva", 19, ("Señales", "Media")),
    ("Capa: red; Función: $|x|$", 23, ("Señales", "Media")),
]


def texts(markdown):
    return [sentence.text for sentence in note_from_text(markdown)]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "form"),
    [
        ("utf-8", "NFC"),
        ("utf-8", "NFD"),
        ("utf-8-sig", "NFC"),
        ("utf-16", "NFD"),
        ("utf-16-be", "NFC"),
        ("cp1252", "NFC"),
    ],
)
def test_a_note_reads_the_same_however_it_is_saved(tmp_path, encoding, form, newline):
    path = tmp_path / "mi nota ñ.md"
    path.write_bytes(unicodedata.normalize(form, NOTE).replace("\n", newline).encode(encoding))
    assert [(s.text, s.line, s.headings) for s in read_note(path)] == SENTENCES


@pytest.mark.parametrize("suffix", [".md", ".txt"])
@pytest.mark.parametrize("width", [30, 45, 72])
def test_hard_wrapping_changes_only_the_lines(tmp_path, width, suffix):
    sentences = ["Cervantes visitó La Mancha y luego Madrid con $a + b = c$ en la cabeza.", "Murió en 1616."] * 3
    (path := tmp_path / f"a{suffix}").write_text(textwrap.fill(" ".join(sentences), width), encoding="utf-8")
    note = read_note(path)
    assert [s.text for s in note] == sentences
    assert note.sentences[-1].end_line == len(path.read_text(encoding="utf-8").splitlines())


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("La media es sensible\nLa mediana no lo es", ["La media es sensible", "La mediana no lo es"]),
        *((line, [line]) for line in ("Mide 2*3*4 y a*b + c*d.", "Si a<b y c>d, usa List<String>.", "Vale pi r ^2")),
        *((line, [line]) for line in ("Si x ==1, luz ➡ calor ✓.", "Hola <?x y adiós.")),
        ("El tema es la #fotosíntesis", ["El tema es la fotosíntesis"]),
        ("1492. Colón llega.", ["1492.", "Colón llega."]),
        (r"Se cumple \(x_1 + x_2 = 3\) y \[ a*b \]", ["Se cumple $x_1 + x_2 = 3$ y $$a*b$$"]),
        ("> [!note] La mitosis divide la célula.\n> Y la copia.", ["La mitosis divide la célula.", "Y la copia."]),
        (
            "Fases:\n\n\t- profase larga\n\t- metafase corta\n\nFin.\n\n    x = f(1)",
            ["Fases:", "profase larga", "metafase corta", "Fin."],
        ),
        (
            "---\nTema 1: la célula\nEs la unidad de la vida.\n\n---\n",
            ["Tema 1: la célula", "Es la unidad de la vida."],
        ),
        ("Mitosis: dos células\nMeiosis: cuatro células", ["Mitosis: dos células", "Meiosis: cuatro células"]),
        *((f"{a}la célula\n{b}el núcleo", ["la célula", "el núcleo"]) for a, b in ("--", "••", ("a) ", "b) "))),
        (
            "Mide 3 cm. Es vitamina C. La de US$5. O 10US$ más.",
            ["Mide 3 cm.", "Es vitamina C.", "La de US$5.", "O 10US$ más."],
        ),
        ("#\xa0Tema\n-\xa0Uno\x00\n-\xa0Dos", ["Uno", "Dos"]),
        ("Cuesta $5. El otro, $10.", ["Cuesta $5.", "El otro, $10."]),
        (
            "Es de la forma\n\n$$\ny = a\n\n- b\n$$\n\ndonde $a$ crece. Fin.",
            ["Es de la forma $$ y = a - b $$ donde $a$ crece.", "Fin."],
        ),
        ("Dato{% include a.html b='[c](d)' %} claro[^1].<!-- no -->", ["Dato claro."]),
        ("<div>\n<p>Uno &amp; dos.</p><script>x()</script>\n</div>", ["Uno & dos."]),
        ("Pila\n: Guarda marcos.", ["Pila: Guarda marcos."]),
        ("Vivió en EE. UU. La casa era azul.", ["Vivió en EE. UU.", "La casa era azul."]),
        ("Si `a == b` y $[[1, 2]]$, vale.", ["Si a == b y $[[1, 2]]$, vale."]),
        ("---\n\nHola.\n\n---\n\nAdiós.", ["Hola.", "Adiós."]),
    ],
)
def test_what_becomes_a_sentence(markdown, expected):
    assert texts(markdown) == expected


def test_lines_stay_true_after_things_that_span_several():
    note = note_from_text("%%\na\n%%\nUno $$a\nb$$ dos.\nTres [[a\nb]].\nCuatro.")
    assert [(s.text, s.line) for s in note] == [("Uno $$a b$$ dos.", 4), ("Tres a b.", 6), ("Cuatro.", 8)]


def test_what_cannot_stand_alone_is_a_fragment():
    note = note_from_text("Los tipos son\n\n- [[Uno]]\n- Otro más\n\nEl signo ![x](x.png) suma.\n\nTodo cuadra.")
    assert [s.kind for s in note] == ["fragment", "fragment", "item", "fragment", "prose"]


def test_random_markup_gives_sentences_or_a_clear_error():
    pieces = "$ $$ ` ``` [[ ]] | # > - % %% {% %} <p> </p> <td> <tr> <!-- --> == ![ ]( ) ^a : --- a Bé. 1.".split()
    pieces += "<% %> ^[ ] {{ }} :: ~~ <sup> </sup> <table> \\( \\) * [!a] &#26; &amp;#2; ~~~ TODO".split()
    pieces += [" ", "\n", "\n\n", "\t", "\x00", "\ue000", "\ue001", "\x0c", "\u2028", "&#10;", "&#xe000;9&#xe001;"]
    rng = random.Random(0)
    for _ in range(4000):
        text = "".join(rng.choices(pieces, k=rng.randrange(30)))
        try:
            note = note_from_text(text)
        except InputError as error:
            assert "no prose" in str(error) or not text.strip()
        else:
            assert all(s.text.strip() and 1 <= s.line <= s.end_line <= text.count("\n") + 1 for s in note), text


LOGSEQ = """\
title:: Mareas
alias:: [[Flujo, y reflujo]], pleamar

- La Luna atrae el agua.
  id:: 6500aa00-1111-4222-8333-444455556666
\t- collapsed:: true
\t  El Sol también lo hace.
\t-
- DOING [#A] Medir la marea
  SCHEDULED: <2026-05-01 Fri>
  :LOGBOOK:
  CLOCK: [2026-05-01 Fri 09:00:00]
  :END:
- Como dice ((6500aa00-1111-4222-8333-444455556666)), sube.
- #+BEGIN_QUERY
  {:query (todo now)}
  #+END_QUERY
- Hay {{cloze dos}} mareas ^^al día^^ en la #[[costa baja]].
- En C++ se usa std::vector.
"""


def test_logseq():
    note = note_from_text(LOGSEQ)
    assert (note.title, note.aliases) == ("Mareas", ("Flujo, y reflujo", "pleamar"))
    assert [(s.text, s.line, s.kind) for s in note] == [
        ("La Luna atrae el agua.", 4, "item"),
        ("El Sol también lo hace.", 7, "item"),
        ("Medir la marea", 9, "fragment"),
        ("Como dice […], sube.", 14, "fragment"),
        ("Hay dos mareas al día en la costa baja.", 18, "item"),
        ("En C++ se usa std::vector.", 19, "item"),
    ]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("<%*\nlet a = `$x`;\n\ntR += a\n-%>\nEl sol brilla.", [("El sol brilla.", "prose")]),
        ("<% tp.file.title %> es un astro.", [("[…] es un astro.", "fragment")]),
        ("Nació el {{date}}", [("Nació el […]", "fragment")]),
        ("Brilla<%* if (a) { %> poco<%* } %>.", [("Brilla[…] poco[…].", "fragment")]),
        ("<% tp.file.cursor() %>\nEl sol brilla. <% a %>", [("El sol brilla.", "prose")]),
        ("---\nfecha: <% a %>\n<%* b %>\n---\nEl sol brilla.", [("El sol brilla.", "prose")]),
        ("Se escribe `<% a %>` así.", [("Se escribe <% a %> así.", "prose")]),
    ],
)
def test_a_template_is_no_prose_and_leaves_a_hole_in_its_sentence(markdown, expected):
    assert [(s.text, s.kind) for s in note_from_text(markdown)] == expected


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("Arde^[Ver [[Fuego|esto]] y\n[eso](a.md). Y más.]. Luego no.", ["Arde.", "Luego no."]),
        ("Arde. ^b2\n\n- Quema ^mi-id\n\n^123456", ["Arde.", "Quema"]),
        ("Rinde 9%% hoy.\n\nRinde 4%% ayer.", ["Rinde 9%% hoy.", "Rinde 4%% ayer."]),
        ("- Rinde 9%% hoy.\n- Rinde 4%% ayer.", ["Rinde 9%% hoy.", "Rinde 4%% ayer."]),
        ("Arde %%no\nsé%% mucho.\n\n%%\nNo.\n\nTampoco.\n%%\nFin.", ["Arde mucho.", "Fin."]),
        ("Mide 10<sup>6</sup> m de H<sub>2</sub>O<sup>[3]</sup> <s>no</s> puro.", ["Mide 10⁶ m de H₂O puro."]),
        ("> ```\n> $a\n\nVale $b_1$ y $c_2$.", ["Vale $b_1$ y $c_2$."]),
        ("````\n```\nNo.\n```\n````\nSí.", ["Sí."]),
        ("NOW it is 10^[-3].", ["NOW it is 10^[-3]."]),
        ("<p>Se escribe &amp;lt; así.</p>", ["Se escribe &lt; así."]),
        ("Bien\n:) dijo Ana.", ["Bien :) dijo Ana."]),
        (
            "<table><tr><th>A<th>B<tr><td rowspan=2>x<td>1<tr><td><table><tr><td>2<td>3</table></table>",
            ["A: x; B: 1", "A: x; B: (2; 3)"],
        ),
    ],
)
def test_what_the_writer_does_not_see_as_text(markdown, expected):
    assert texts(markdown) == expected


@pytest.mark.parametrize(
    "formula",
    [
        "$x<y$",
        "$a*b*c$",
        "$x_1 ^a1$",
        "$a %% b %% c$",
        "$a ==b== c$",
        "$[[1]] #x$",
        r"$\{a\} \$ b$",
        "$A ♠ B$",
        "$a^[b]$",
    ],
)
@pytest.mark.parametrize("frame", ["Vale {} y {} hoy.", "- Vale {} y {} hoy.", "|  |\n|-|\n| Vale {} y {} hoy. |"])
def test_a_formula_is_never_rewritten(formula, frame):
    assert texts(frame.format(formula, formula)) == [f"Vale {formula} y {formula} hoy."]


def test_a_formula_keeps_its_own_signs_and_its_last_line():
    note = note_from_text("Vale $$a\n> b$$\n\n> Es $$c\n> > d\n> $$")
    assert [(s.text, s.line, s.end_line) for s in note] == [("Vale $$a > b$$", 1, 2), ("Es $$c > d $$", 4, 6)]


def test_tasks_are_fragments():
    note = note_from_text(
        "- [ ] Leer el tema.\n- [x] Ir.\n1. DONE Medir.\n- TODO leer el libro\n- TODO lo que sube, baja."
    )
    assert [(s.text, s.kind, s.is_task) for s in note] == [
        *((text, "fragment", True) for text in ("Leer el tema.", "Ir.", "Medir.", "leer el libro")),
        ("TODO lo que sube, baja.", "item", False),
    ]


@pytest.mark.parametrize("margin", [lambda n: "  " * n + "- ", lambda n: "\t" * n + "1. ", lambda n: "> " * (n + 1)])
def test_nesting_is_read_up_to_the_limit_and_refused_past_it(margin):
    def nested(depth):
        return "".join(f"{margin(level)}Es el nivel {level}.\n" for level in range(depth)) + "\nFin."

    assert texts(nested(100)) == [*(f"Es el nivel {level}." for level in range(100)), "Fin."]
    with pytest.raises(InputError, match="line 101 is inside more than 100 lists or quotes"):
        note_from_text(nested(101))


@pytest.mark.parametrize(
    ("front_matter", "title", "aliases"),
    [
        ('---\ntitle: "Redes: 1"\naliases:\n  - LAN\n  - 802\nroto: [\n---', "Redes: 1", ("LAN", "802")),
        ("---\naliases: [No, 'a, b']\n---", "mi nota", ("No", "a, b")),
        ("---\nalias: LAN, WAN\ntitle: <% a %>\n---", "mi nota", ("LAN", "WAN")),
        ("---\naliases:\ntitle: a: b\n---", "mi nota", ()),
        ('+++\ntitle = "Redes"\naliases = ["LAN"]\n+++', "Redes", ("LAN",)),
    ],
)
def test_title_and_aliases(front_matter, title, aliases):
    note = note_from_text(f"{front_matter}\nEs una red.", Path("mi_nota.md"))
    assert (note.title, note.aliases, note.text) == (title, aliases, "Es una red.")


def test_links_keep_their_words():
    note = note_from_text(
        "Un [[redes/Nodo#Tipos|nodo $n$]] y [otro **más**](Mi%20nota.md#a).\n\n![[Mapa]] ![[foto.png]] `[[no]]`\n\n"
        "Ver [[Red\nlocal]] y <https://example.org/a#b> o [[#Fin]]."
    )
    assert note.links == (
        ("redes/Nodo", "Tipos", "nodo $n$", 1),
        ("Mi nota", "a", "otro más", 1),
        ("Mapa", "", "", 3),
        ("Red local", "", "Red local", 5),
        ("", "Fin", "Fin", 6),
        ("https://example.org/a#b", "", "https://example.org/a#b", 6),
    )


def test_the_trail_has_every_heading_above():
    note = note_from_text("# A\n### B $x$\n###### [[C]]\nUno.\n## D\n- #### E\n  Dos.")
    assert [s.headings for s in note] == [("A", "B $x$", "C"), ("A", "D", "E")]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ('Es el <span style="color:red; text-decoration: line-through">lunes</span> jueves.', ["Es el jueves."]),
        ("Es la <SPAN STYLE='DISPLAY:NONE'>muy <span>vieja</span> y fea</SPAN> nueva.", ["Es la nueva."]),
        ("Es <b hidden>falso</b> cierto.", ["Es cierto."]),
        ('Es <span class="a hidden b" aria-hidden="true">muy</span> cierto.', ["Es muy cierto."]),
        ("Usa `<b hidden>a</b>` aquí.", ["Usa <b hidden>a</b> aquí."]),
        ("<ul>\n<li hidden>No.</li>\n<li>Sí.</li>\n</ul>", ["Sí."]),
        (
            "<table>\n<tr><th>A</th><th>B</th></tr>\n<tr hidden><td>1</td><td>2</td></tr>\n"
            '<tr><td style="text-decoration:line-through">3</td><td>4</td></tr>\n</table>',
            ["B: 4"],
        ),
    ],
)
def test_what_an_attribute_hides_or_strikes_is_left_out(markdown, expected):
    assert texts(markdown) == expected


def test_a_hidden_element_may_hold_several_blocks():
    note = note_from_text("Uno.\n\n<div hidden>\n\n# No\n\nTampoco.\n\n</div>\n\nDos.")
    assert [(s.text, s.line, s.headings) for s in note] == [("Uno.", 1, ()), ("Dos.", 11, ())]


def test_logseq_headings_and_picture_sizes():
    note = note_from_text(
        "- Red\n  id:: 1\n  heading:: true\n\t- ![a](a.png){:height 200, :width 300}\n"
        "\t- IP\n\t  heading:: true\n\t\t- Enruta.\n- Enlace\n  heading:: 2\n- Une.\n  heading:: false"
    )
    assert [(s.text, s.line, s.headings) for s in note] == [("Enruta.", 7, ("Red", "IP")), ("Une.", 10, ("Enlace",))]


def test_inline_queries_are_holes():
    note = note_from_text("Hay `$= dv.pages().length` en `= this.file.name`. Usa `=SUMA(A1)`, `=` o `== 0`.")
    assert [(s.text, s.kind) for s in note] == [("Hay […] en […].", "fragment"), ("Usa =SUMA(A1), = o == 0.", "prose")]


def test_a_list_inside_an_item_with_two_digits():
    note = note_from_text("12.  Llega un ACK\n\t* Se reinicia la cuenta")
    assert [(sentence.text, sentence.depth) for sentence in note] == [("Llega un ACK", 1), ("Se reinicia la cuenta", 2)]


def test_code_and_empty_sections_keep_their_places():
    note = note_from_text(
        "# A\n\nTexto uno.\n\n## B\n\n> ```sql\n> SELECT 1\n> ```\n\n## C\n\n# D\n\n## E\n\nFin aquí."
    )
    assert [(code.text, code.language, code.line, code.end_line, code.headings) for code in note.code] == [
        ("SELECT 1", "sql", 7, 9, ("A", "B"))
    ]
    assert [(section.text, section.line) for section in note.empty_sections] == [("C", 11)]
