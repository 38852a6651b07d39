import json
import os
import signal
import subprocess

import numpy as np
import pytest

from cuaderno import NGramModel, Sampler, generate
from cuaderno.generation.results import mean_entropy_of
from cuaderno.sampling.notation import as_flags
from cuaderno.sampling.settings import CONTROLS
from tests.helpers import COMMAND, SMOL

LESSON = ["--logits", "2,1,0.5,0.1,-1", "--labels", "cuaderno,vivo,idea,nota,dibujo"]


def test_generate_writes_what_the_library_does(cuaderno, tmp_path):
    (tmp_path / "a.md").write_text("El sol sale. El sol se pone. El mar sube.")
    result = cuaderno("generate", "--notes", tmp_path, "--top-p", 0.9, "--seed", 1, "-n", 3)
    texts = generate(NGramModel.from_notes(tmp_path), sampler=Sampler(top_p=0.9), n=3, rng=1)
    assert result.stdout.splitlines() == [text.text for text in texts]
    assert "0.0 0.9" in result.stderr


def test_the_seed_that_it_chose_repeats_the_run(cuaderno):
    first = cuaderno("generate", "-n", 3)
    seed = first.stderr.splitlines()[0].split()[-1]
    assert cuaderno("generate", "-n", 3, "--seed", seed).stdout == first.stdout


def test_every_setting_is_a_flag(cuaderno):
    samples = {"number": 1.0, "integer": 2, "ids": [3, 4], "bias": {3: -1.5, 4: 2.0}, "stages": ["top_p", "xtc"]}
    settings = {name: samples[control.kind] for name, control in CONTROLS.items()} | {"temperature": 0.5, "min_keep": 2}
    assert json.loads(cuaderno("generate", "--json", *as_flags(settings)).stdout)["settings"] == json.loads(
        json.dumps(settings)
    )


def test_flags_override_a_preset(cuaderno):
    result = json.loads(cuaderno("inspect", "--json", "--preset", "creative", "--min-p", "off", "-T", 2).stdout)
    assert result["settings"] == Sampler.preset("creative", min_p=None, temperature=2).to_dict()


def test_compare_prints_table_3(cuaderno):
    strategies = json.loads(cuaderno("compare", *LESSON, "--seed", 2026, "--json").stdout)["strategies"]
    assert [s["counts"] for s in strategies] == [
        [1000, 0, 0, 0, 0],
        [744, 256, 0, 0, 0],
        [587, 211, 112, 90, 0],
        [571, 204, 115, 77, 33],
    ]
    own = cuaderno("compare", *LESSON, "-s", "greedy", "-s", "T=0.5,top-k=2", "--lang", "es").stdout
    assert own.split()[:3] == ["token", "voraz", "T=0.5,top-k=2"]


def test_inspect_reads_a_file_and_standard_input(cuaderno, tmp_path):
    np.save(tmp_path / "z.npy", np.float16([[0, 0, -np.inf]]))
    assert json.loads(cuaderno("inspect", "--logits", tmp_path / "z.npy", "--json").stdout)["entropy"] == 1
    assert json.loads(cuaderno("inspect", "-", "--json", input="la\n").stdout)["tokens"][0]["text"] == "energía"


def test_score_gives_null_for_the_impossible(cuaderno):
    result = json.loads(cuaderno("score", "la luz zzz", "--json").stdout)
    assert (result["perplexity"], result["steps"][2]["surprise"], result["impossible"]) == (None, None, ["zzz"])


@pytest.mark.parametrize(("ending", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_plots_are_written(cuaderno, tmp_path, ending, start):
    commands = {"png": [["generate"], ["inspect", "la"]], "svg": [["score", "la luz"], ["attention"]]}
    for command in commands.get(ending, [["compare"], ["compare", "--generate"]]):
        cuaderno(*command, "--plot", path := tmp_path / f"{command[-1]}.{ending}")
        assert path.read_bytes().startswith(start)


def test_escapes_in_a_note_do_not_reach_the_terminal(cuaderno):
    result = cuaderno(
        "generate",
        "--notes",
        "-",
        "--steps",
        "-n",
        300,
        "--seed",
        0,
        input="Vale $a\x1b[2J[red]b$ siempre. " + "Vale. " * 40,
    )
    assert r"$a\x1b[2J[red]b$" in result.stdout
    assert "\x1b" not in result.output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("generate --top-p 2", "--top-p must be a number from 0 to 1"),
        ("generate --top-k 1.5", "--top-k must be a whole number"),
        ("generate --dry-base 2", "--dry-base does nothing without --dry-multiplier"),
        ("generate --order top_q", "top_q"),
        ("generate --logit-bias 99999=1", "id 99999"),
        ("generate -T 1,2", "one value"),
        ("generate --notes nowhere", "nowhere: there is no such file"),
        ("generate --notes a --model b", "do not go with --model"),
        ("generate --model claude", "--effort"),
        ("generate --plot a.gif", "must end in"),
        ("generate --plot no/a.png", "no folder"),
        ("generate --wrong", "--wrong"),
        ("generate --regex a --choice b", "one constraint; got --regex and --choice"),
        ("generate --schema nowhere.json", "nowhere.json: there is no such file"),
        ("generate --regex a(", "character 2"),
        ("generate --threads 2", "needs --model"),
        ("generate --min-tokens 200", "more than max_tokens"),
        ("generate la --prompts a", "not both"),
        ("inspect --logits 1,2 --ban a", "does not go with --logits"),
        ("inspect --logits 1,x", "'x'"),
        ("inspect --logits 1,nan", "id 1 is nan"),
        ("inspect --logits 1,2 --labels a", "one label per logit"),
        ("compare -s wild", "--strategy takes"),
        ("compare --generate --special-tokens", "does not go with --generate"),
        ("score la --chat --special-tokens", "special"),
        ("attention hola", "--model"),
        ("log 7", "no run 7"),
    ],
)
def test_a_mistake_gets_one_line(cuaderno, arguments, cause):
    result = cuaderno(*arguments.split())
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert cause in result.stderr


