"""A model's folder: the user's own, or the hub's copy on this machine, downloaded if need be."""

import fnmatch
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cuaderno.errors import InputError
from cuaderno.models.downloads import download_files, download_small_file, files_on_the_hub
from cuaderno.models.revisions import cached_file, revision_to_load
from cuaderno.runtime.files.safetensors import weight_files
from cuaderno.runtime.files.tensors import UnsupportedError, damaged

_SMALL_FILES = [
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.jinja",
    "model.safetensors.index.json",
]
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer.model", "vocab.json", "vocab.txt", "spm.model")
_FOR_TRANSFORMERS_ALONE = ("adapter_config.json", "pytorch_model.bin", "pytorch_model.bin.index.json")


def read_json(path: Path) -> dict[str, Any]:
    """Empty if there is no such file."""
    if not path.is_file():
        return {}
    try:
        values = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise damaged(path, "it is not JSON") from error
    if not isinstance(values, dict):
        raise damaged(path, "it is not a JSON object")
    return values


def model_folder(name: str, revision: str | None, check: Callable[[dict[str, Any]], object]) -> Path:
    """A folder with all that the runtime reads. What is already on disk is found with no traffic at all.

    `check` is given the config before any weights are downloaded, and raises if the runtime cannot run the model.
    """
    folder = Path(name) if os.path.isdir(name) else _cached_folder(name, revision)
    if folder is not None:
        _check_kind(folder, check)
    if not os.path.isdir(name) and not (folder and _is_complete(folder)):
        folder = _download(name, revision_to_load(name, revision), check)
    assert folder is not None
    if not any(folder.glob("*.safetensors")) and not any(folder.glob("*.bin")):
        raise InputError(f"{folder} has no weights: it lacks model.safetensors")
    if not (folder / "tokenizer.json").is_file():
        raise UnsupportedError("it has no tokenizer.json")
    return folder


def read_config(name: str) -> dict[str, Any]:
    """Only config.json is downloaded. Empty for a model that has none, such as an adapter."""
    folder = Path(name) if os.path.isdir(name) else _cached_folder(name, None)
    if folder is None:
        revision = revision_to_load(name, None)
        folder = _download_config(name, revision, files_on_the_hub(name, revision))
    return read_json(folder / "config.json")


def is_downloaded(name: str) -> bool:
    folder = _cached_folder(name, None)
    return folder is not None and _is_complete(folder)


def require_within_reach(name: str) -> None:
    """Raises unless a hub model is on disk or could be downloaded now. It is not downloaded yet."""
    if not is_downloaded(name):
        files_on_the_hub(name, revision_to_load(name, None))


def _cached_folder(name: str, revision: str | None) -> Path | None:
    config = cached_file(name, "config.json", revision) or cached_file(name, "adapter_config.json", revision)
    return config and config.parent


def _check_kind(folder: Path, check: Callable[[dict[str, Any]], object]) -> None:
    if (folder / "adapter_config.json").is_file():
        raise UnsupportedError("it is an adapter for another model")
    if not (folder / "config.json").is_file():
        raise InputError(f"{folder} has no config.json, so it is not a model's folder")
    check(read_json(folder / "config.json"))
    if any((folder / file).is_file() for file in _FOR_TRANSFORMERS_ALONE):
        weight_files(folder)  # raises, unless it has safetensors too


def _is_complete(folder: Path) -> bool:
    """The weights are downloaded last. But another program may have fetched them without the tokenizer."""
    has_a_tokenizer = any((folder / file).is_file() for file in _TOKENIZER_FILES)
    try:
        return has_a_tokenizer and all(path.is_file() for path in weight_files(folder))
    except UnsupportedError:
        return False


def _download(name: str, revision: str | None, check: Callable[[dict[str, Any]], object]) -> Path:
    offered = files_on_the_hub(name, revision)
    folder = _download_config(name, revision, offered)
    _check_kind(folder, check)
    shards = sorted(fnmatch.filter(offered, "model*.safetensors"))
    weights = ["model.safetensors"] if "model.safetensors" in shards else shards
    if "tokenizer.json" not in offered or not weights:
        raise UnsupportedError("it lacks tokenizer.json, or weights in safetensors")

    missing = [file for file in [*_SMALL_FILES, *weights] if file in offered and not (folder / file).is_file()]
    download_files(name, missing, revision=folder.name)  # that commit, since the branch may move meanwhile
    return folder


def _download_config(name: str, revision: str | None, offered: list[str]) -> Path:
    """Returns the folder that it is in."""
    config = next((file for file in ("adapter_config.json", "config.json") if file in offered), None)
    if config is None:
        raise InputError(f"{name} has no config.json; for a GGUF file, name its quantisation too, as in {name}:Q4_K_M")
    return download_small_file(name, config, revision).parent
