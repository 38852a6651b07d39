import json
import socket

import pytest
from starlette.testclient import TestClient

from cuaderno import NGramModel, Sampler, generate
from cuaderno.explorer import Library, create_app
from cuaderno.lab.branching import Workbench


@pytest.fixture
def client(note):
    return TestClient(create_app(Library([note.parent], 2, None, print)), base_url="http://127.0.0.1:8765")


def written(client, **body):
    lines = client.post("/api/generate", json={"source": "ngram", "seed": 4} | body).text.splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.parametrize(
    "settings", [{"top_p": 0.9}, {"mirostat_tau": 2, "xtc_probability": 0.5, "presence_penalty": 1}]
)
def test_the_page_writes_what_the_library_does_and_can_go_on_from_any_token(client, note, settings):
    *steps, ending = written(client, settings=settings)
    (expected,) = generate(NGramModel.from_notes(note), sampler=Sampler(**settings), rng=4)
    assert ("".join(step["text"] for step in steps), ending) == (expected.text, {"finish_reason": "end"})
    path = [[step["token"], step["probability"]] for step in steps[:2]]
    assert written(client, settings=settings, path=path, choice=steps[2]["token"]) == [*steps[2:], ending]


def test_looking_again_does_not_run_the_model():
    model, calls = NGramModel.from_notes(), []
    model.predict = lambda tokens, predict=model.predict: calls.append(tokens) or predict(tokens)
    bench = Workbench(model)
    steps = list(bench.write(bench.position("", False, ()), Sampler(temperature=0), 0, 5))
    before, position = len(calls), bench.position("", False, [(step.token, 1.0) for step in steps[:3]])
    assert [bench.inspect(position, Sampler(top_k=k), 3).labels[0] for k in (1, 2)] == ["la", "la"]
    assert len(calls) == before


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "evil.example"},
        {"host": "127.0.0.1.evil.example"},
        {"origin": "http://evil.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:9"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(client, headers):
    assert client.post("/api/setup", json={}, headers=headers).status_code == 403
    assert client.get("/", headers=headers).status_code == 403


def test_only_the_pages_own_files_are_served(client):
    assert client.get("/main.js").headers["content-type"].startswith("text/javascript")
    assert "default-src 'none'" in client.get("/").headers["content-security-policy"]
    assert client.get("/%2e%2e/api.py").status_code == 404


@pytest.mark.filterwarnings("ignore:skipped")  # the n-gram model may meet the link too
def test_a_note_swapped_for_a_link_is_not_followed(client, note, tmp_path_factory):
    (secret := tmp_path_factory.mktemp("outside") / "secret.md").write_text("Esto es un secreto.")
    note.unlink()
    note.symlink_to(secret)
    assert "not among" in client.post("/api/notebook", json={"note": 0}).json()["error"]


@pytest.mark.parametrize(
    ("name", "body", "cause"),
    [
        ("look", {"source": "openai-community/gpt2"}, "not on offer"),
        ("look", {"source": "ngram", "prompt": "a" * 8001}, "prompt: expected str of length <= 8000"),
        ("look", {"source": "ngram", "path": [[10**9, 1]]}, "outside the vocabulary"),
        ("look", {"source": "ngram", "path": [["a"]]}, "path[0]: expected array of length 2"),
        ("look", {"source": "ngram", "path": [[1, 1]] * 4097}, "path: expected array of length <= 4096"),
        ("look", {"source": "lesson", "settings": {"top_p": 7}}, "from 0 to 1"),
        ("look", {"source": "lesson", "settings": {"wild": 7}}, "no setting"),
        ("look", [], "JSON object"),
        ("generate", {"source": "ngram", "max_tokens": 2001}, "max_tokens: expected int <= 2000"),
        ("attention", {"source": "ngram"}, "cannot give attention"),
        ("example_attention", {"q": [[1]] * 9}, "q: expected array of length <= 8"),
        ("example_attention", {}, "missing required field q"),
        ("example_attention", {"q": [[1], [1, 2]], "k": [[1]], "v": [[1]]}, "q "),
        ("notebook", {"note": 5}, "not among"),
        ("notebook", {"note": "/etc/passwd"}, "note: expected int"),
        ("notebook", {"text": "a" * 1_000_001}, "over the limit"),
    ],
)
def test_bad_requests_get_their_cause(client, name, body, cause):
    assert cause in client.post(f"/api/{name}", json=body).json()["error"]


def test_half_an_emoji_and_an_empty_box_are_no_errors(client):
    body = json.dumps({"source": "ngram", "prompt": "la \ud83d", "seed": None})
    assert client.post("/api/recipe", content=body).json()["command"].endswith("'la ?'")


def test_a_port_in_use_and_a_paid_model_are_refused_at_the_start(cuaderno):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in cuaderno("explore", "--port", taken.getsockname()[1], "--no-browser").stderr
    assert "no logits" in cuaderno("explore", "--port", 0, "--no-browser", "--model", "claude").stderr
