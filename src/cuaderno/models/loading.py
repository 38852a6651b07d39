"""From a name to an open model."""

import os
from pathlib import Path

from cuaderno.errors import InputError, require_extra
from cuaderno.models.base import LanguageModel

DEFAULT_MODEL = "ibm-granite/granite-4.0-350m"


def load_model(name: str | os.PathLike[str], *, device: str | None = None) -> LanguageModel:
    """A hub name, a folder, a .gguf file, or "local". It runs on a GPU if there is one, unless `device` says."""
    name = os.path.expanduser(name)
    check_name(name)
    # Each engine is imported only when it is needed, since it may not be installed.
    if _is_file(name):
        from cuaderno.models.gguf.model import GGUFModel

        return GGUFModel(Path(name), device)
    from cuaderno.models.transformers.model import TransformersModel

    return TransformersModel(full_name(name), device)


def full_name(name: str) -> str:
    return DEFAULT_MODEL if name == "local" else name


def is_claude(name: str) -> bool:
    return (name == "claude" or name.startswith("claude-")) and not name.lower().endswith(".gguf")


def check_name(name: str) -> None:
    """Raises what can be known to be wrong before loading anything."""
    if is_claude(name):
        raise InputError(
            f"{name} gives no logits, so it serves only summarize, titles and ask, where its control is --effort; "
            "here, use an open model such as local"
        )
    if _is_file(name):
        require_extra("gguf", "A GGUF model")
    elif not name.strip() or name.lower().endswith(".gguf"):
        raise InputError(f"{name or 'the model'}: there is no such file")
    else:
        require_extra("local", "An open model")


def _is_file(name: str) -> bool:
    return os.path.isfile(os.path.expanduser(name))
