"""Every feature through Python, the command and the page, on an input and on one ten times as large.

    python -m benchmarks.features VAULT [--models]

The large input is the vault's Markdown notes, and the small one is every tenth. Python and the page are timed in a
process that has run the feature once, and the command from its start.
The page's time is that of its request, with no drawing.
"""

import argparse
import json
import os
import shutil
import tempfile
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from starlette.testclient import TestClient

import cuaderno
from benchmarks.commands import run
from benchmarks.timing import heading, line, machine, seconds
from cuaderno import NGramModel, Sampler, lab
from cuaderno.explorer import Library, create_app
from cuaderno.notebook.checking.judges import NLI_JUDGE

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_TIMED_ONCE_ABOVE = 0.2  # seconds


class Input:
    """A folder of notes, a tenth of them as one long note, and some of its sentences as claims and prompts."""

    def __init__(self, files: list[Path], home: Path, scale: int, with_model: bool) -> None:
        self.scale = scale
        self.folder = home / "notes"
        self.folder.mkdir(parents=True)
        for number, file in enumerate(files):
            shutil.copy(file, self.folder / f"{file.stem} {number}.md")
        self.note = self.folder / "long.md"
        self.note.write_text("\n\n".join(file.read_text(encoding="utf-8") for file in files[::10]), encoding="utf-8")
        sentences = [sentence.text.split() for sentence in cuaderno.read_note(self.note) if len(sentence.text) > 80]
        self.question = " ".join(sentences[0][:8]) + "?"
        self.claims = "\n\n".join(" ".join(words[:3] + words[4:24]) for words in sentences[: 2 * scale])
        self.text = " ".join([word for words in sentences for word in words][: 40 * scale])
        self.prompts = [" ".join(words[:2]) for words in sentences[: 8 * scale]]
        self.claims_file, self.prompts_file = home / "claims.md", home / "prompts.txt"
        self.claims_file.write_text(self.claims, encoding="utf-8")
        self.prompts_file.write_text("\n".join(self.prompts), encoding="utf-8")
        library = Library([self.folder], 2, MODEL if with_model else None, print)
        self.ngrams = library.bench("ngram").model
        self.model = library.bench("model").model if with_model else None
        self._page = TestClient(create_app(library, "t"), "http://localhost", headers={"authorization": "Bearer t"})

    @cached_property
    def logits(self):
        return self.ngrams.predict(self.ngrams.encode(""))

    def page(self, name: str, **body) -> None:
        answer = json.loads(self._page.post(f"/api/{name}", json=body).text.splitlines()[-1])
        assert "error" not in answer, answer


@dataclass
class Feature:
    name: str
    python: Callable[[], object]
    command: list
    page: Callable[[], object] | None = None


def without_models(given: Input) -> list[Feature]:
    folder, note, ngrams, question = given.folder, given.note, given.ngrams, given.question
    notes, words, overlap = ["--notes", folder], ["--method", "words"], ["--checker", "overlap"]
    prompts = ["--prompts", given.prompts_file]
    options = [" " + prompt for prompt in given.prompts]
    logits, ids = given.logits
    return [
        Feature(
            "notes", partial(cuaderno.read_note, folder), ["notes", folder], partial(given.page, "notes", version="")
        ),
        Feature(
            "learn n-grams, generate", lambda: cuaderno.generate(NGramModel.from_notes(folder)), ["generate", *notes]
        ),
        Feature(
            "generate --prompts", partial(cuaderno.generate_many, ngrams, given.prompts), ["generate", *notes, *prompts]
        ),
        Feature(
            "inspect",
            partial(lab.inspect, logits, Sampler(top_p=0.9), ids=ids),
            ["inspect", *notes, "--top-p", 0.9],
            partial(given.page, "look", source="ngram", settings={"top_p": 0.9}),
        ),
        Feature("compare", partial(lab.compare, logits, ids=ids), ["compare", *notes]),
        Feature("sweep", partial(lab.sweep, ngrams, given.prompts), ["sweep", *notes, *prompts]),
        Feature("score", partial(cuaderno.score, ngrams, given.text), ["score", *notes, given.text]),
        Feature(
            "choose",
            partial(cuaderno.choose, ngrams, "", options, end=""),
            ["choose", *notes, "--end=", "--", "", *options],
        ),
        Feature(
            "search, words",
            partial(cuaderno.search, question, folder, method="words"),
            ["search", *notes, *words, "--", question],
        ),
        Feature(
            "ask, words",
            partial(cuaderno.ask, question, notes=folder, method="words"),
            ["ask", *notes, *words, "--", question],
            partial(given.page, "ask", question=question, method="words"),
        ),
        Feature(
            "summarize a note",
            partial(cuaderno.summarize, note),
            ["summarize", note],
            partial(given.page, "summarize", note=note.name),
        ),
        Feature(
            "summarize a folder",
            lambda: list(map(cuaderno.summarize, cuaderno.read_note(folder).parts)),
            ["summarize", folder],
        ),
        Feature("titles", partial(cuaderno.titles, note), ["titles", note]),
        Feature(
            "check a note, overlap",
            partial(cuaderno.check, given.claims, note, "overlap"),
            ["check", given.claims_file, note, *overlap],
        ),
        Feature(
            "check a folder, overlap",
            partial(cuaderno.check, given.claims, folder, "overlap"),
            ["check", given.claims_file, folder, *overlap],
        ),
    ]


