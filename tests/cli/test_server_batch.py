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


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_keeps_its_lines_and_a_second_run_at_once_is_refused(cuaderno, service, batch, how):
    service.script = [lambda body: service.hangs()(body) if prompt_of(body) == "prompt 3" else echo(body)]
    with subprocess.Popen([*COMMAND, *map(str, batch)], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (batch[-1].exists() and batch[-1].read_text().count("\n") == 3):
            time.sleep(0.02)
        assert "another run is writing" in cuaderno(*batch).stderr
        process.send_signal(how)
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
