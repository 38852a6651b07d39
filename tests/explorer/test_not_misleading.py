"""What the page shows, copies and saves is what made the text."""

import re
import shlex
from xml.etree import ElementTree

import pytest

from cuaderno.explorer import Library
from tests.browser import serving
from tests.explorer.pages import (
    WITH_MODEL,
    branch,
    copied,
    expect,
    labels,
    saved,
    saved_json,
    shows,
    text_in,
    write,
    write_both,
)

pytestmark = pytest.mark.full
EMOJIS = "?source=model&prompt=😀😀😀😀😀😀&temperature=0"


def test_the_hotter_side_has_more_entropy_whatever_the_seed(visit):
    page = visit("?view=pair&source=ngram&max_tokens=12")
    for seed in range(12):
        page.fill("#seed", str(seed))
        write_both(page)
        cool, hot = map(float, re.findall(r"([\d.]+) bits", page.inner_text("#pair-entropy")))
        assert cool < hot


def test_two_settings_part_where_their_tokens_first_differ(visit):
    page = visit("?view=pair&source=ngram&seed=2&temperature=0&b=&b.temperature=2")
    a, b = write_both(page)
    position = next(index for index, pair in enumerate(zip(a, b, strict=False)) if pair[0] != pair[1])
    shows(page, "#parting", f"token {position + 1}.")
    assert page.locator(".parting").all_inner_texts() == [a[position], b[position]]


def test_only_texts_that_both_ended_never_part_and_side_as_error_stays(visit):
    page = visit("?view=pair&source=ngram&seed=1&b=&max_tokens=2")
    write_both(page)
    shows(page, "#parting", "may part later")
    page.fill("#max_tokens", "99")
    write_both(page)
    shows(page, "#parting", "never part")
    page.fill("#top_p", "7")
    _, written_by_b = write_both(page)
    shows(page, "#error-a", "from 0 to 1")
    assert (bool(written_by_b), page.inner_text("#error-b"), page.inner_text("#parting")) == (True, "", "")


@pytest.mark.parametrize("more", ["", "&constraint_kind=regex&constraint_text=( \\w%2B){3,}"])
def test_what_is_copied_and_saved_made_the_text_whatever_the_panel_has_now(visit, cuaderno, capsys, more):
    page = visit("?source=ngram&prompt=la luz&seed=3&top_k=4&logit_bias=5=-inf" + more)
    write(page)
    text = text_in(page)
    for box, value in {"#seed": "4", "#top_k": "1", "#prompt": "otra", "#max_tokens": "1"}.items():
        page.fill(box, value)
    exec(copied(page, "#copy-run-python"))
    command = shlex.split(copied(page, "#copy-run-command"))
    assert capsys.readouterr().out == cuaderno(*command[1:]).stdout == text + "\n"
    (run,) = saved_json(page, "#save-run")["branches"]
    assert (run["seed"], run["settings"]["top_k"], run["prompt"], run["text"]) == (3, "4", "la luz", text)


def test_a_branch_has_python_that_gives_it_and_no_command_that_would_not(visit, capsys):
    page = visit(WITH_MODEL + "&presence_penalty=1")
    write(page)
    branch(page, 3)
    exec(copied(page, "#copy-run-python"), {})
    assert capsys.readouterr().out == text_in(page) + "\n"
    page.click("#copy-run-command")
    shows(page, "#error", "Copy the Python")


def test_the_choice_inside_a_text_is_copied_with_its_history(visit, cuaderno, capsys):
    page = visit("?source=ngram&prompt=la&temperature=0.9&seed=1&presence_penalty=2&max_tokens=4")
    write(page)
    page.click("#tokens-1")
    page.click("#see-choice")
    shows(page, "#stages", "penalties")
    bits = page.inner_text("#bits").split()[0]
    exec(copied(page, "#copy-choice-python"), {})
    assert bits in capsys.readouterr().out
    assert bits in cuaderno(*shlex.split(copied(page, "#copy-choice-command"))[1:]).stdout


def test_an_emoji_is_whole_wherever_a_text_stops_or_branches(visit):
    page = visit(EMOJIS + "&max_tokens=1")
    assert "".join(write(page)).replace("⋯", "") == "😀"
    assert len(labels(page)) > 1
    branch(page, len(labels(page)) - 1)
    shown = page.inner_text("#text") + saved_json(page, "#save-run")["branches"][1]["text"]
    page.click("[data-view=attention]")
    shows(page, "#painted", "😀")
    assert not re.search(r"\\x|\ufffd", shown + page.inner_text("#attention"))


def test_attention_covers_generated_tokens_and_its_exports_say_what_they_are(visit):
    page = visit(WITH_MODEL)
    last = write(page)[-1]
    page.click("[data-view=attention]")
    shows(page, "#looks-at", f"{last} looks most at")
    page.select_option("#layer", "2")
    shows(page, "#heat", "layer: 2")
    weights = saved_json(page, "#save-weights")
    assert (weights["layer"], sum(weights["weights"][-1])) == (2, pytest.approx(1, abs=1e-4))
    words = list(ElementTree.fromstring(saved(page, "#save-heat")).itertext())
    assert f"{weights['model']} · layer: 2 · head: mean of 9" in words
    assert {f"{weight:.2f}" for weight in weights["weights"][-1]} <= set(words)
    page.click("#painted-0")
    shows(page, "#looks-at", "The looks most at: The 1.00")


