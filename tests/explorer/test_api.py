import json
import shlex
import socket

import pytest
from starlette.testclient import TestClient

from cuaderno import NGramModel, Sampler, generate
from cuaderno.explorer import Library, create_app
from cuaderno.explorer.maths import with_maths
from cuaderno.lab.branching import Workbench
from cuaderno.sampling.settings import CONTROLS


def client_of(notes, **options):
    app = create_app(Library(notes, 2, None, print, **options), "secret")
    return TestClient(app, base_url="http://127.0.0.1:8765", headers={"authorization": "Bearer secret"})


def last_event(client, name, **body):
    return json.loads(client.post(f"/api/{name}", json=body).text.splitlines()[-1])


@pytest.fixture
def client(note):
    return client_of([note.parent])


def written(client, **body):
    lines = client.post("/api/generate", json={"source": "ngram", "seed": 4} | body).text.splitlines()
    events = [json.loads(line) for line in lines]
    return [step for event in events for step in event.get("steps", [])], events[-1]["finish_reason"]


@pytest.mark.parametrize(
    "settings", [{"top_p": 0.9}, {"mirostat_tau": 2, "xtc_probability": 0.5, "presence_penalty": 1}]
)
def test_the_page_writes_what_the_library_does_and_can_go_on_from_any_token(client, note, settings):
    steps, ending = written(client, settings=settings)
    (expected,) = generate(NGramModel.from_notes(note), sampler=Sampler(**settings), rng=4)
    assert ("".join(step["text"] for step in steps), ending) == (expected.text, "end")
    path = [[step["token"], step["probability"]] for step in steps[:2]]
    assert written(client, settings=settings, path=path, given=[steps[2]["token"]]) == (steps[2:], ending)
    assert written(client, settings=settings, given=[step["token"] for step in steps], max_tokens=0) == (steps, ending)


def test_looking_again_does_not_run_the_model():
    model, calls = NGramModel.from_notes(), []
    model.predict = lambda tokens, predict=model.predict: calls.append(tokens) or predict(tokens)
    bench = Workbench(model)
    steps = list(bench.write(bench.position("", False, ()), Sampler(temperature=0), 0, 5))
    before, position = len(calls), bench.position("", False, [(each.step.token, 1.0) for each in steps[:3]])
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


@pytest.mark.symlinks
@pytest.mark.filterwarnings("ignore:skipped")  # the n-gram model may meet the link too
def test_a_note_swapped_for_a_link_is_not_followed(client, note, tmp_path_factory):
    (secret := tmp_path_factory.mktemp("outside") / "secret.md").write_text("Esto es un secreto.")
    note.unlink()
    note.symlink_to(secret)
    for name in ("note", "summarize"):
        assert "no longer among" in last_event(client, name, note=note.name)["error"]["en"]
    assert "secreto" not in str(
        last_event(client, "ask", question="secreto", method="words").get("result", {}).get("entries")
    )


@pytest.mark.parametrize(
    ("name", "body", "cause"),
    [
        ("look", {"source": "openai-community/gpt2"}, "not on offer"),
        ("look", {"source": "ngram", "prompt": "a" * 8001}, "prompt takes up to 8000 characters"),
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
        ("generate", {"source": "ngram", "given": [1, 1, 1]}, "cannot follow"),
        ("generate", {"source": "ngram", "given": [10**9]}, "outside the vocabulary"),
        ("generate", {"source": "ngram", "path": [[1, 1]] * 4096}, "holds up to 4096"),
        ("note", {"note": 5}, "note: expected str"),
        ("note", {"note": "/etc/passwd"}, "no longer among"),
        ("summarize", {"note": "../secret.md"}, "no longer among"),
        ("check", {"text": "a" * 1_000_001}, "over the limit"),
    ],
)
def test_bad_requests_get_their_cause(client, name, body, cause):
    assert cause in json.loads(client.post(f"/api/{name}", json=body).text.splitlines()[-1])["error"]["en"]


def settings(**given):
    return "look", {"source": "ngram", "settings": given}


def constraint(kind, text):
    return "generate", {"source": "ngram", "constraint_kind": kind, "constraint_text": text}


@pytest.mark.parametrize(
    ("name", "body"),
    [
        *(settings(**{name: "x"}) for name in CONTROLS),
        *(settings(**{name: "-1e999"}) for name in CONTROLS),
        settings(logit_bias="999999=1"),
        settings(logit_bias="1=inf"),
        settings(order="top_k,top_k"),
        *(constraint("regex", pattern) for pattern in ("(", ")", "[", "*", "")),
        constraint("schema", "{}"),
        ("look", {"source": "model"}),
        ("look", {"source": "ngram", "prompt": "a" * 8001}),
        ("attention", {"source": "ngram"}),
        ("ask", {"question": ""}),
        ("note", {"text": " "}),
        ("note", {"text": "# Título"}),
        ("check", {"text": "Hola, mundo.", "summary": "```\ncode\n```"}),
    ],
)
def test_what_a_person_can_get_wrong_has_its_cause_in_spanish(client, name, body):
    error = last_event(client, name, **body)["error"]
    assert error["es"] != error["en"] and "inglés" not in error["es"]


