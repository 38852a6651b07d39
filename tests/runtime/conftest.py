import numpy as np
import pytest

from cuaderno import load_model
from tests.made_up_models import TOKENS, save_folder


@pytest.fixture
def packed(tmp_path, monkeypatch, private_home):
    """A folder of packed weights that starts empty."""
    monkeypatch.setenv("CUADERNO_PACKED", str(tmp_path / "packed"))
    return tmp_path / "packed"


@pytest.fixture
def folder(tmp_path, packed):
    return save_folder(tmp_path / "model")


@pytest.fixture
def model(folder):
    return load_model(folder, backend="native", threads=2)


@pytest.fixture
def tokens():
    """Enough for several pages, and for two passes."""
    return np.random.default_rng(0).integers(0, len(TOKENS), 260).tolist()