def test_no_old_map_or_chart_stays_after_an_error(visit):
    page = visit(WITH_MODEL + "&view=attention")
    expect(page, "#heat").to_be_visible()
    page.fill("#prompt", "word " * 1700)
    shows(page, "#error", "8000")
    assert (page.is_visible("#heat"), labels(page, "#painted"), page.is_visible("#save-heat")) == (False, [], False)
    page = visit()
    expect(page, "#bars").to_be_visible()
    page.fill("#top_p", "7")
    expect(page, "#bars").to_be_hidden()


def test_a_decimal_comma_is_a_decimal_point(visit):
    page = visit()
    page.locator("#temperature").press_sequentially("0,5")
    shows(page, "#bits", "0.895")
    expect(page, "#temperature").to_have_value("0,5")
    page.click("[data-view=attention]")
    shows(page, "#example", "0.614")
    page.get_by_label("Q2, el").fill("0,0")
    shows(page, "#example", "0.550")


def test_errors_follow_the_language_and_leave_the_buttons_ready(visit):
    page = visit("?view=text&source=ngram&lang=es&top_p=7")
    page.click("#write")
    shows(page, "#text-error", "top_p debe ser un número de 0 a 1")
    page.click("#language")
    shows(page, "#text-error", "top_p must be")
    page.fill("#top_p", "0.9")
    page.fill("#max_tokens", "1,5")
    page.click("#write")
    shows(page, "#text-error", "whole number")
    assert [page.is_enabled(button) for button in ("#write", "#stop", "#go-on")] == [True, False, False]
    page.fill("#max_tokens", "2")
    text = write(page)
    page.fill("#top_p", "7")
    page.click("#go-on")
    shows(page, "#text-error", "top_p must be")
    assert (labels(page), page.is_enabled("#go-on"), page.is_enabled("#stop")) == (text, True, False)


def test_a_server_that_is_gone_or_started_again_loses_nothing(visit):
    library = Library([], 2, None, print)
    with serving(library) as address:
        page = visit("?source=ngram&max_tokens=2&temperature=0", address)
        text = write(page)
    page.click("#go-on")
    shows(page, "#text-error", "does not answer")
    with serving(library, port=int(address.strip("/").rsplit(":")[-1]), token="another"):
        page.click("#go-on")
        shows(page, "#text-error", "started again")
        new_tab = page.context.new_page()
        new_tab.goto(address + "?token=another")
        new_tab.wait_for_selector("body.ready")
        page.bring_to_front()
        page.click("#go-on")
        shows(page, "#ending", "4 tokens;")
    assert labels(page)[:2] == text


def test_the_five_words_show_their_logits(visit):
    page = visit()
    expect(page, "#bars .logit").to_have_text(["2.0", "1.0", "0.5", "0.1", "-1.0"])


def test_a_slider_reaches_what_its_box_takes(visit):
    page = visit()
    page.click("#dials details summary")
    typed = {
        "temperature": "7.5",
        "top_k": "500",
        "top_p": "0.999",
        "frequency_penalty": "-1.25",
        "repetition_penalty": "0.5",
    }
    for name, value in typed.items():
        page.fill(f"#{name}", value)
        expect(page, f"#{name}-slider").to_have_value(value)
    for _ in range(2):
        page.press("#max_entropy-slider", "Home")
        page.press("#max_entropy-slider", "End")
    expect(page, "#max_entropy").to_have_value("16")


@pytest.mark.parametrize(
    ("kind", "given", "pattern"),
    [
        ("choice", " green and yellow\n purple and blue", " (green and yellow|purple and blue)"),
        ("regex", r" 19\d\d AD", r" 19\d\d AD"),
        ("schema", '{"properties": {"age": {"enum": [3, 4]}}, "required": ["age"]}', r'\{"age": [34]\}'),
    ],
)
def test_a_constraint_holds_on_every_branch_and_its_marks_show(visit, kind, given, pattern):
    page = visit("?view=text&source=model&prompt=The old lighthouse")
    page.select_option("#constraint_kind", kind)
    page.fill("#constraint_text", given)
    write(page)
    steps = saved_json(page, "#save-run")["branches"][0]["steps"]
    first = text_in(page)
    assert page.locator("#tokens .forced").count() == sum(step["forced"] for step in steps) > 0
    assert page.locator("#tokens .pushed").count() == sum(step["allowed_mass"] < 0.5 for step in steps) > 0
    page.click("#tokens-0")
    shows(page, "#alternatives", "not allowed")
    shows(page, "#alternatives-hint", "allowed_mass")
    branch(page, next(place for place, step in enumerate(steps) if not step["forced"]))
    assert re.fullmatch(pattern, first) and re.fullmatch(pattern, text_in(page))


@pytest.mark.filterwarnings("ignore:the notes do not have")
def test_words_that_the_ngrams_pass_over_are_named(visit):
    page = visit("?source=ngram&prompt=la zanahoria")
    shows(page, "#unknown-words", "zanahoria")
    write(page)
    shows(page, "#made-with", "zanahoria")
