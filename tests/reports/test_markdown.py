import random

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from cuaderno.reports.lines import Line
from cuaderno.reports.markdown import as_markdown, inert

PLAIN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MATHS = MarkdownIt("commonmark").use(dollarmath_plugin, double_inline=True)
STRICT_MATHS = MarkdownIt("commonmark").use(dollarmath_plugin, allow_space=False, allow_digits=False)
VIEWERS = [PLAIN, MATHS, STRICT_MATHS]
LIVE = {"html_inline", "html_block", "link_open", "image"}


def tokens_of(text, viewer):
    """What a viewer makes of `text` as a report's item."""
    (inline,) = [token for token in viewer.parse("1. " + inert(text)) if token.type == "inline"]
    return inline.children


@pytest.mark.parametrize(
    "formulas",
    [
        ["$x<y$"],
        ["$0<x$", "$y>0$"],
        [r"$0<x \le 1$", "$y>0$"],
        ["$<u,v>$"],
        [r"$\{a_1 * b_2\} \& c$", "$E[X^2] - E[X]^2$"],
        [r"$$\sum_{i<n} |x_i|$$"],
    ],
)
def test_a_formula_is_copied_and_typeset_as_it_was_written(formulas):
    text = f"Si a > b, vale {' y '.join(formulas)} siempre."
    assert all(formula in inert(text) for formula in formulas)
    typeset = [token.content for token in tokens_of(text, MATHS) if token.type.startswith("math")]
    assert typeset == [formula.strip("$") for formula in formulas]
    assert not LIVE & {token.type for token in tokens_of(text, PLAIN)}


@pytest.mark.parametrize("viewer", VIEWERS)
@pytest.mark.parametrize(
    "text",
    [
        "Vale $<script>$ aquí.",
        "Vale $a<b>c$ y $E[X](t)$.",
        "Vale $<img src=x a=$ y $b onerror=f()>$ aquí.",
        "Vale $<img/src=x/onerror=f()>$ aquí.",
        "Vale $<ana@example.com>$, $<!--a-->$ y $![a](b)$.",
        r"Vale $\href{javascript:f()}{x}$ aquí.",
        "Cuesta 5$ y vale $<b>$$<i>$ o $`<u>`$.",
    ],
)
def test_a_formula_that_could_be_live_is_shown_as_its_source(text, viewer):
    tokens = tokens_of(text, viewer)
    assert {token.type for token in tokens} == {"text", "code_inline"}
    assert "".join(token.content for token in tokens) == text


@pytest.mark.parametrize("viewer", VIEWERS)
@pytest.mark.parametrize(
    "text",
    [
        "<img src=x> y [a](b), ![c](d), <https://example.com> y [[nota]].",
        "# *a* _b_ `c` ~~d~~ &amp; | \\ %%e%% ==f== {{g}}",
        "1809. Un año",
        "- guion",
        "> cita",
        "Cuesta $5 o $6.",
    ],
)
def test_prose_is_shown_as_it_is(text, viewer):
    assert [(token.type, token.content) for token in tokens_of(text, viewer)] == [("text", text)]


def test_a_bare_address_is_not_left_for_a_viewer_to_link():
    assert inert("https://example.com www.example.com a@b.c") == r"https\://example.com www\.example.com a\@b.c"


def test_no_mix_of_markup_is_live_in_any_viewer():
    pieces = ["$", "$", "$", "$$", " ", " ", "x", "1", "<b", "<b>", ">", " a=", '"', "[", "]", "(", ")", "`", "\\", "!"]
    rng = random.Random(0)
    for _ in range(1500):
        text = "".join(rng.choices(pieces, k=rng.randint(3, 14)))
        role = rng.choice(["heading", "item", "remark"])
        body = as_markdown([Line(role, text)]).splitlines()[1:-1]
        for viewer in VIEWERS:
            blocks = viewer.parse("\n".join(body))
            tokens = [*blocks, *(child for block in blocks for child in block.children or ())]
            assert not LIVE & {token.type for token in tokens}, text
