"""Real llama-server and Ollama with a small model; a fake for the answers that they will not give on request."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest

from cuaderno import CuadernoError, Sampler, ask, generate
from cuaderno.notebook.prompts import prompt
from tests.fake_service import server_says

QUESTION = "What is the capital of France?"


def asked(url, question=QUESTION, **options):
    return ask(question, "small", server=url, checker="overlap", **{"n": 1} | options)


def test_every_setting_is_sent_even_when_off_and_no_key_is(service, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-other")
    service.script, service.pages = (
        [server_says("<think>Hm.</think> Paris.")],
        {"/v1/models": {"data": [{"owned_by": "vllm"}]}},
    )
    assert [answer.text for answer in asked(service.url + "/v1/", n=2).answers] == ["Paris."] * 2
    first, second = (request["body"] for request in service.requests)
    assert (first["temperature"], first["top_p"], first["top_k"], first["min_p"], first["repetition_penalty"]) == (
        1,
        1,
        -1,
        0,
        1,
    )
    assert first["seed"] != second["seed"]
    assert "sk-" not in str(service.requests)


def test_a_key_goes_only_where_it_is_named(cuaderno, service, monkeypatch):
    monkeypatch.setenv("SCHOOL_KEY", "secret-1")
    service.script = [(403, {"error": {"message": "secret-1 expired"}})]
    arguments = "ask", QUESTION, "--server", service.url, "--model", "m", "-n", 1, "--checker", "overlap", "--key-env"
    assert "… expired" in cuaderno(*arguments, "SCHOOL_KEY").stderr
    assert service.requests[0]["headers"]["Authorization"] == "Bearer secret-1"
    assert (cuaderno(*arguments, "ANTHROPIC_API_KEY").exit_code, len(service.requests)) == (2, 1)


@pytest.mark.parametrize("settings", [{"max_entropy": 1}, {"top_k": 4}])
def test_a_setting_that_cannot_be_sent_is_refused(service, settings):
    with pytest.raises(ValueError, match="cannot be sent"):
        asked(service.url, sampler=Sampler(**settings))
    assert service.requests == []


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((200, {"error": "context overflow"}), "context overflow"),
        ((200, ""), "empty body"),
        ((200, {"choices": []}), "no reply"),
        (server_says(""), "empty reply"),
        (server_says("A medias", "length"), "cut off"),
        (server_says("Paris.", prompt_tokens=100), "cut the prompt"),
        ((307, "", {"location": "/elsewhere"}), "307"),
    ],
)
def test_a_bad_answer_is_an_error(service, reply, cause):
    service.script = [reply]
    with pytest.raises(CuadernoError, match=cause):
        asked(service.url, "why " * 500)


def test_a_server_that_is_down_is_named():
    with pytest.raises(CuadernoError, match="is the server running"):
        asked("127.0.0.1:1")


def program(name):
    places = os.pathsep.join([str(Path(__file__).parents[3] / ".cache" / name / "bin"), os.environ["PATH"]])
    return shutil.which(name, path=places) or pytest.fail(f"{name} is not installed; `make servers` installs it")


@contextmanager
def running(command, ready, environment=lambda port: {}):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command(port), env=os.environ | environment(port), **quiet) as process:
        try:
            with httpx2.Client(transport=httpx2.HTTPTransport(retries=9), trust_env=False) as client:
                while client.get(f"http://127.0.0.1:{port}{ready}").status_code != 200:
                    time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def llama_server(gguf_path):
    # Its own defaults are set to greedy, so that any that leaks through shows.
    options = ["-m", gguf_path, "-c", "4096", "--top-k", "1", "--temp", "0"]
    with running(lambda port: [program("llama-server"), *options, "--port", str(port)], "/health") as url:
        yield url


@pytest.fixture(scope="module")
def ollama(gguf_path, tmp_path_factory):
    home = tmp_path_factory.mktemp("ollama")
    template = "<|im_start|>user\n{{ .Prompt }}<|im_end|>\n<|im_start|>assistant\n"
    (home / "Modelfile").write_text(f'FROM {gguf_path}\nTEMPLATE """{template}"""\nPARAMETER top_k 1\n')

    def environment(port):
        return {"HOME": str(home), "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}

    with running(lambda _: [program("ollama"), "serve"], "/api/version", environment) as url:
        create = [program("ollama"), "create", "small", "-f", home / "Modelfile"]
        subprocess.run(create, env=os.environ | environment(url.rsplit(":")[-1]), check=True, capture_output=True)
        yield url


@pytest.mark.full
@pytest.mark.parametrize("name", ["llama_server", "ollama"])
def test_a_real_server_follows_our_settings_and_never_cuts_a_prompt(request, name):
    url = request.getfixturevalue(name)
    assert "Paris" in asked(url, sampler=Sampler(temperature=0)).answers[0].text
    varied = asked(url, "Name an animal.", n=4, seed=1, sampler=Sampler(top_p=0.9))
    assert len({answer.text for answer in varied.answers}) > 1
    with pytest.raises(CuadernoError, match="context"):
        asked(url, "why " * 9000)


@pytest.mark.full
def test_llama_server_writes_what_the_same_file_does_here(llama_server, gguf_model, cuaderno):
    (here,) = generate(gguf_model, prompt("question", "en", question=QUESTION), Sampler(temperature=0))
    assert asked(llama_server, sampler=Sampler(top_k=1, dry_multiplier=0)).answers[0].text == here.text
    arguments = "--server", llama_server, "--model", "small", "--json", "--seed", 1
    note = "Bees make honey from nectar. They store the honey in wax combs."
    assert json.loads(cuaderno("summarize", "-", *arguments, "--checker", "overlap", input=note).stdout)["summaries"][
        0
    ]["text"]
