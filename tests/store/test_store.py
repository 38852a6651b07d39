import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from cuaderno.store import database, ledger, results, runs

WRITER = """
from cuaderno.store import runs
for _ in range({}):
    runs.record(runs.LoggedRun("generate", "m", {{}}, 1, 0.5, 0.1, [], False))
    print(flush=True)
"""


def logged(cuaderno):
    return json.loads(cuaderno("log", "--json").stdout)["runs"]


def test_processes_write_at_once_and_a_killed_one_loses_no_finished_run():
    steady, doomed = (
        subprocess.Popen([sys.executable, "-c", WRITER.format(n)], stdout=subprocess.PIPE) for n in (40, 10**6)
    )
    finished = len(doomed.stdout.read(20))
    doomed.kill()
    finished += doomed.communicate()[0].count(b"\n") + steady.communicate()[0].count(b"\n")
    assert len(runs.latest(10**7)) in (finished, finished + 1)
    assert finished >= 60


def newer(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("spoil", "cause"), [(newer, "newer"), (lambda p: p.write_bytes(b"junk" * 999), "move it aside")]
)
def test_an_unusable_file_is_left_untouched_and_stops_no_generation(cuaderno, private_home, spoil, cause):
    private_home.mkdir()
    spoil(path := database.database_path())
    before = path.read_bytes()
    generated, listed = cuaderno("generate", "--seed", 1), cuaderno("log")
    assert (generated.exit_code, listed.exit_code, path.read_bytes()) == (0, 1, before)
    assert cause in generated.stderr
    assert cause in listed.stderr


def test_a_migration_keeps_the_runs_and_a_failed_one_changes_nothing(cuaderno, monkeypatch):
    cuaderno("generate")
    before, released = logged(cuaderno), database.MIGRATIONS
    monkeypatch.setattr(database, "MIGRATIONS", [*released, ["DELETE FROM runs", "not sql"]])
    assert cuaderno("log").exit_code == 1
    monkeypatch.setattr(database, "MIGRATIONS", [*released, ["CREATE TABLE later (x)"]])
    assert logged(cuaderno) == before


def test_a_file_in_format_1_opens_whole(cuaderno, private_home, monkeypatch):
    private_home.mkdir()
    with closing(sqlite3.connect(database.database_path())) as connection:
        connection.executescript(Path(__file__).with_name("store_format_1.sql").read_text(encoding="utf-8"))
    monkeypatch.setattr(ledger, "now", lambda: datetime(2027, 1, 15))
    (run,), month = logged(cuaderno), json.loads(cuaderno("budget", "--json").stdout)
    assert run["repeat"] == "cuaderno generate --seed 1 --top-p 0.9"
    assert (month["limit_usd"], month["spent_usd"], results.recall("key")) == (5, 0.001056, {"text": "Hola."})
