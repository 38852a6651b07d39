import random
import textwrap
import unicodedata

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
