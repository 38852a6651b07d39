"""Whole commands, from process start, and the n-gram model beside markovify.

Give a long plain-text file to use it as the note; otherwise one is made by shuffling the sample notes' words.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import markovify

from benchmarks.timing import heading, line, seconds, verdict
from cuaderno import NGramModel, Sampler, generate
from cuaderno.models.ngram import SAMPLE_NOTES

# A process's own peak: what the operating system reports to a parent includes the parent's.
PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]))"
PEAK = PEAK if sys.platform == "linux" else ""


def run(*arguments, **environment):
    """The command's seconds and, on Linux, its peak megabytes."""
    program = f"{PEAK}\nfrom cuaderno.cli import main; main()"
    start = time.perf_counter()
    result = subprocess.run(
        [sys.executable, "-c", program, *map(str, arguments)],
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | environment,
        capture_output=True,
        check=True,
    )
    return time.perf_counter() - start, int(result.stdout.split()[-1]) / 1000 if sys.platform == "linux" else "–"


def report(name, *arguments, most=None, rounds=3, **environment):
    took, memory = sorted(run(*arguments, **environment) for _ in range(rounds))[rounds // 2]
    line(name, took, memory, verdict(took, most=most) if most else "")


def long_text(paths):
    if paths:
        return Path(paths[0]).read_text(encoding="utf-8")
    rng, words = random.Random(0), SAMPLE_NOTES.read_text(encoding="utf-8").lower().replace(".", "").split()
    sentences = (
        " ".join(w + str(int(rng.paretovariate(1))) * (len(w) > 3) for w in rng.choices(words, k=18))
        for _ in range(20_000)
    )
    return "".join(f"{sentence.capitalize()}." + ("\n\n" if rng.random() < 0.2 else " ") for sentence in sentences)


def ngram(note):
    text, sampler = note.read_text(encoding="utf-8"), Sampler(top_p=0.9)
    heading(f"Bigrams of {len(text.split()):,} words", "", "ours", "markovify", "× markovify", "target")
    mine, theirs = seconds(lambda: NGramModel.from_notes(note)), seconds(lambda: markovify.Text(text, state_size=1))
    line("build, s", mine, theirs, theirs / mine, verdict(theirs / mine, least=1))
    model, chain, counts = NGramModel.from_notes(note), markovify.Text(text, state_size=1).chain, {}
    generate(model, sampler=sampler)
    mine = seconds(lambda: counts.update(ours=sum(len(t.steps) for t in generate(model, sampler=sampler, n=400))), 1)
    theirs = seconds(lambda: counts.update(theirs=sum(len(chain.walk()) + 1 for _ in range(400))), 1)
    mine, theirs = mine / counts["ours"] * 1e6, theirs / counts["theirs"] * 1e6
    line("a token, µs", mine, theirs, theirs / mine, verdict(theirs / mine, least=10))


def commands(note, folder):
    text = note.read_text(encoding="utf-8")
    heading("Commands, from process start", "command", "s", "peak MB", "target")
    report("`--help`", "--help", most=0.3)
    report(
        "`generate`, the first ever",
        "generate",
        "--top-p",
        0.9,
        most=12,
        rounds=1,
        NUMBA_CACHE_DIR=str(folder / "cold"),
    )
    report("`generate`", "generate", "--top-p", 0.9, most=1.5)
    report("`inspect`", "inspect", "la", "--top-p", 0.9)
    for times in (1, 10):
        (long := folder / "long.txt").write_text(text * times, encoding="utf-8")
        report(
            f"`generate`, a {long.stat().st_size / 1e6:.0f} MB note",
            "generate",
            "--top-p",
            0.9,
            "--notes",
            long,
            rounds=1,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["CUADERNO_HOME"] = name
        (source := Path(name, "note.txt")).write_text(long_text(sys.argv[1:]), encoding="utf-8")
        ngram(source)
        commands(source, Path(name))
