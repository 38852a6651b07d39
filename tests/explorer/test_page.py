import time
from xml.etree import ElementTree

import pytest

from cuaderno.explorer import Library
from cuaderno.sampling.settings import CONTROLS
from tests.browser import TOKEN, serving
from tests.explorer.pages import (
    PHONE,
    WITH_MODEL,
    expect,
    is_in_sight,
    link_of,
    reload,
    saved,
    saved_json,
    shows,
    write,
    write_both,
)

pytestmark = pytest.mark.full


def test_it_opens_on_the_lesson_and_the_address_keeps_the_dials(visit):
    page = visit()
    shows(page, ".reading", "1.756 bits about 3.4 real choices")
    assert page.locator(".control").count() == len(CONTROLS)
    page.fill("#top_p-slider", "0.9")
    shows(page, "#stages tr.out", "dibujo4-1.000.028cut")
    shows(page, "#curve", "top_p keeps 4")
    page.fill("#seed", "2026")
    assert link_of(page).endswith("?seed=2026&top_p=0.9")
    reload(page)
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
    assert [branch["parent"] for branch in saved_json(page, "#save-run")["branches"]] == [None, 0]
    page.click("#tokens-2")
    page.click("#see-choice")
    shows(page, "#stages", label)


def test_a_saved_chart_carries_its_colours(visit):
    page = visit()
    page.wait_for_selector("#bars rect")
    chart = ElementTree.fromstring(saved(page, "[data-save=bars]"))
    assert "rgb(15, 111, 120)" in {element.get("fill") for element in chart.iter()}


def test_the_token_leaves_the_address_and_a_link_without_one_asks_for_it(visit, site):
    page = visit("?top_p=0.9")
    reload(page)
    assert (link_of(page), page.context.cookies()) == (site + "?top_p=0.9", [])
    stranger = visit(link_of(page), token="wrong")
    stranger.fill("#token", "still wrong")
    expect(stranger, "#wrong-token").to_be_visible()
    assert not stranger.is_visible("header")
    stranger.fill("#token", f"{site}?token={TOKEN}")
    shows(stranger, "#bits", "1.617")


def test_on_a_phone_each_result_is_in_sight_of_what_caused_it(visit):
    page = visit(WITH_MODEL, **PHONE)
    page.fill("#temperature-slider", "0.5")
    shows(page, "#stages", "temperature")
    assert all(is_in_sight(page, selector) for selector in ("#temperature-slider", "#bits", "#bars .accent"))
    write(page)
    assert is_in_sight(page, "#tokens-0")
    page.click("#tokens-1")
    assert is_in_sight(page, "#alternatives button")
    page.click("#alternatives button[aria-pressed=false] >> nth=0")
    shows(page, "#ending", "10 tokens;")
    assert is_in_sight(page, "#tokens-1")
    page.click("[data-view=pair]")
    write_both(page)
    assert is_in_sight(page, "#tokens-a-0") and is_in_sight(page, "#tokens-b-0")


def test_two_tabs_write_at_once_and_closing_or_stopping_ends_the_work(visit, library, monkeypatch):
    decoder, reads = library.bench("model").model._decoder, []
    monkeypatch.setattr(decoder, "forward", lambda *given, forward=decoder.forward: reads.append(1) or forward(*given))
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
    assert reads


def test_a_model_that_fails_says_why(visit, tmp_path):
    (broken := tmp_path / "broken.gguf").write_text("no")
    with serving(Library([], 2, str(broken), print)) as address:
        shows(visit("?source=model", address), "#error", "not a GGUF file")


@pytest.mark.parametrize(
    ("scheme", "width", "locale", "word"), [("light", 1360, "en-GB", "Notebook"), ("dark", 390, "es-MX", "Cuaderno")]
)
def test_every_view_is_accessible_and_fits(visit, scheme, width, locale, word):
    from axe_playwright_python.sync_playwright import Axe

    page = visit(f"{WITH_MODEL}&top_p=0.5&theme={scheme}", locale=locale, viewport={"width": width, "height": 860})
    shows(page, "[data-view=notebook]", word)
    page.click("#dials details summary")
    for view, steps in {
        "choice": ["#draw", "#bars .count >> nth=0"],
        "text": ["#write", "#go-on:enabled", "#tokens-1"],
        "pair": ["#write-both", "#tokens-b-7"],
        "attention": ["#painted-4"],
        "notebook": ["[data-task=summarize]", "#note-list button >> nth=0", "#entries button >> nth=0"],
    }.items():
        for selector in [f"[data-view={view}]", *steps]:
            page.click(selector)
        results = Axe().run(page, options={"preload": False})
        assert results.violations_count == 0, results.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.click("#language")
    shows(page, "[data-view=notebook]", "Cuaderno" if word == "Notebook" else "Notebook")
