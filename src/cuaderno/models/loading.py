"""From a name to an open model."""

import os
from pathlib import Path

from cuaderno.errors import InputError, require_extra
from cuaderno.models.base import LanguageModel

DEFAULT_MODEL = "ibm-granite/granite-4.0-350m"


def is_claude(name: str) -> bool:
    return (name == "claude" or name.startswith("claude-")) and not name.lower().endswith(".gguf")


def load_model(name: str | os.PathLike[str], *, device: str | None = None) -> LanguageModel:
    """A hub name, a folder, a .gguf file, or "local". It runs on a GPU if there is one, unless `device` says."""
    name = os.fspath(name)
    path = Path(name).expanduser()
    if is_claude(name):
        raise InputError(
            f"{name} gives no logits, so it serves only summarize, titles and ask, where its control is --effort; "
            "here, use an open model such as local"
        )
    if name.lower().endswith(".gguf") or path.is_file():
        if not path.is_file():
            raise InputError(f"{name}: there is no such file")
        require_extra("gguf", "A GGUF model")
        from cuaderno.models.gguf import GGUFModel

        return GGUFModel(path, device)
    require_extra("local", "An open model")
    from cuaderno.models.transformer import TransformersModel

    return TransformersModel(DEFAULT_MODEL if name == "local" else str(path) if path.is_dir() else name, device)
