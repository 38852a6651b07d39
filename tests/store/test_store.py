import json
import math
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest

from cuaderno.errors import Notice
from cuaderno.store import database, ledger, results, runs

WRITER = """
import os
from cuaderno.store import runs
for _ in range({}):
    runs.record(runs.LoggedRun("generate", "m", {{}}, 1, 0.5, 0.1, [], False))
    os.write(1, b".")
"""


def logged(cuaderno):
    return json.loads(cuaderno("log", "--json").stdout)["runs"]


def test_processes_write_at_once_and_a_killed_one_loses_no_finished_run():
    steady, doomed = (
        subprocess.Popen([sys.executable, "-c", WRITER.format(n)], stdout=subprocess.PIPE) for n in (40, 10**6)
    )
    finished = len(doomed.stdout.read(20))
    doomed.kill()
    finished += len(doomed.communicate()[0]) + len(steady.communicate()[0])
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


def edit(statement, *values):
    with closing(sqlite3.connect(database.database_path())) as connection, connection:
        connection.execute(statement, values)


def test_a_run_comes_back_as_it_was_logged():
    run = runs.LoggedRun("generate", None, {"logit_bias": {"5": -math.inf}}, 2**100, math.nan, 0.5, ["\udcff"], True)
    runs.record(run)
    assert runs.find(1) == replace(run, id=1, mean_entropy=None)


@pytest.mark.parametrize(
    "damage",
    [
        "settings = '{'",
        "settings = '[]'",
        "arguments = '[1]'",
        "seed = 'x'",
        "seconds = 'x'",
        "mean_entropy = 'x'",
        "time = x'00'",
        "model = CAST(x'ff' AS TEXT)",
    ],
)
def test_a_damaged_run_is_named_and_the_others_are_listed(cuaderno, damage):
    for _ in range(2):
        runs.record(runs.LoggedRun("generate", "m", {}, 1, 0.5, 0.1, [], False))
    edit(f"UPDATE runs SET {damage} WHERE id = 1")
    listed, shown = cuaderno("log", "--json"), cuaderno("log", 1)
    assert [run["id"] for run in json.loads(listed.stdout)["runs"]] == [2]
    assert (listed.exit_code, shown.exit_code) == (0, 1)
    assert "run 1 of the log is damaged" in listed.stderr
    assert "run 1 of the log is damaged" in shown.stderr


@pytest.mark.parametrize("value", ["{", "[1]", "7", b"\xff", pytest.param("[" * 100_000, id="deep")])
def test_a_damaged_result_was_never_kept(value):
    results.keep("key", {"text": "Hola."})
    edit("UPDATE results SET value = ?", value)
    assert results.recall("key") is None


@pytest.mark.parametrize("damage", ["nano_usd = 'x'", "nano_usd = -1", "nano_usd = 1e300", "settled = 7"])
def test_a_damaged_amount_stops_spending(cuaderno, damage):
    ledger.reserve("ask", "claude", "low", 9)
    edit(f"UPDATE spending SET {damage}")
    with pytest.raises(database.StoreError, match="row 1 of the spending table"):
        ledger.reserve("ask", "claude", "low", 2)
    assert "row 1 of the spending table" in cuaderno("budget").stderr


@pytest.mark.parametrize("damage", ["month = 'x'", "month = '1999-01'", "time = 'x'", "month = x'ff', time = ''"])
def test_a_damaged_date_hides_no_spending(damage):
    ledger.reserve("ask", "claude", "low", 9)
    edit(f"UPDATE spending SET {damage}")
    with pytest.raises(ledger.OverBudgetError):
        ledger.reserve("ask", "claude", "low", 2)


@pytest.mark.parametrize("value", ["", "x", "-5", "9" * 400, b"\xff"])
def test_a_damaged_limit_stops_spending_until_it_is_set_again(cuaderno, value):
    ledger.set_limit(1)
    edit("UPDATE preferences SET value = ?", value)
    with pytest.raises(database.StoreError, match="budget --set"):
        ledger.reserve("ask", "claude", "low", 0.5)
    assert json.loads(cuaderno("budget", "--set", 2, "--json").stdout)["left_usd"] == 2


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_locked_store_is_waited_for_once(monkeypatch, lock):
    runs.turn(on=True)
    waits, connect = [], sqlite3.connect

    def connect_without_waiting(path, timeout, **options):
        waits.append(timeout)
        return connect(path, timeout=0, **options)

    with closing(connect(database.database_path())) as holder:
        holder.execute(f"BEGIN {lock}")
        monkeypatch.setattr(sqlite3, "connect", connect_without_waiting)
        with pytest.warns(Notice, match="close the program that has it open"):
            results.keep("key", {})
            results.recall("key")
            runs.record(runs.LoggedRun("generate", "m", {}, 1, 0.5, 0.1, [], False))
    assert sum(waits) < 2.5
    results.keep("key", {})
    results.keep("key", {})
    assert waits[-1] == waits[0]