def with_models(given: Input) -> list[Feature]:
    folder, model, question, tokens = given.folder, given.model, given.question, 16 * given.scale
    named = ["--model", MODEL, "--raw"]
    start = " ".join(given.text.split()[: 12 * given.scale])
    return [
        Feature(
            "generate",
            partial(read_anew, cuaderno.generate, model, question, seed=1, max_tokens=tokens, chat=False),
            ["generate", *named, "--seed", 1, "--max-tokens", tokens, "--", question],
            partial(given.page, "generate", source="model", prompt=question, seed=1, max_tokens=tokens),
        ),
        Feature("score", partial(cuaderno.score, model, given.text), ["score", *named, "--", given.text]),
        Feature("attention", partial(lab.attention, model, start), ["attention", "--model", MODEL, "--", start]),
        Feature(
            "ask, meaning",
            partial(cuaderno.ask, question, notes=folder),
            ["ask", "--notes", folder, "--", question],
            partial(given.page, "ask", question=question),
        ),
        Feature(
            "check a folder",
            partial(judged_anew, cuaderno.check, given.claims, folder),
            ["check", given.claims_file, folder],
            partial(judged_anew, given.page, "check", summary=given.claims, all_notes=True),
        ),
    ]


def read_anew(function, model, *arguments, **keywords):
    """The model remembers the prompt of the run before."""
    model.forget_prefixes()
    return function(model, *arguments, **keywords)


def judged_anew(check, *arguments, **keywords):
    """The judge remembers its answers, which would make a second run free."""
    NLI_JUDGE._cached_judge.cache_clear()
    return check(*arguments, **keywords)


def milliseconds(work: Callable[[], object] | None) -> float | str:
    if work is None:
        return ""
    # In a thread that ends, since idle OpenMP workers of this one would slow the page's.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(work).result()
        first = thread.submit(seconds, work, rounds=1).result()
        return 1000 * (first if first > _TIMED_ONCE_ABOVE else thread.submit(seconds, work, rounds=5).result())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vault", type=Path)
    parser.add_argument("--models", action="store_true", help="time the features that take a neural model instead")
    arguments = parser.parse_args()
    files = sorted(arguments.vault.rglob("*.md"))
    warnings.simplefilter("ignore", cuaderno.Notice)
    with tempfile.TemporaryDirectory() as home:
        os.environ["CUADERNO_HOME"] = home
        inputs = [Input(files[:: 10 // scale], Path(home, str(scale)), scale, arguments.models) for scale in (1, 10)]
        columns = [f"{way}, {size}" for way in ("Python", "command", "page") for size in ("1×", "10×")]
        heading(f"Milliseconds, on {len(files):,} notes and a tenth of them ({machine()})", "feature", *columns)
        for pair in zip(*map(with_models if arguments.models else without_models, inputs), strict=True):
            in_python = [milliseconds(feature.python) for feature in pair]
            as_command = [milliseconds(partial(run, *feature.command)) for feature in pair]
            line(pair[0].name, *in_python, *as_command, *(milliseconds(feature.page) for feature in pair))


if __name__ == "__main__":
    main()
