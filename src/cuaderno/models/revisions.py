"""Which state of a model is loaded by default, and telling one state from another."""

import hashlib
import os
from pathlib import Path

from cuaderno.models.base import LanguageModel
from cuaderno.models.gguf.hub import all_shards, downloaded_file, is_hub_gguf

# Thresholds and weights are fitted to these very commits. Fit them again when you move one.
PINNED_COMMITS = {
    "ibm-granite/granite-4.0-350m": "bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2",
    "ibm-granite/granite-embedding-107m-multilingual": "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": "1427fd652930e4ba29e8149678df786c240d8825",
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7": "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
}
# The files of a folder that make the model. People keep others beside them, such as the model's own results.
_MODEL_FILES = (
    "*.safetensors pytorch_model*.bin adapter_model.bin config.json adapter_config.json generation_config.json "
    "tokenizer* *.model *.jinja vocab.* merges.txt added_tokens.json special_tokens_map.json"
).split()


def revision_to_load(name: str, revision: str | None) -> str | None:
    """The one that was asked for, or else a default model's pinned commit. None stands for the main branch."""
    return revision or PINNED_COMMITS.get(name)


def revision_of(name: str, revision: str | None = None) -> str | None:
    """A text that changes when the model's files do. None for a hub model that is not downloaded yet."""
    path = _on_disk(name, revision)
    if path is None:
        config = cached_file(name, "config.json", revision)
        return config.parent.name if config else None  # the cache keeps each file under snapshots/<commit>/
    return _places_and_dates(sorted(path.iterdir()) if path.is_dir() else [path])


def on_the_runtime(revision: str | None, dtype: str = "int8") -> str | None:
    """The revision of a model that the runtime runs. Its logits are not those of another back end."""
    return revision and f"{revision} native {dtype}"


def fingerprint_of(model: LanguageModel, revision: str | None = None) -> str | None:
    """A loaded model's revision, dtype and back end, in a form that stays the same when its files are copied.

    It reads the whole of a model that is a folder or a GGUF file. `revision` is the one that the model was loaded with.
    """
    loaded: str | None = getattr(model, "revision", None)
    path = _on_disk(model.name, revision)
    if loaded is None or path is None:
        return loaded
    if path.is_dir():
        files = sorted({file for pattern in _MODEL_FILES for file in path.glob(pattern) if file.is_file()})
    else:
        files = [Path(shard) for shard in all_shards(str(path))]
    how_it_runs = loaded.removeprefix(str(revision_of(model.name, revision)))
    return " ".join(map(_digest, files)) + how_it_runs


def _on_disk(name: str, revision: str | None) -> Path | None:
    """The model's folder or GGUF file."""
    path = Path(os.path.expanduser(name))
    if os.path.isdir(path) or os.path.isfile(path):
        return path
    return downloaded_file(name, revision) if is_hub_gguf(name) else None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _places_and_dates(paths: list[Path]) -> str:
    files = [path for path in paths if path.is_file()]
    return repr([(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files])


def cached_file(name: str, file: str, revision: str | None) -> Path | None:
    """A hub model's file, if the hub's cache on this machine holds it. Nothing is asked of the hub itself."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # the hub's client reads it as it is imported, first here
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    try:
        path = try_to_load_from_cache(name, file, revision=revision_to_load(name, revision))
    except HFValidationError:  # not a name that the hub allows; loading it says so
        return None
    return Path(path) if isinstance(path, str) else None
