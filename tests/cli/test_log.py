import json
import shlex

from cuaderno.store import database


def logged(cuaderno):
    return json.loads(cuaderno("log", "--json").stdout)["runs"]


def test_a_logged_run_can_be_repeated(cuaderno):
    first = cuaderno("generate", "--log-text", "--preset", "creative", "--ngram", 3, "-n", 2, "--raw", "--", "-la luz")
    (run,) = logged(cuaderno)
    assert (run["model"], run["settings"]["min_p"], run["mean_entropy"] > 0) == ("3-gram", 0.1, True)
    assert cuaderno(*shlex.split(cuaderno("log", run["id"]).stdout)[1:]).stdout == first.stdout


def test_no_text_is_logged_unless_asked(cuaderno):
    cuaderno("generate", "secreto", "--stop", "oculto", "--seed", 2**70)
    assert not any(word in database.database_path().read_bytes() for word in (b"secreto", b"oculto"))
    assert (logged(cuaderno)[0]["text_left_out"], logged(cuaderno)[0]["seed"]) == (True, 2**70)


def test_the_log_can_be_cleared_and_turned_off(cuaderno):
    cuaderno("generate", "membrana", "--log-text")
    cuaderno("log", "--clear")
    assert b"membrana" not in database.database_path().read_bytes()
    cuaderno("generate", "--no-log")
    cuaderno("log", "--off")
    cuaderno("generate")
    assert logged(cuaderno) == []
    cuaderno("log", "--on")
    cuaderno("generate")
    assert len(logged(cuaderno)) == 1
