import re

import pytest

from cuaderno.text.formulas import FORMULA, formula_spans


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("Si $x<y$, vale $$a\n\n+ b$$ y $ c_1 $.", ["$x<y$", "$$a\n\n+ b$$", "$ c_1 $"]),
        ("El CO$_2$ y el H$_2$O.", ["$_2$", "$_2$"]),
        (r"Son $5\$$ hoy.", [r"$5\$$"]),
        ("Cuesta $5 o $10, US$7 o 8US$, y 3$ o 4$.", []),
        ("Un $suelto\n\ny otro$.", []),
        ("Dos $$ sueltos\n# Título\ny otros $$.", []),
    ],
)
def test_formulas_are_told_from_prices_and_stray_signs(text, formulas):
    assert re.findall(FORMULA, text) == formulas
    assert [text[start:end] for start, end in formula_spans(text)] == formulas
