"""The page in Chromium: on granite-4.0-350m's 100,352 tokens, and on a folder of 5,000 notes."""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.logits import GRANITE
from benchmarks.timing import heading, line, seconds, verdict
from cuaderno.explorer import Library
from cuaderno.models.ngram import SAMPLE_NOTES
from tests.browser import TOKEN, launched, serving

# From a slider's input event until the new chart is laid out.
SLIDE = """async ([id, value]) => {
  const slider = document.getElementById(id), bars = document.getElementById("bars"), start = performance.now();
  const redrawn = new Promise((done) => new MutationObserver(done).observe(bars, { childList: true }));
  slider.value = value;
  slider.dispatchEvent(new Event("input"));
  await redrawn;
  document.body.getBoundingClientRect();
  return performance.now() - start;
}"""
FRAMES = """() => {
  window.gaps = [];
  let last = performance.now();
  const tick = () => { gaps.push(-last + (last = performance.now())); requestAnimationFrame(tick); };
  requestAnimationFrame(tick);
}"""


def sliders(page, address):
    page.goto(address + "&source=model&prompt=Hoy abrí mi")
    page.wait_for_selector("#bars rect")
    for name, low, high in (("temperature", 0.5, 2), ("top_p", 0.5, 0.99), ("max_entropy", 1, 6)):
        values = [low + (high - low) * step / 30 for step in range(31)]
        times = sorted(page.evaluate(SLIDE, [f"{name}-slider", value]) for value in values)
        line(f"moving {name}, with those above on, ms", times[15], times[-2], verdict(times[15], most=30))


def long_text(page, address):
    page.goto(address + "&view=text&source=ngram&temperature=0&max_tokens=1000")
    page.wait_for_selector("body.ready")
    page.evaluate(FRAMES)
    page.click("#write")
    page.wait_for_selector("#go-on:enabled")
    gaps = page.evaluate("gaps")
    line("between frames, as 1,000 tokens stream, ms", statistics.median(gaps), max(gaps), "")


def branch(page, address):
    page.goto(address + "&view=text&source=model&top_p=0.9&max_tokens=4&prompt=" + "Hoy abrí mi cuaderno azul. " * 50)

    def first_token():
        page.click("#write")
        page.wait_for_selector("#tokens-0")

    def fork():
        page.click("#alternatives button[aria-pressed=false] >> nth=0")
        page.wait_for_function("() => document.querySelector('#branches ul ul') && document.getElementById('tokens-3')")

    line("the first token after a 450-token prompt, ms", seconds(first_token, 1) * 1000, "", "")
    page.wait_for_selector("#go-on:enabled")
    page.click("#tokens-2")
    line("the first token of a branch from there, ms", seconds(fork, 1) * 1000, "", "")
    page.wait_for_selector("#go-on:enabled")
    line("reloading that text and its branch, ms", seconds(lambda: reopen(page), 3) * 1000, "", "")


def reopen(page):
    page.reload()
    page.wait_for_selector("#go-on:enabled")


def notebook(page, folder):
    """From the moment that the command prints its address, so while it is still learning the notes' n-grams."""
    sentences = SAMPLE_NOTES.read_text(encoding="utf-8").splitlines()
    for number in range(5000):
        path = folder / "notes" / f"tema {number % 50}" / f"nota {number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"# Nota {number}\n\n" + "\n\n".join(sentences[number % 20 :]), encoding="utf-8")

    def open_view():
        page.goto(f"{address}&view=notebook&task=summarize")
        page.wait_for_selector("#note-list button")

    def summarise():
        page.fill("#note-search", "nota 4321")
        page.click("#note-list button")
        page.wait_for_selector("#entries li")

    command = [sys.executable, "-m", "cuaderno", "explore", "--no-browser", "--port", "0", "--notes", folder / "notes"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            opening = seconds(open_view, 1) * 1000
            line("opening the notebook view on 5,000 notes, ms", opening, "", verdict(opening, most=1000))
            line("finding one of them and summarising it, ms", seconds(summarise, 1) * 1000, "", "")
        finally:
            server.terminate()


if __name__ == "__main__":
    library = Library([], 2, GRANITE, print)
    library.bench("model")
    with serving(library) as served, launched() as browser:
        heading("The explorer", "case", "median", "slowest", "target")
        for measure in (sliders, long_text, branch):
            measure(browser.new_page(viewport={"width": 1360, "height": 860}), f"{served}?token={TOKEN}")
        with tempfile.TemporaryDirectory() as folder:
            notebook(browser.new_page(viewport={"width": 1360, "height": 860}), Path(folder))
