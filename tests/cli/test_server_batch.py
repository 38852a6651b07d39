"""`generate --server`, against a fake for what a real server will not do on request."""

import json
import signal
import subprocess
import threading
import time

import pytest

from tests.fake_service import server_says
from tests.helpers import COMMAND

PROMPTS = [f"prompt {number}" for number in range(12)]


def prompt_of(body):
    return body["messages"][-1]["content"]


def echo(body):
    return server_says(f"{prompt_of(body)} {body.get('vllm_xargs', {}).get('cuaderno_seed')}")


@pytest.fixture
def batch(service, tmp_path):
    service.script, service.has_processor = [echo], True
    service.pages["/v1/models"] = {"data": [{"id": "m", "owned_by": "vllm"}]}
    (tmp_path / "prompts.txt").write_text("\n".join(PROMPTS))
    return ["generate", "--prompts", tmp_path / "prompts.txt", "--server", service.url, "-o", tmp_path / "out.jsonl"]


def lines_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def failing_at(prompt, reply):
    return lambda body: reply if prompt_of(body) == prompt else echo(body)


def test_lines_come_in_order_and_no_more_requests_run_than_were_allowed(cuaderno, service, batch):
    together, running, most = threading.Barrier(3, timeout=20), set(), []

    def in_threes(body):
        if prompt_of(body) != ".":
            running.add(prompt_of(body))
            together.wait()
            most.append(len(running))
            running.remove(prompt_of(body))
        return echo(body)

    service.script = [in_threes]
    assert cuaderno(*batch, "--concurrency", 3, "--seed", 4, "--preset", "stable").exit_code == 0
    assert [line["text"] for line in lines_in(batch[-1])] == [f"{prompt} 4" for prompt in PROMPTS]
    assert max(most) == 3
    assert service.requests[-1]["body"]["vllm_xargs"]["cuaderno_max_entropy"] == 0.5


def test_a_run_that_the_server_broke_goes_on_with_its_seed_and_asks_for_no_line_twice(cuaderno, service, batch):
    service.script = [failing_at("prompt 5", (503, "restarting"))]
    broken = cuaderno(*batch)
    assert (broken.exit_code, len(lines_in(batch[-1])), "again to go on" in broken.stderr) == (1, 5, True)
    with batch[-1].open("a") as file:
        file.write('{"prompt_index": 5, "sam')  # as a killed run leaves it

    service.script, service.requests[:] = [echo], []
    assert cuaderno(*batch).exit_code == 0
    lines = lines_in(batch[-1])
    assert [line["text"] for line in lines] == [f"{prompt} {lines[0]['seed']}" for prompt in PROMPTS]
    assert {prompt_of(request["body"]) for request in service.requests} == {".", *PROMPTS[5:]}


@pytest.mark.parametrize(
    "how",
    [pytest.param("SIGINT", marks=pytest.mark.posix), "SIGTERM", pytest.param("SIGKILL", marks=pytest.mark.posix)],
)
def test_an_interrupted_run_keeps_its_lines_and_a_second_run_at_once_is_refused(cuaderno, service, batch, how):
    service.script = [lambda body: service.hangs()(body) if prompt_of(body) == "prompt 3" else echo(body)]
    with subprocess.Popen([*COMMAND, *map(str, batch)], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (batch[-1].exists() and batch[-1].read_text().count("\n") == 3):
            time.sleep(0.02)
        assert "another run is writing" in cuaderno(*batch).stderr
        process.send_signal(signal.Signals[how])  # on Windows, SIGTERM kills outright
        process.wait(20)
    service.script = [echo]
    assert "3 of 12 texts were in the file" in cuaderno(*batch).stderr
    assert [line["prompt"] for line in lines_in(batch[-1])] == PROMPTS


def test_a_refused_prompt_fails_alone(cuaderno, service, batch):
    service.script = [failing_at("prompt 2", (400, {"error": {"message": "not this one"}}))]
    run = cuaderno(*batch)
    assert (run.exit_code, "refused 1 of the texts" in run.stderr) == (1, True)
    assert [number for number, line in enumerate(lines_in(batch[-1])) if "error" in line] == [2]
    assert len(lines_in(batch[-1])) == 12


@pytest.mark.parametrize("change", [["--seed", 2], ["--top-p", 0.5], ["-n", 2], ["--system", "Be brief."], []])
def test_another_runs_file_is_left_as_it_is(cuaderno, batch, change):
    cuaderno(*batch, "--seed", 1)
    before = batch[-1].read_bytes()
    if not change:
        batch[2].write_text("another prompt")
    assert "is left as it is" in cuaderno(*batch, *change).stderr
    assert batch[-1].read_bytes() == before


@pytest.mark.parametrize("own", ["My notes.\n", '{"run": 1}', '{"a": 1}\n', "{"])
def test_a_persons_file_is_left_as_it_is(cuaderno, batch, own):
    batch[-1].write_text(own)
    assert (cuaderno(*batch).exit_code, batch[-1].read_text()) == (2, own)


def test_without_the_processor_what_vllm_lacks_is_refused_with_the_mend(cuaderno, service, batch):
    service.has_processor = False
    assert "--logits-processors cuaderno.vllm:Processor" in cuaderno(*batch, "--preset", "stable").stderr
    assert service.requests == []
    assert "its own sampler" in cuaderno(*batch, "--top-p", 0.9).stderr
    assert len({request["body"]["seed"] for request in service.requests}) == 13


def test_the_notebook_uses_the_presets_where_the_server_has_them(cuaderno, service, batch, note):
    cuaderno("titles", note, "--server", service.url, "--model", "m")
    assert service.requests[0]["body"]["vllm_xargs"]["cuaderno_max_entropy"] == 3


def test_a_model_with_no_chat_template_reads_raw_text(cuaderno, service, batch):
    raw = 200, {"choices": [{"text": " on", "finish_reason": "length"}]}
    service.script = [(400, {"error": {"message": "you must provide a chat template"}}), raw]
    run = cuaderno("generate", "Go", "--server", service.url)
    assert (run.stdout, "raw text" in run.stderr, "Cut off" in run.stderr) == (" on\n", True, True)


@pytest.mark.parametrize(
    "flags", [["--steps"], ["--ban", "x"], ["--dtype", "float32"], ["--quote", "docs/examples/agua.md"]]
)
def test_what_needs_the_model_here_is_refused(cuaderno, batch, flags):
    assert f"{flags[0]} needs a model on this machine" in cuaderno(*batch, *flags).stderr


def test_a_servers_flags_need_one(cuaderno):
    assert "--concurrency needs --server" in cuaderno("generate", "--concurrency", 2).stderr


def as_ollama(service, digest="1"):
    service.pages = {
        "/v1/models": {"data": [{"id": "m"}]},
        "/api/version": {"version": "1"},
        "/api/tags": {"models": [{"name": "m:latest", "digest": digest}]},
    }


def ollama_echo(body):
    return 200, {"message": {"content": prompt_of(body)[:20]}, "done": True, "done_reason": "stop"}


def errors_in(path):
    return {line["prompt_index"]: line["error"] for line in lines_in(path) if line["finish_reason"] == "error"}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((500, {"error": "prediction aborted, token repeat limit reached"}), "repeat limit"),
        ((200, {"message": {"content": "aaaa"}, "done": False}), "one token over and over"),
    ],
)
def test_a_text_at_ollamas_repeat_limit_fails_alone(cuaderno, service, batch, reply, cause):
    as_ollama(service)
    service.script = [lambda body: reply if prompt_of(body) == "prompt 2" else ollama_echo(body)]
    assert cuaderno(*batch).exit_code == 1
    assert [line["text"] for line in lines_in(batch[-1])] == [*PROMPTS[:2], None, *PROMPTS[3:]]
    assert cause in errors_in(batch[-1])[2]