def test_a_narrow_console_encoding_loses_nothing():
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = subprocess.run([*COMMAND, "inspect", "--logits", "1,2", "--labels", "ñ,中"], capture_output=True, env=env)
    assert (result.returncode, b"\xf1" in result.stdout, rb"\u4e2d" in result.stdout) == (0, True, True)


def test_json_is_written_a_text_at_a_time_as_one_document(cuaderno):
    written = cuaderno("generate", "-n", 70, "--seed", 1, "--max-tokens", 3, "--json").stdout
    document = json.loads(written)
    assert written == json.dumps(document, indent=2) + "\n"
    texts = generate(NGramModel.from_notes(), n=70, rng=1, max_tokens=3)
    assert (document["generations"], document["interrupted"]) == ([text.to_dict() for text in texts], False)
    (run,) = json.loads(cuaderno("log", "--json").stdout)["runs"]
    assert run["mean_entropy"] == pytest.approx(mean_entropy_of(texts))


@pytest.mark.full
def test_special_tokens_make_a_template_applied_by_hand_the_same_prompt(cuaderno):
    by_hand = "<|im_start|>system\nYou are a helpful AI assistant named SmolLM, trained by Hugging Face<|im_end|>\n"
    by_hand += "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n"

    def result(command, *arguments):
        return json.loads(cuaderno(*command, "--model", SMOL, "--json", *arguments).stdout)

    for command, key in [
        (["generate", "--seed", 1, "--max-tokens", 3], "generations"),
        (["inspect"], "tokens"),
        (["compare", "--seed", 1], "strategies"),
    ]:
        assert result(command, by_hand, "--special-tokens")[key] == result(command, "Hi", "--chat")[key]
    assert result(["score"], "Hi<|im_end|>", "--special-tokens")["steps"][-1]["text"] == "<|im_end|>"


def started(*arguments):
    return subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)


def endless():
    process = started("generate", "-T", "0", "--max-tokens", "100000000")
    assert process.stdout.read(2) == b"la"
    return process


def test_a_closed_pipe_ends_quietly():
    with endless() as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


@pytest.mark.posix
def test_ctrl_c_keeps_what_was_written():
    with endless() as process:
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate()
    assert (process.returncode, b"interrupted" in errors, b"Traceback" in errors) == (130, True, False)


@pytest.mark.posix
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_ctrl_c_in_the_middle_of_a_write_leaves_valid_json(monkeypatch, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    # One text is larger than a pipe holds, so the command is still writing it when its first byte arrives.
    with started("generate", "-T", "0", "-n", "40", "--max-tokens", "300", "--json") as process:
        first_byte = process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        rest, _ = process.communicate()
    document = json.loads(first_byte + rest)
    assert (process.returncode, document["interrupted"]) == (130, True)
    assert len(document["generations"][0]["steps"]) == 300


@pytest.mark.parametrize(
    ("lang", "shown"),
    [
        ("en", ["cut\n", "chlorophyll absorbs", "[[Photosynthesis#Why leaves are green]]", "Your notes don't say."]),
        ("es", ["fuera\n", "el vapor sube", "[[Ciclo del agua#Nubes y lluvia]]", "Tus notas no lo dicen."]),
    ],
)
def test_the_tour_cuts_answers_and_declines_and_stores_nothing(cuaderno, private_home, lang, shown):
    output = cuaderno("tour", "--lang", lang).stdout
    assert [output.count(text) > 0 for text in shown] == [True] * 4
    assert (output.count(shown[-1]), private_home.exists()) == (1, False)
