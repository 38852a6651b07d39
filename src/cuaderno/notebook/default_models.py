"""The models that are used unless others are named, by the short names that `cuaderno models` takes."""

from collections.abc import Callable
from typing import NamedTuple

from cuaderno.models import DEFAULT_MODEL, load_model
from cuaderno.notebook.checking.judges import NLI_JUDGE, NLI_MODEL
from cuaderno.notebook.retrieval import meaning


class DefaultModel(NamedTuple):
    name: str
    download_bytes: int  # of its pinned commit
    load: Callable[[], object]


DEFAULT_MODELS = {
    "embedder": DefaultModel(meaning.EMBEDDER, 223_000_000, meaning.embedder),
    "reranker": DefaultModel(meaning.RERANKER, 488_000_000, meaning.reranker),
    "judge": DefaultModel(NLI_MODEL, 574_000_000, NLI_JUDGE.load),
    "local": DefaultModel(DEFAULT_MODEL, 712_000_000, lambda: load_model(DEFAULT_MODEL)),
}
FOR_THE_NOTEBOOK = ("embedder", "reranker", "judge")


def hub_name(name: str) -> str:
    return DEFAULT_MODELS[name].name if name in DEFAULT_MODELS else name


def fetch(name: str) -> None:
    """Loads a model once, which downloads it, packs it and compiles what runs it."""
    default = next((model for model in DEFAULT_MODELS.values() if model.name == hub_name(name)), None)
    if default:
        default.load()
    else:
        load_model(name)
