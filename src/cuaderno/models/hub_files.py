"""A model's folder: the user's own, or the hub's copy on this machine, downloaded if need be."""

import json
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import Any

from cuaderno.errors import InputError
from cuaderno.models.hub_errors import explained
from cuaderno.models.revisions import cached_file, revision_to_load
from cuaderno.runtime.files.safetensors import weight_files
from cuaderno.runtime.files.tensors import UnsupportedError, damaged

_CONFIGS = ["adapter_config.json", "config.json"]
_SMALL_FILES = [
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.jinja",
    "model.safetensors.index.json",
]
_WEIGHTS = ["model.safetensors", "model-*.safetensors"]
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
    if not os.path.isdir(name) and not (folder and _has_weights(folder)):
        folder = _download(name, revision_to_load(name, revision), check)
    assert folder is not None
    if not (folder / "tokenizer.json").is_file():
        raise UnsupportedError("it has no tokenizer.json")
    return folder


def read_config(name: str) -> dict[str, Any]:
    """Only config.json is downloaded. Empty for a model that has none, such as an adapter."""
    folder = Path(name) if os.path.isdir(name) else _cached_folder(name, None)
    if folder is None:
        from huggingface_hub import snapshot_download

        with _asking_the_hub(name):
            revision = revision_to_load(name, None)
            folder = Path(snapshot_download(name, revision=revision, allow_patterns=["config.json"]))
    return read_json(folder / "config.json")


def is_downloaded(name: str) -> bool:
    folder = _cached_folder(name, None)
    return folder is not None and _has_weights(folder)


def require_within_reach(name: str) -> None:
    """Raises unless a hub model is on disk or could be downloaded now. It is not downloaded yet."""
    if not is_downloaded(name):
        _sizes_to_download(name, revision_to_load(name, None))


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


def _has_weights(folder: Path) -> bool:
    """They are downloaded last, so a folder that has them has the rest."""
    try:
        return all(path.is_file() for path in weight_files(folder))
    except UnsupportedError:
        return False


def _download(name: str, revision: str | None, check: Callable[[dict[str, Any]], object]) -> Path:
    from huggingface_hub import hf_hub_download

    sizes = _sizes_to_download(name, revision)
    config = next((file for file in _CONFIGS if file in sizes), None)
    if config is None:
        raise InputError(f"{name} has no config.json; for a GGUF file, name its quantisation too, as in {name}:Q4_K_M")
    with _asking_the_hub(name):
        folder = Path(hf_hub_download(name, config, revision=revision)).parent
    _check_kind(folder, check)
    weights = sorted(file for file in sizes if file.endswith(".safetensors"))
    if "tokenizer.json" not in sizes or not weights:
        raise UnsupportedError("it lacks tokenizer.json, or weights in safetensors")

    size = sum(sizes.values())
    logging.getLogger("cuaderno").info(f"Downloading {name} ({size / 1e6:,.0f} MB). It is kept for next time.")
    commit = folder.name  # the branch may move meanwhile
    for file in [*(file for file in _SMALL_FILES if file in sizes), *weights]:
        with _asking_the_hub(name, shows_progress=file in weights):
            hf_hub_download(name, file, revision=commit)
    return folder


def _sizes_to_download(name: str, revision: str | None) -> dict[str, int]:
    """For each file that the runtime would read: its bytes, or 0 if it is on disk."""
    from huggingface_hub import snapshot_download

    with _asking_the_hub(name):
        patterns = [*_CONFIGS, *_SMALL_FILES, *_WEIGHTS]
        files = snapshot_download(name, revision=revision, allow_patterns=patterns, dry_run=True)
    return {file.filename: (file.file_size or 0) if file.will_download else 0 for file in files}


@contextmanager
def _asking_the_hub(name: str, shows_progress: bool = False) -> Iterator[None]:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    hub: Any = import_module("huggingface_hub.utils")
    level = hub.logging.get_verbosity()
    hub.logging.set_verbosity(logging.CRITICAL)  # no advice, and no line for each retry
    hides_bars = not (shows_progress or hub.are_progress_bars_disabled())
    try:
        with hub.disable_progress_bars() if hides_bars else nullcontext():
            yield
    except Exception as error:  # the hub's errors and its HTTP client's share no base class
        raise explained(name, error) from error
    finally:
        hub.logging.set_verbosity(level)
