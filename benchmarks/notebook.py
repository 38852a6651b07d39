"""The notebook, from process start; the checker; and what we add to a paid call. Takes a long text file, if given."""

import os
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.commands import long_text, report
from benchmarks.timing import heading, line, seconds, verdict
from cuaderno import ask, summarize
from cuaderno.notebook.checking import Checker, open_judge
from cuaderno.notes import note_from_text
from cuaderno.store import database
from cuaderno.writers import open_writer
from tests.fake_service import FakeService, claude_says

PARAGRAPHS_PER_HEADING = 8
NOTE_CHARACTERS = 8000
NOTE_STRIDE = 401  # how far each note of the vault starts from the one before, so that no two are alike
LOGGED_RUNS = 100_000
CLAIMS = 20
CLAIM_WORDS = 30


def markdown(text, size):
    """`size` characters of the text, with headings and inline markup."""
    long_enough = text * (size // len(text) + 1)
    paragraphs = long_enough[:size].replace(" de ", " *de* ").split("\n\n")
    for index in range(0, len(paragraphs), PARAGRAPHS_PER_HEADING):
        paragraphs[index] = f"## Tema {index}\n\n{paragraphs[index]}"
    return "\n\n".join(paragraphs)


def commands(text, folder):
    heading("The notebook with no model, from process start", "command", "s", "peak MB", "target")
    note = folder / "note.md"
    for size, target in ((100_000, 0.5), (1_000_000, None), (10_000_000, None)):
        note.write_text(markdown(text, size), encoding="utf-8")
        report(f"`summarize`, {size / 1e6:g} MB", "summarize", note, most=target, rounds=1)
    report("`titles`, 10 MB", "titles", note, rounds=1)

    vault = folder / "vault"
    for count, target in ((1000, 10), (5000, None)):
        write_vault(vault, text, count)
        report(f"`summarize`, {count:,} notes of 8 KB", "summarize", vault, most=target, rounds=1)
    report("`generate`, those 5,000 notes", "generate", "--notes", vault, rounds=1)

    fill_log()
    report(f"`log`, {LOGGED_RUNS:,} runs", "log")
    report("`generate`, with that log", "generate")


def write_vault(vault, text, count):
    vault.mkdir(exist_ok=True)
    for index in range(count):
        start = index * NOTE_STRIDE % (len(text) - NOTE_CHARACTERS)
        excerpt = text[start : start + NOTE_CHARACTERS]
        (vault / f"{index}.md").write_text(markdown(excerpt, NOTE_CHARACTERS), encoding="utf-8")


def fill_log():
    """Copies the latest run, in one transaction."""
    with closing(sqlite3.connect(database.database_path())) as connection, connection:
        _, *columns = connection.execute("SELECT * FROM runs ORDER BY id DESC").fetchone()
        placeholders = ", ".join("?" for _ in columns)
        connection.executemany(f"INSERT INTO runs VALUES (NULL, {placeholders})", [columns] * LOGGED_RUNS)


def checker(text):
    heading("The entailment checker", "note", "s to index", "s a sentence", "slowest", "target")
    judge = open_judge("entailment")
    judge.load()
    for size in (10_000, 2_000_000):
        note = note_from_text(markdown(text, size))
        start = time.perf_counter()
        note_checker = Checker(note, judge)
        indexing = time.perf_counter() - start
        times = []
        for sentence in note.sentences[:: len(note) // CLAIMS]:
            # The added words keep it from being a quotation, which the judge would never see.
            claim = "Según el texto, " + " ".join(sentence.text.split()[:CLAIM_WORDS])
            times.append(seconds(partial(note_checker.check, claim), 1))
        mean = sum(times) / len(times)
        line(f"{size / 1e6:g} MB", indexing, mean, max(times), verdict(mean, most=0.1))


def paid_calls():
    service = FakeService()
    for name in [name for name in os.environ if name.startswith("ANTHROPIC_")]:
        del os.environ[name]
    os.environ.update(ANTHROPIC_BASE_URL=service.url, ANTHROPIC_API_KEY="dummy")
    heading("Claude's SDK against a fake API on loopback", "case", "time", "target")
    writer = open_writer("claude")
    milliseconds = 1000 * seconds(partial(ask, "¿Qué es la media?", writer, checker="overlap"), 41)
    line("a whole call, with the SDK, the fake and the ledger, ms", milliseconds, verdict(milliseconds, most=20))

    def slow_reply(_request):
        time.sleep(1)
        return claude_says("La media mide el centro.")

    service.script = [slow_reply]
    note = "La media mide el centro de los datos."
    for drafts in (1, 5):
        took = seconds(partial(summarize, note, writer, drafts=drafts, checker="overlap", fresh=True))
        line(f"`--drafts {drafts}`, each taking 1 s", took, verdict(took, most=1.2))
    service.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["CUADERNO_HOME"] = name
        source = long_text(sys.argv[1:])
        commands(source, Path(name))
        checker(source)
        paid_calls()
