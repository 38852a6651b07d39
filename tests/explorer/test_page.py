import json
import shlex
import time
from xml.etree import ElementTree

import pytest

from cuaderno.explorer import Library
from cuaderno.sampling.settings import CONTROLS
from tests.browser import chromium, serving
from tests.helpers import NOTE, SMOL

pytestmark = pytest.mark.full
WITH_MODEL = "?source=model&prompt=The old lighthouse&max_tokens=8"


@pytest.fixture(scope="module")
def library():
    return Library([], 2, SMOL, print)


@pytest.fixture(scope="module")
def site(library):
    library.bench("model")
    with serving(library) as address, chromium() as browser:
        yield address, browser


@pytest.fixture
def visit(site):
    (address, browser), contexts, problems = site, [], []

    def open_page(query="", address=address, **options):
        contexts.append(browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: "Content Security" in message.text and problems.append(message.text))
        page.goto(address + query)
        page.wait_for_selector("body.ready")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


def shows(page, selector, text):
    from playwright.sync_api import expect

    expect(page.locator(selector)).to_contain_text(text, timeout=30_000)


def write(page):
    page.click("[data-view=text]")
    page.click("#write")
    shows(page, "#ending", "tokens;")
    return page.locator("#tokens .token").all_inner_texts()


def test_it_opens_on_the_lesson_and_the_address_keeps_the_dials(visit):
    page = visit()
    shows(page, ".reading", "1.756 bits about 3.4 real choices")
    assert page.locator(".control").count() == len(CONTROLS)
    page.fill("#top_p-slider", "0.9")
    shows(page, "#stages tr.out", "dibujo40.028cut")
    shows(page, "#curve", "top_p keeps 4")
    page.fill("#seed", "2026")
    page.wait_for_url("**top_p=0.9")
    page.wait_for_url("**seed=2026**")
    page.reload()
    shows(page, "#bits", "1.617")
    page.click("#draw")
    shows(page, "#notes", "of the draws")
    assert sum(map(int, page.locator("#bars .count").all_text_contents())) == 1000
    page.fill("#top_p", "7")
    shows(page, "#error", "from 0 to 1")


def test_choosing_an_alternative_by_keyboard_keeps_the_old_branch(visit):
    page = visit(WITH_MODEL)
    first = write(page)
    page.focus("#tokens")
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    other = page.locator("#alternatives button[aria-pressed=false]").first
    label = other.inner_text()
    other.press("Enter")
    shows(page, "#ending", "11 tokens;")
    assert page.locator("#tokens .token").all_inner_texts()[:3] == [*first[:2], label]
    page.click("#branches button >> nth=0")
    assert page.locator("#tokens .token").all_inner_texts() == first
    with page.expect_download() as download:
        page.click("#save-run")
    assert [branch["parent"] for branch in json.loads(download.value.path().read_text())["branches"]] == [None, 0]
    page.click("#tokens-2")
    page.click("#see-choice")
    shows(page, "#stages", label)


def test_the_copied_command_and_python_write_the_same_text(visit, cuaderno, capsys):
    page = visit("?source=ngram&prompt=la luz&seed=3&top_k=4&logit_bias=5=-inf")
    text = "".join(write(page)).replace("·", " ").removesuffix("</s>")
    copied = {}
    for form in ("command", "python"):
        page.click(f"#text [data-copy={form}]")
        shows(page, "#status", "Copied")
        copied[form] = page.evaluate("navigator.clipboard.readText()")
        page.wait_for_selector("#status:empty", state="attached")
    exec(copied["python"])
    assert capsys.readouterr().out == cuaderno(*shlex.split(copied["command"])[1:]).stdout == text + "\n"


def test_a_saved_chart_carries_its_colours(visit):
    page = visit()
    page.wait_for_selector("#bars rect")
    with page.expect_download() as download:
        page.click("[data-save=bars]")
    assert "rgb(15, 111, 120)" in {element.get("fill") for element in ElementTree.parse(download.value.path()).iter()}


