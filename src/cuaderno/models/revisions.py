"""Telling one state of a model from another, without loading it."""

import os
from pathlib import Path

from cuaderno.models.gguf.hub import downloaded_file, is_hub_gguf


def revision_of(name: str, revision: str | None = None) -> str | None:
    """A text that changes when the model's files do. None for a hub model that is not downloaded yet."""
    path = Path(os.path.expanduser(name))
    if os.path.isdir(path):
        return _fingerprint(sorted(path.iterdir()))
    if os.path.isfile(path):
        return _fingerprint([path])
    if is_hub_gguf(name):
        file = downloaded_file(name, revision)
        return _fingerprint([file]) if file else None
    return _hub_commit(name, revision)


def _fingerprint(paths: list[Path]) -> str:
    files = [path for path in paths if path.is_file()]
    return repr([(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files])


def _hub_commit(name: str, revision: str | None) -> str | None:
    """The commit that the hub's cache on this machine holds. Nothing is asked of the hub itself."""
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision)
    except HFValidationError:  # not a name that the hub allows; loading it says so
        return None
    # The cache keeps each file under snapshots/<commit>/.
    return Path(config).parent.name if isinstance(config, str) else None
