"""The notebook, from process start; the checker; and what we add to a paid call. Takes a long text file, if given."""

import os
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.commands import long_text, report
from benchmarks.timing import heading, line, seconds, verdict
from cuaderno import ask, summarize
from cuaderno.notebook.checking import Checker, open_judge
from cuaderno.notebook.writers import open_writer
from cuaderno.notes import note_from_text
from cuaderno.store import database, runs
from tests.fake_service import FakeService, claude_says


def markdown(text, size):
    """`size` characters of the text, with headings and inline markup."""
    paragraphs = (text * (size // len(text) + 1))[:size].replace(" de ", " *de* ").split("\n\n")
    return "\n\n".join(f"## Tema {i}\n\n{p}" if i % 8 == 0 else p for i, p in enumerate(paragraphs))


def commands(text, folder):
    heading("The notebook with no model, from process start", "command", "s", "peak MB", "target")
    for size, most in ((100_000, 2), (1_000_000, None), (10_000_000, None)):
        (note := folder / "note.md").write_text(markdown(text, size), encoding="utf-8")
        report(f"`summarize`, {size / 1e6:g} MB", "summarize", note, most=most, rounds=1)
    report("`titles`, 10 MB", "titles", note, rounds=1)
    (vault := folder / "vault").mkdir()
    for count, most in ((1000, 20), (5000, None)):
        for index in range(count):
            start = index * 401 % (len(text) - 8000)
            (vault / f"{index}.md").write_text(markdown(text[start : start + 8000], 8000), encoding="utf-8")
        report(f"`summarize`, {count:,} notes of 8 KB", "summarize", vault, most=most, rounds=1)
    report("`generate`, those 5,000 notes", "generate", "--notes", vault, rounds=1)
    runs.record(runs.LoggedRun("generate", "2-gram", {"top_p": 0.9}, 1, 1.5, 0.8, ["--seed", "1"], False))
    with closing(sqlite3.connect(database.database_path())) as connection, connection:
        last = connection.execute("SELECT * FROM runs ORDER BY id DESC").fetchone()
        connection.executemany(f"INSERT INTO runs VALUES (NULL{', ?' * (len(last) - 1)})", [last[1:]] * 100_000)
    report("`log`, 100,000 runs", "log")
    report("`generate`, with that log", "generate")


def checker(text):
    heading("The entailment checker", "note", "s to index", "s a sentence", "slowest", "target")
    nli = open_judge("entailment")
    nli.load()
    for size in (10_000, 2_000_000):
        note = note_from_text(markdown(text, size))
        start, judge, times = time.perf_counter(), Checker(note, nli), []
        indexed = time.perf_counter() - start
        for sentence in note.sentences[:: len(note) // 20]:
            claim = "Según el texto, " + " ".join(sentence.text.split()[:30])
            times.append(seconds(lambda claim=claim, judge=judge: judge.check(claim), 1))
        mean = sum(times) / len(times)
        line(f"{size / 1e6:g} MB", indexed, mean, max(times), verdict(mean, most=0.5))


def paid_calls():
    service = FakeService()
    for name in [name for name in os.environ if name.startswith("ANTHROPIC_")]:
        del os.environ[name]
    os.environ |= {"ANTHROPIC_BASE_URL": service.url, "ANTHROPIC_API_KEY": "dummy"}
    heading("Claude's SDK against a fake API on loopback", "case", "time", "target")
    writer = open_writer("claude")
    took = seconds(lambda: ask("¿Qué es la media?", writer, checker="overlap"), 41) * 1000
    line("a whole call, with the SDK, the fake and the ledger, ms", took, verdict(took, most=20))
    service.script = [lambda _: time.sleep(1) or claude_says("La media mide el centro.")]
    for drafts in (1, 5):
        options = {"drafts": drafts, "checker": "overlap", "fresh": True}
        took = seconds(lambda options=options: summarize("La media mide el centro de los datos.", writer, **options))
        line(f"`--drafts {drafts}`, each taking 1 s", took, verdict(took, most=1.2))
    service.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["CUADERNO_HOME"] = name
        source = long_text(sys.argv[1:])
        commands(source, Path(name))
        checker(source)
        paid_calls()