@pytest.mark.filterwarnings("ignore:skipped")
@pytest.mark.parametrize(("name", "content"), [("a.md", b""), ("a.md", b"# Solo"), ("a.txt", bytes(range(256)) * 9)])
def test_a_bad_note_is_named_in_spanish_without_its_path(client, note, name, content):
    (note.parent / name).write_bytes(content)
    spanish = last_event(client, "note", note=name)["error"]["es"]
    assert spanish.startswith(f"{name}: ") and "inglés" not in spanish


@pytest.mark.parametrize("authorization", ["", "Bearer ", "Bearer secre", "secret", "Bearer sécret"])
def test_without_the_token_every_part_of_the_api_is_refused(client, authorization):
    paths = [route.path for route in client.app.routes if route.path.startswith("/api/")]
    headers = {"authorization": authorization.encode()}
    assert {client.post(path, json={}, headers=headers).status_code for path in paths} == {401}
    assert {client.get(path, headers=headers).status_code for path in paths} == {405}


def test_several_folders_are_listed_apart_and_all_are_asked(tmp_path, private_home):
    for subject, text in {
        "bio": "La mitosis es la división de una célula.",
        "fis": "Un julio es una unidad de energía.",
    }.items():
        (tmp_path / subject / "tema").mkdir(parents=True)
        (tmp_path / subject / "tema" / "1.md").write_text(text, encoding="utf-8")
    client = client_of([tmp_path / "bio" / "tema", tmp_path / "fis" / "tema"], keep_index=False)
    assert last_event(client, "notes")["names"] == ["tema/1.md", "tema/1.md (2)"]
    answer = last_event(client, "ask", question="¿Qué es un julio?", method="words")["result"]
    assert answer["entries"][0]["places"][0]["note"] == "tema/1.md (2)"
    assert not private_home.exists()


@pytest.mark.parametrize(
    "latex", ["{" * 1900 + "x" + "}" * 50, r"\sqrt" * 390 + " x", r"\def\a{{\a}}\a", "x^" * 900 + "x", r"\nonesuch"]
)
def test_no_formula_can_crash_the_converter(latex):
    before, *rest = with_maths(f"Es ${latex}$.")
    assert before == f"Es ${latex}$." or rest[0]["latex"] == f"${latex}$"


def test_a_formula_loses_nothing_to_a_percent_sign_and_gains_no_number():
    assert "'x'" in str(with_maths("$50% x$")[1]["mathml"])
    assert "(1)" not in str(with_maths(r"$$\begin{align}a&=b\end{align}$$")[1]["mathml"])


def test_half_an_emoji_and_an_empty_box_are_no_errors(client):
    body = json.dumps({"source": "ngram", "prompt": "la \ud83d", "seed": None})
    assert shlex.split(client.post("/api/recipe", content=body).json()["command"])[-1] == "la ?"


def test_a_port_in_use_and_a_paid_model_are_refused_at_the_start(cuaderno):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in cuaderno("explore", "--port", taken.getsockname()[1], "--no-browser").stderr
    assert "no logits" in cuaderno("explore", "--port", 0, "--no-browser", "--model", "claude").stderr


def test_no_recipe_is_given_for_ngrams_whose_notes_have_changed(client, note):
    assert "generate" in last_event(client, "recipe", source="ngram", max_tokens=3)["command"]
    note.write_text("Otra cosa distinta.")
    assert "have changed" in last_event(client, "recipe", source="ngram", max_tokens=3)["error"]["en"]


def test_a_choice_is_put_as_the_ngrams_spell_it_and_a_whole_one_ends(client):
    steps, ending = written(client, constraint_kind="choice", constraint_text="Fisher criticó")
    assert ("".join(step["text"] for step in steps), ending) == (" fisher criticó", "end")


def test_the_page_cannot_reach_an_excluded_note(note):
    (note.parent / "Diario.md").write_text("El zorro guarda un secreto.", encoding="utf-8")
    client = client_of([note.parent], exclude=("diario",))
    assert last_event(client, "note", note="Diario.md")["error"]["code"] == "no_such_note"
    assert not last_event(client, "ask", question="zorro", method="words")["result"]["found"]
    checked = last_event(client, "check", summary="El zorro guarda un secreto.", all_notes=True, text="x")
    assert checked["result"]["saved"]["sentences"][0]["verdict"] != "quoted"
