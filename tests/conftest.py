import gc
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from cuaderno import load_model
from tests.fake_service import FakeService
from tests.helpers import NOTE, SMOL, without_models
from tests.vault import write_vault

# Packing a model takes seconds, so all the tests share one folder for it, and so do fixtures that outlast a test.
PACKED = os.environ["CUADERNO_PACKED"] = str(Path(__file__).parents[1] / ".cache" / "packed-for-tests")
os.environ["MPLBACKEND"] = "agg"  # on a desktop, each plot would get a window


def pytest_collection_modifyitems(config, items):
    """A test that cannot apply to this system is deselected by its marker."""
    applies = {
        "posix": os.name == "posix",
        "linux": sys.platform == "linux",
        "windows": sys.platform == "win32",
        "symlinks": can_make_symlinks(),
    }
    left_out = {item for item in items if not all(applies.get(mark.name, True) for mark in item.iter_markers())}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


def can_make_symlinks():
    with tempfile.TemporaryDirectory() as folder, suppress(OSError):
        (link := Path(folder) / "link").symlink_to("nowhere")
        return link.is_symlink()  # Wine reports success, and makes none
    return False


def pytest_collection_finish():
    """Numba's compiler makes garbage enough to have the collector walk every loaded module again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """No test sees the developer's data, keys or language."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_", "CUADERNO_")) and not name.startswith("CUADERNO_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("CUADERNO_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CUADERNO_LANG", "en")
    # Nothing listens on port 1, so a test that forgets its fake still cannot reach the real API.
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-dummy-key")
    monkeypatch.setenv("ANTHROPIC_CONFIG_DIR", str(tmp_path / "no-profiles"))
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    monkeypatch.setenv("CUADERNO_PACKED", PACKED)
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def no_models_in_quick_tests(request, tmp_path, monkeypatch):
    """They run as on a new machine with no network, whatever this one has downloaded."""
    if not request.node.get_closest_marker("full"):
        without_models(monkeypatch, tmp_path / "no-models")


@pytest.fixture
def cuaderno():
    """Runs the command in this process: `cuaderno("generate", "--json").stdout`."""
    from click.testing import CliRunner

    from cuaderno.cli.app import app

    def run(*arguments, input=None):
        return CliRunner().invoke(app, [str(word) for word in arguments], input=input, catch_exceptions=False)

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A skipped test is a failure: `make test` leaves tests out by their marker instead."""
    report = yield
    if report.skipped:
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def gguf_path():
    from benchmarks.gguf_files import gguf_of

    return gguf_of(SMOL)


@pytest.fixture(scope="session")
def gguf_model(gguf_path):
    return load_model(gguf_path, backend="llama.cpp")


@pytest.fixture(scope="session")
def native_gguf(gguf_path):
    return load_model(gguf_path, backend="native")


@pytest.fixture(scope="session")
def native_model():
    return load_model(SMOL, backend="native")


@pytest.fixture(scope="session")
def smol():
    return load_model(SMOL, backend="transformers", device="cpu")


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    from tests.tiny_models import TinyModels

    return TinyModels(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def service(monkeypatch):
    fake = FakeService()
    monkeypatch.setenv("ANTHROPIC_BASE_URL", fake.url)
    yield fake
    fake.close()


@pytest.fixture
def note(tmp_path):
    (path := tmp_path / "Estadística.md").write_text(NOTE, encoding="utf-8")
    return path


@pytest.fixture
def notes_folder(tmp_path):
    return write_vault(tmp_path / "vault")
