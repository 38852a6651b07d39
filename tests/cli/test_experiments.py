"""Prompts files, constraints, `chat`, `choose` and `sweep` on the command line."""

import json
import os
import signal
import subprocess

import pytest

from cuaderno import NGramModel, Sampler, generate, generate_many
from cuaderno.language.display import command_line
from tests.cli.test_commands import started
from tests.helpers import SMOL

PROMPTS = ["la energía", "el agua, la luz"]
FILES = {
    "lines.txt": "la energía\n\nel agua, la luz\n".encode(),
    "windows.txt": "la energía\r\nel agua, la luz".encode("utf-16"),
    "plain.jsonl": '"la energía"\n{"prompt": "el agua, la luz"}\n'.encode("utf-8-sig"),
    "table.csv": 'id,prompt\n7,la energía\n,\n8,"el agua, la luz"\n'.encode(),
    "spanish excel.CSV": "id;Prompt\r\n7;la energía\r\n8;el agua, la luz\r\n".encode("cp1252"),
    "titled.csv": 'sep=,\nMy prompts\n\nid, prompt\n7, la energi\u0301a \n8, "el agua, la luz"\n'.encode(),
    "excel.txt": "id\tprompt\r\n7\tla energía\r\n8\tel agua, la luz".encode("utf-16"),
    "table.tsv": "prompt\tid\nla energía\t7\nel agua, la luz\t8".encode(),
}