@pytest.mark.parametrize("reply", [(500, {"error": "Failed to parse input"}), server_says("", "content_filter")])
def test_any_text_that_a_working_server_fails_on_twice_fails_alone(cuaderno, service, batch, reply):
    service.script = [lambda body: reply if prompt_of(body) in ("prompt 2", "prompt 3") else echo(body)]
    assert cuaderno(*batch, "--concurrency", 3).exit_code == 1
    assert ([line["prompt"] for line in lines_in(batch[-1])], list(errors_in(batch[-1]))) == (PROMPTS, [2, 3])


def test_a_passing_fault_costs_no_text(cuaderno, service, batch):
    service.script = [echo, echo, (500, {"error": "out of memory"}), echo]
    assert cuaderno(*batch, "--seed", 4, "--concurrency", 3).exit_code == 0
    assert [line["text"] for line in lines_in(batch[-1])] == [f"{prompt} 4" for prompt in PROMPTS]
    assert len(service.requests) == 1 + len(PROMPTS) + 1  # the trial of the settings, each text, and one again


def test_a_broken_server_stops_the_run_and_blames_no_text(cuaderno, service, batch):
    service.script = [echo, echo, echo, (500, {"error": "the engine is dead"})]
    assert "the engine is dead" in cuaderno(*batch, "--concurrency", 1).stderr
    assert [line["finish_reason"] for line in lines_in(batch[-1])] == ["end", "end"]


def test_ollamas_context_changes_once_for_many_long_prompts(cuaderno, service, batch):
    as_ollama(service)
    service.script = [ollama_echo]
    batch[2].write_text("".join(f"short\n{'a' * length}\n" for length in (17_000, 18_000, 19_000)))
    cuaderno(*batch, "--concurrency", 1)
    assert [request["body"]["options"]["num_ctx"] for request in service.requests] == [2**14] * 2 + [2**15] * 5


def test_a_context_that_ollama_has_no_memory_for_fails_only_its_prompt(cuaderno, service, batch):
    as_ollama(service)
    service.script = [lambda body: (500, "no memory") if body["options"]["num_ctx"] > 2**14 else ollama_echo(body)]
    batch[2].write_text("\n".join(["short", "a" * 17_000, *PROMPTS]))
    cuaderno(*batch)
    assert (len(lines_in(batch[-1])), list(errors_in(batch[-1]))) == (14, [1])


def test_other_weights_under_the_servers_name_are_refused(cuaderno, service, batch):
    as_ollama(service, digest="1")
    service.script = [ollama_echo]
    assert cuaderno(*batch).exit_code == cuaderno(*batch).exit_code == 0
    as_ollama(service, digest="2")
    assert "other weights" in cuaderno(*batch).stderr


def test_a_column_is_never_taken_for_a_texts_error(cuaderno, batch):
    batch[2].write_text("prompt,error\nprompt 0,mine\n")
    cuaderno(*batch)
    (line,) = lines_in(batch[-1])
    assert (line["input_error"], "error" in line) == ("mine", False)


def test_a_batch_on_a_server_loads_nothing_of_the_notebook(batch, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")  # Python then lists every import
    imported = subprocess.run([*COMMAND, *map(str, batch)], capture_output=True, text=True, check=True).stderr
    assert ("cuaderno.batches" in imported, "cuaderno.notebook" in imported) == (True, False)
