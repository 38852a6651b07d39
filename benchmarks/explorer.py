"""The page in Chromium, on granite-4.0-350m's 100,352 tokens."""

import statistics

from benchmarks.logits import GRANITE
from benchmarks.timing import heading, line, seconds, verdict
from cuaderno.explorer import Library
from tests.browser import chromium, serving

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
    page.goto(address + "?source=model&prompt=Hoy abrí mi")
    page.wait_for_selector("#bars rect")
    for name, low, high in (("temperature", 0.5, 2), ("top_p", 0.5, 0.99), ("max_entropy", 1, 6)):
        values = [low + (high - low) * step / 30 for step in range(31)]
        times = sorted(page.evaluate(SLIDE, [f"{name}-slider", value]) for value in values)
        line(f"moving {name}, with those above on, ms", times[15], times[-2], verdict(times[15], most=30))


def long_text(page, address):
    page.goto(address + "?view=text&source=ngram&temperature=0&max_tokens=1000")
    page.wait_for_selector("body.ready")
    page.evaluate(FRAMES)
    page.click("#write")
    page.wait_for_selector("#go-on:enabled")
    gaps = page.evaluate("gaps")
    line("between frames, as 1,000 tokens stream, ms", statistics.median(gaps), max(gaps), "")


def branch(page, address):
    page.goto(address + "?view=text&source=model&top_p=0.9&max_tokens=4&prompt=" + "Hoy abrí mi cuaderno azul. " * 50)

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


if __name__ == "__main__":
    library = Library([], 2, GRANITE, print)
    library.bench("model")
    with serving(library) as served, chromium() as browser:
        heading("The explorer", "case", "median", "slowest", "target")
        for measure in (sliders, long_text, branch):
            measure(browser.new_page(viewport={"width": 1360, "height": 860}), served)
