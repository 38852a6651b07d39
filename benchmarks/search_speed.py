"""Indexing and asking, on copies of a vault.

python -m benchmarks.search_speed VAULT
"""

import os
import re
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from benchmarks.commands import report
from benchmarks.questions import OWN_QUESTIONS, vault_questions
from benchmarks.timing import heading, line, seconds, verdict
from cuaderno import ask
from cuaderno.notebook.retrieval import meaning
from cuaderno.notebook.retrieval.storage import index_path

QUESTION = "¿Qué protocolo se usa para enviar un paquete por la red?"  # its words are in very many notes
TYPO = "que es un arbol genrador"
SETTLING_SECONDS = 2.1  # a file that changed more lately is read again


def write_copies(vault: Path, folder: Path, count: int) -> None:
    """Each copy has its own name and a few words of its own, so that no work is saved on repeats."""
    for number, path in enumerate(islice(cycle(sorted(vault.rglob("*.md"))), count)):
        text = re.sub(r"(?<= )(?:cada|para|entre)(?= )", f"voz{number}", path.read_text(encoding="utf-8"))
        target = folder / str(number // 200) / f"{path.stem} {number}.md"
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, encoding="utf-8")
    time.sleep(SETTLING_SECONDS)


def by_words(folder: Path, is_the_targets_size: bool) -> None:
    flags = "--notes", folder, "--method", "words"
    report("the first `ask`, which indexes", "ask", QUESTION, *flags, most=10 * is_the_targets_size, rounds=1)
    report("a later one", "ask", QUESTION, *flags, most=0.5 * is_the_targets_size, rounds=5)
    report("with a typo", "ask", TYPO, *flags, most=0.5 * is_the_targets_size, rounds=5)
    with next(folder.rglob("*.md")).open("a", encoding="utf-8") as note:
        note.write("\n\nUna frase nueva.")
    report("after an edit", "ask", QUESTION, *flags, most=0.5 * is_the_targets_size, rounds=1)
    line("the index's size, MB", index_path(folder).stat().st_size / 1e6, "", "")


def by_meaning(folder: Path, questions: list[str]) -> None:
    heading("By meaning, 5,000 notes", "what", "figure", "peak MB", "target")
    meaning.embedder()
    meaning.reranker()
    took = seconds(partial(ask, QUESTION, notes=folder, method="meaning"), rounds=1)
    with closing(sqlite3.connect(index_path(folder))) as connection:
        (embedded,) = connection.execute("SELECT count(*) FROM vectors").fetchone()
    line(f"embedding {embedded:,} passages, a second", embedded / took, "", verdict(embedded / took, least=450))
    times = [seconds(partial(ask, question, notes=folder, method="meaning"), rounds=1) for question in questions]
    line("a question once loaded, s", statistics.fmean(times), "", verdict(statistics.fmean(times), most=0.2))
    line("the slowest of them, s", max(times), "", "")
    report("the whole command, s", "ask", QUESTION, "--notes", folder, "--method", "meaning", most=2)


if __name__ == "__main__":
    source = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as name:
        os.environ["CUADERNO_HOME"] = name
        for notes in (5000, 50_000):
            write_copies(source, Path(name, str(notes)), notes)
            heading(f"By words, {notes:,} notes, from process start", "command", "s", "peak MB", "target")
            by_words(Path(name, str(notes)), is_the_targets_size=notes == 5000)
        by_meaning(Path(name, "5000"), [question.text for question in vault_questions(OWN_QUESTIONS, source)[::8]])