def test_two_settings_part_where_their_tokens_first_differ(visit):
    page = visit("?view=pair&source=ngram&seed=2&temperature=0&b=&b.temperature=2")
    page.click("#write-both")
    shows(page, "#ending-b", "tokens;")
    a, b = (page.locator(f"#tokens-{side} .token").all_inner_texts() for side in "ab")
    position = next(index for index, pair in enumerate(zip(a, b, strict=False)) if pair[0] != pair[1])
    shows(page, "#parting", f"token {position + 1}.")
    assert page.locator(".parting").all_inner_texts() == [a[position], b[position]]


def test_attention_covers_generated_tokens_and_the_example_can_be_edited(visit):
    page = visit(WITH_MODEL)
    last = write(page)[-1]
    page.click("[data-view=attention]")
    shows(page, "#looks-at", f"{last} looks most at")
    page.select_option("#layer", "2")
    page.click("#painted-0")
    shows(page, "#looks-at", "The looks most at: The 1.00")
    shows(page, "#example", "0.614")
    page.get_by_label("Q2, el").fill("0")
    shows(page, "#example", "0.550")


def test_a_pasted_note_stays_text_and_its_evidence_lights_up(visit):
    page = visit("?view=notebook")
    page.select_option("#note", "")
    page.fill("#pasted", NOTE + "\nLa etiqueta `<script>alert(1)</script><img src=x>` es solo texto.")
    page.click("#summarize")
    page.click("#summary button >> nth=1")
    assert page.inner_text("#note-text .lit").strip() in page.inner_text("#summary button >> nth=1")
    shows(page, "#note-text", "<script>alert(1)</script>")
    assert page.locator("#note-text :is(script, img)").count() == 0


def test_two_tabs_write_at_once_and_closing_or_stopping_ends_the_work(visit, library, monkeypatch):
    model, reads = library.bench("model").model, []
    monkeypatch.setattr(model, "forward", lambda *given, forward=model.forward: reads.append(1) or forward(*given))
    tabs = [visit("?view=text&source=model&prompt=1, 2, 3,&temperature=0&max_tokens=2000") for _ in range(2)]
    for tab in tabs:
        tab.click("#write")
    for tab in tabs:
        shows(tab, "#tokens", "·4,·5,")
    tabs[0].close()
    tabs[1].click("#stop")
    shows(tabs[1], "#ending", "interrupted")
    for _ in range(20):
        before = len(reads)
        time.sleep(1)
        if len(reads) == before:
            break
    assert len(reads) == before < 1000


def test_a_model_that_fails_says_why(visit, tmp_path):
    (broken := tmp_path / "broken.gguf").write_text("no")
    with serving(Library([], 2, str(broken), print)) as address:
        shows(visit("?source=model", address), "#error", "not a GGUF file")


@pytest.mark.parametrize(
    ("scheme", "width", "locale", "word"), [("light", 1360, "en-GB", "Notebook"), ("dark", 680, "es-MX", "Cuaderno")]
)
def test_every_view_is_accessible_and_fits(visit, scheme, width, locale, word):
    from axe_playwright_python.sync_playwright import Axe

    page = visit(
        WITH_MODEL + "&top_p=0.5", color_scheme=scheme, locale=locale, viewport={"width": width, "height": 860}
    )
    shows(page, "[data-view=notebook]", word)
    page.click("summary")
    for view, steps in {
        "choice": ["#draw", "#bars .count >> nth=0"],
        "text": ["#write", "#go-on:enabled", "#tokens-1"],
        "pair": ["#write-both", "#tokens-b-7"],
        "attention": ["#painted-4"],
        "notebook": ["#summarize", "#summary button >> nth=0"],
    }.items():
        for selector in [f"[data-view={view}]", *steps]:
            page.click(selector)
        results = Axe().run(page, options={"preload": False})
        assert results.violations_count == 0, results.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.click("#language")
    shows(page, "[data-view=notebook]", "Cuaderno" if word == "Notebook" else "Notebook")