def lines_of(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize("name", FILES)
def test_a_prompts_file_gives_what_the_library_does(cuaderno, tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    lines = lines_of(cuaderno("generate", "--prompts", tmp_path / name, "-n", 2, "--seed", 3).stdout)
    expected = generate_many(NGramModel.from_notes(), PROMPTS, n=2, seed=3)
    assert [(line["prompt"], line["sample"], line["text"]) for line in lines] == [
        (prompt, sample, text.text)
        for prompt, texts in zip(PROMPTS, expected, strict=True)
        for sample, text in enumerate(texts)
    ]
    assert lines[2].get("id", "8") == "8"


def test_a_records_own_fields_are_kept(cuaderno):
    (line,) = lines_of(
        cuaderno(
            "generate", "--prompts", "-", "--steps", input='{ "id":[1],"text":"x","input_text":"y","prompt":"la"}'
        ).stdout
    )
    assert (line["id"], line["input_input_text"], line["input_text"], len(line["steps"])) == (
        [1],
        "x",
        "y",
        line["tokens"],
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", '"la"\n\n{"prompt": la}', "line 3: it is not JSON at column 12"),
        ("a.jsonl", '"la"\n{"text": "la"}', 'line 2: it needs either "prompt" or "messages"; it has text'),
        ("a.jsonl", '"la"\n\n{"prompt": 5}', "line 3: the prompt must be text"),
        ("a.jsonl", '[{"role": "user"}]', "line 1: message 0 must have"),
        ("a.csv", "question\nla", 'line 1: no column is headed "prompt"'),
        ("a.csv", 'id,prompt\n1,"la\nluz"\n2,la, luz', "line 4: it has 3 cells"),
        ("a.csv", 'id,prompt\n1,la\n2,"la\n3,luz', "line 3: its quotation marks"),
        ("a.csv", "id,prompt\n1,", "line 2: its prompt is empty"),
        ("a.csv", "id,id,prompt\n1,2,la", "line 1: 2 columns are headed"),
        ("a.txt", "\n", "has no prompts"),
    ],
)
def test_a_bad_line_is_named(cuaderno, tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    result = cuaderno("generate", "--prompts", tmp_path / name)
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert cause in result.stderr


@pytest.mark.posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_batch_keeps_every_finished_text(tmp_path, number):
    # Greedy never ends after "la", so the texts behind that one finish while they wait for their turn.
    (tmp_path / "notes.txt").write_text("La la la. Fin.")
    (tmp_path / "prompts.txt").write_text("fin\nla\n" + "fin\n" * 3)
    arguments = [
        "--notes",
        tmp_path / "notes.txt",
        "--prompts",
        tmp_path / "prompts.txt",
        "--max-tokens",
        "99999999",
    ]
    with started("generate", "-T", "0", *arguments) as process:
        first = process.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.3)
        process.send_signal(number)
        rest, errors = process.communicate()
    assert [line["prompt_index"] for line in lines_of(first + rest)] == [0, 2, 3, 4]
    assert (process.returncode, b"4 of 5 texts" in errors) == (130, True)


def test_greedy_shows_the_models_entropy(cuaderno):
    (text,) = generate(NGramModel.from_notes(), "", Sampler(temperature=0), max_tokens=2)
    shown = cuaderno("generate", "-T", 0, "--max-tokens", 2).stderr
    assert shown.splitlines()[4].split() == [f"{step.model_entropy:.1f}" for step in text.steps]


def test_a_biased_sequence_is_a_flag_and_is_logged(cuaderno):
    assert json.loads(cuaderno("generate", "--json", "--logit-bias", "3+4=-2").stdout)["settings"]["logit_bias"] == {
        "3+4": -2
    }
    assert "--logit-bias 3+4=-2.0" in cuaderno("log", 1).stdout
    assert cuaderno("sweep", "--max-tokens", 3, "--logit-bias", "3+4=-2,5=1").exit_code == 0
    assert command_line(["--logit-bias", "3+4=-2.0,5=1.0"]).removeprefix("cuaderno") in cuaderno("log", 2).stdout


def test_the_log_leaves_out_a_constraints_text(cuaderno):
    cuaderno("generate", "--ban", "secreto", "--regex", "( [a-z]+)+")
    assert "secreto" not in cuaderno("log", 1).output


def test_choose_sweep_and_score(cuaderno, tmp_path):
    notes = ["--notes", tmp_path / "notes.txt"]
    notes[1].write_text("El gato come pan. El gato come pan. El gato come carne.")
    assert json.loads(cuaderno("choose", "gato come", "carne", "pan", *notes, "--json").stdout)["best"] == "pan"
    scored = json.loads(cuaderno("score", "pan", "--prompt", "gato come", *notes, "--json").stdout)
    assert scored["perplexity"] == pytest.approx(1.5)
    swept = cuaderno(
        "sweep", "el", *notes, "-T", "0,1", "-s", "top-k=5", "-s", "greedy", "--json", "--plot", tmp_path / "sweep.png"
    )
    assert [one["settings"] for one in json.loads(swept.stdout)["samplers"]] == [
        {"temperature": 0, "top_k": 5},
        {"top_k": 5},
        {"temperature": 0},
    ]
    assert (tmp_path / "sweep.png").stat().st_size > 10_000


@pytest.mark.full
def test_a_schema_shows_its_bits_by_field(cuaderno, tmp_path, gguf_path):
    schema = {"type": "object", "properties": {"city": {"enum": ["Paris", "Rome"]}}, "required": ["city"]}
    (tmp_path / "schema.json").write_text(json.dumps(schema), encoding="utf-8-sig")
    options = ["--model", gguf_path, "--schema", tmp_path / "schema.json", "--threads", 1]
    result = cuaderno("generate", "The capital of France, as JSON?", "-T", 0, *options)
    assert json.loads(result.stdout) == {"city": "Paris"}
    assert "⟦{" in result.stderr
    assert any(line.split()[:2] == ["city", '"Paris"'] for line in result.stderr.splitlines())
    stages = json.loads(cuaderno("inspect", "Hi", "--top-k", 1, "--json", *options).stdout)["stages"]
    assert [stage["name"] for stage in stages] == ["model", "constraint", "top_k"]


@pytest.mark.full
def test_chat_remembers_and_forgets(cuaderno, native_model):
    turns = ["My name is Ana.", "What is my name?"]
    messages, replies = [], []
    for turn in turns:
        messages.append({"role": "user", "content": turn})
        replies.append(generate(native_model, messages, Sampler(temperature=0), max_tokens=10)[0].text)
        messages.append({"role": "assistant", "content": replies[-1]})
    typed = "\n".join([turns[0], turns[1], "/undo", turns[1], "/clear", turns[0], "/exit", "unread"])
    result = cuaderno("chat", "--model", SMOL, "-T", 0, "--max-tokens", 10, input=typed)
    assert result.stdout == "".join(f"{replies[turn]}\n" for turn in (0, 1, 1, 0))


@pytest.mark.parametrize("kept", [0, 3, 4, 10])
def test_a_batch_goes_on_from_its_file_and_ends_as_an_unbroken_one(cuaderno, tmp_path, kept):
    (prompts := tmp_path / "rows.csv").write_text("id,texto\n1,la\n2,el\n3,un\n4,la luz\n5,el agua\n")
    command = "generate", "--prompts", prompts, "--column", "texto", "-n", 2, "-o", tmp_path / "out.jsonl"
    cuaderno(*command, "--seed", 7)
    whole = (tmp_path / "out.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "out.jsonl").write_text("".join(whole[:kept]))
    assert cuaderno(*command, *([] if kept else ["--seed", 7])).exit_code == 0
    assert ((tmp_path / "out.jsonl").read_text(), len(whole)) == ("".join(whole), 10)
    assert "left as it is" in cuaderno(*command, "--top-k", 2).stderr


def test_a_sweep_under_a_constraint_shows_how_many_finish_and_agree(cuaderno):
    command = "sweep", "la energía", "-s", "greedy", "-s", "T=9", "-n", 8, "--seed", 1, "--json", "--max-tokens"
    choices = "--choice= del sol", "--choice= del viento"
    greedy, hot = json.loads(cuaderno(*command, 2, *choices).stdout)["samplers"]
    assert (greedy["finished"], greedy["agreement"], 0 < hot["agreement"] < 1) == (1, 1, True)
    assert json.loads(cuaderno(*command, 1, *choices).stdout)["samplers"][0]["finished"] == 0


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("generate --schema s.json", "add --model local"),
        ("generate s.json", "use --prompts"),
        ("check apuntes s.json", "the summary comes first"),
        ("ask que es un socket apuntes", "--notes apuntes"),
        pytest.param("summarize Apuntes", "did you mean apuntes?", marks=pytest.mark.linux),  # elsewhere, it is found
        ("ask socket --notes apunte", "did you mean apuntes?"),
        ("summarize apuntes/Capa de Red", f'"apuntes{os.sep}Capa de Red"'),
        ("generate --prompts apuntes", "Is a directory"),
    ],
)
def test_a_hurried_persons_slip_gets_its_mend(cuaderno, tmp_path, monkeypatch, words, hint):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "apuntes" / "Capa de Red").mkdir(parents=True)
    (tmp_path / "s.json").write_text('{"type": "object"}')
    assert hint in cuaderno(*words.split()).stderr
