"""`cuaderno models`, and the first use of a model."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from cuaderno import load_model
from tests.helpers import COMMAND, SMOL
from tests.made_up_models import save_folder, save_gguf

COMMIT = "a" * 40


@pytest.fixture(autouse=True)
def packed(tmp_path, monkeypatch, private_home):
    monkeypatch.setenv("CUADERNO_PACKED", str(tmp_path / "packed"))
    return tmp_path / "packed"


def as_if_downloaded(name):

    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    save_folder(repository / "snapshots" / COMMIT)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(COMMIT)
    return repository


def listed(cuaderno):
    return {entry["name"]: entry for entry in json.loads(cuaderno("models", "--json").stdout)["models"]}


def test_a_new_machine_lists_what_each_default_is_for_and_would_take(cuaderno):
    entries = listed(cuaderno).values()
    assert [entry["short_name"] for entry in entries] == ["embedder", "reranker", "judge", "local"]
    assert all(entry["bytes_to_download"] > 10**8 and not entry["downloaded_bytes"] for entry in entries)
    assert "search by meaning" in cuaderno("models").stdout
    assert "Aún no" in cuaderno("models", "--lang", "es").stdout


def test_removing_takes_one_models_download_and_packed_weights(cuaderno, packed):
    first, twin = as_if_downloaded("some/model"), as_if_downloaded("some/twin")
    load_model("some/model", backend="native")
    entry = listed(cuaderno)["some/model"]
    assert entry["downloaded_bytes"] > entry["packed_bytes"] == next(packed.iterdir()).stat().st_size

    refused = cuaderno("models", "--remove", "some/model", "some/other")
    assert (refused.exit_code, "some/other takes no room" in refused.stderr, first.exists()) == (2, True, True)
    assert "Removed some/model" in cuaderno("models", "--remove", "some/model").stderr
    assert (first.exists(), twin.exists(), list(packed.iterdir())) == (False, True, [])


def test_files_of_the_users_own_are_never_removed(cuaderno, tmp_path, packed):
    own = [save_folder(tmp_path / "mine"), save_gguf(tmp_path / "mine.gguf")]
    for path in own:
        load_model(path, backend="native")
    (packed / "thesis.packed").write_text("not ours")
    assert {str(path.resolve()) for path in own} < listed(cuaderno).keys()
    assert cuaderno("models", "--remove", *own).stderr.count("Removed the packed weights of") == 2
    assert (own[0] / "model.safetensors").exists() and own[1].exists()
    assert [path.name for path in packed.iterdir()] == ["thesis.packed"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--remove"], "name the models"),
        (["local"], "add --fetch or --remove"),
        (["--fetch", "--remove", "local"], "not both"),
        (["--fetch", "local"], "the hub cannot be reached"),
    ],
)
def test_what_cannot_be_done_gets_one_line(cuaderno, arguments, cause):
    result = cuaderno("models", *arguments)
    assert result.exit_code and cause in result.stderr and len(result.stderr.splitlines()) == 1


@pytest.mark.full
def test_a_fetched_model_says_its_size_and_then_runs_with_no_network_and_no_pytorch(tmp_path):
    def run(*arguments, **variables):
        environment = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub"), "PYTHONPROFILEIMPORTTIME": "1"} | variables
        return subprocess.run([*COMMAND, *arguments], env=environment, capture_output=True, text=True, check=True)

    assert f"Downloading {SMOL} (271 MB)" in run("models", "--fetch", SMOL).stderr
    reply = run(
        "generate",
        "The capital of France?",
        "--model",
        SMOL,
        "--temperature",
        "0",
        "--device",
        "cpu",
        HF_HUB_OFFLINE="1",
    )
    assert "Paris" in reply.stdout
    assert not any(word in reply.stderr for word in ("Downloading", "Packing", "| torch", "| transformers"))


@pytest.mark.full
def test_the_sizes_that_are_announced_are_those_of_the_files():
    from cuaderno.models.hub_files import model_folder
    from cuaderno.notebook.default_models import DEFAULT_MODELS

    for model in DEFAULT_MODELS.values():
        folder = model_folder(model.name, None, check=dict)
        size = sum((folder / file).stat().st_size for file in ("model.safetensors", "tokenizer.json"))
        assert size == pytest.approx(model.download_bytes, abs=1e6)


@pytest.mark.parametrize("command", [["ask", "media", "--notes"], ["check", "-"]])
def test_a_hub_that_refuses_connections_is_asked_once_and_the_notebook_goes_on(cuaderno, note, monkeypatch, command):
    import httpx2

    asked = []

    def refuse(_, request, **__):
        if "/models/" in request.url.path:  # the hub's client has a request of its own, once in a process
            asked.append(request.url)
        raise httpx2.ConnectError("refused")

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr(httpx2.Client, "send", refuse)
    result = cuaderno(*command, note, input="La media es sensible a los valores extremos.")
    assert (result.exit_code, len(asked), result.stderr.count("cannot be reached")) == (0, 1, 1)
    assert "La media es" in result.stdout
