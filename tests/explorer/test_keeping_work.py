"""Nothing that was written is lost until the person removes it."""

import pytest

from cuaderno.explorer import Library
from tests.browser import serving
from tests.explorer.pages import (
    WITH_MODEL,
    branch,
    expect,
    labels,
    link_of,
    reload,
    saved_json,
    shows,
    write,
    write_both,
    written,
)

pytestmark = pytest.mark.full


def test_a_reload_and_a_link_bring_back_every_branch_with_its_figures(visit):
    page = visit(WITH_MODEL + "&mirostat_tau=4")
    first = write(page)
    page.fill("#temperature", "1.4")
    branch(page, 2)
    page.fill("#seed", "9")
    page.click("#go-on")
    shows(page, "#ending", "19 tokens;")
    last, before = labels(page), saved_json(page, "#save-run")
    reload(page)
    for tab in (page, visit(link_of(page))):
        assert written(tab) == last
        after = saved_json(tab, "#save-run")
        for old, new in zip(before["branches"], after["branches"], strict=True):
            assert (old["text"], old["stretches"]) == (new["text"], new["stretches"])
            entropies = [[step["entropy"] for step in each["steps"]] for each in (old, new)]
            assert entropies[0] == pytest.approx(entropies[1], abs=0.02)
        tab.click("#branches button >> nth=0")
        assert labels(tab) == first


def test_back_returns_to_the_text_and_so_does_coming_back_from_elsewhere(visit, site):
    page = visit(WITH_MODEL)
    text = write(page)
    page.click("#tokens-2")
    page.click("#see-choice")
    reload(page)
    shows(page, "#context", "The old lighthouse" + "".join(text[:2]).replace("·", " "))
    page.evaluate("history.back()")
    expect(page, "#text").to_be_visible()
    assert written(page) == text
    link_of(page)
    page.goto(site + "icon.svg")
    page.evaluate("history.back()")
    assert written(page) == text


def test_a_new_prompt_starts_another_text_and_a_removal_can_be_undone(visit):
    page = visit(WITH_MODEL)
    write(page)
    branched = branch(page, 1)
    page.locator("#prompt").press_sequentially("x")
    page.select_option("#source", "ngram")
    assert labels(page) == branched
    page.click("#go-on")  # with its own model and prompt
    shows(page, "#ending", "18 tokens;")
    write(page)
    expect(page, "#branches button").to_have_count(3)
    page.click("#branches button >> nth=0")
    page.click("#remove")
    expect(page, "#branches button").to_have_count(1)
    page.click("#undo")
    expect(page, "#branches button").to_have_count(3)
    page.click("#take-settings")
    expect(page, "#prompt").to_have_value("The old lighthouse")


def test_a_comparison_outlasts_attention_the_panel_and_a_reload(visit):
    page = visit("?view=pair&source=ngram&seed=2&b=&b.temperature=2")
    texts, entropies = write_both(page), page.inner_text("#pair-entropy")
    page.click("[data-view=attention]")
    reload(page)
    page.click("[data-view=pair]")
    page.fill("#temperature", "0.1")
    shows(page, "#pair-entropy", entropies)
    assert (labels(page, "#tokens-a"), labels(page, "#tokens-b")) == texts
    assert [page.inner_text(f"#title-{side}") for side in "ab"] == ["A: pure", "B: temperature 2"]
    shows(page, "#pair-hint", "has changed")


def test_a_long_prompt_survives_a_reload(visit):
    page = visit("?view=text&source=ngram")
    page.fill("#prompt", "la luz é 😀 " * 600)
    reload(page)
    expect(page, "#prompt").to_have_value("la luz é 😀 " * 600)


def test_a_link_pasted_into_an_open_tab_is_shown(visit):
    first, second = visit("?view=text&source=ngram"), visit("?view=text&source=ngram")
    text = write(first)
    link_of(second)
    second.evaluate("(link) => { location.href = link; }", link_of(first))
    assert written(second) == text


def test_another_models_link_says_so_and_is_kept_and_a_cut_one_says_so(visit, site, note):
    page = visit("?view=text&source=ngram")
    write(page)
    link = link_of(page).removeprefix(site)
    with serving(Library([note], 2, None, print)) as address:
        other = visit(link, address)
        shows(other, "#text-error", "another model")
        assert (labels(other), link_of(other).removeprefix(address)) == ([], link)
    shows(visit(link[:-20]), "#error", "damaged")
