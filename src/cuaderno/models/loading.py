"""From a name to an open model."""

import os
from pathlib import Path

from cuaderno.errors import InputError, require_extra
from cuaderno.models.base import LanguageModel

DEFAULT_MODEL = "ibm-granite/granite-4.0-350m"


def is_claude(name: str) -> bool:
    return (name == "claude" or name.startswith("claude-")) and not name.lower().endswith(".gguf")


def check_name(name: str) -> bool:
    """Raises what can be known to be wrong before loading anything. Returns whether it names a GGUF file."""
    if is_claude(name):
        raise InputError(
            f"{name} gives no logits, so it serves only summarize, titles and ask, where its control is --effort; "
            "here, use an open model such as local"
        )
    is_file = os.path.isfile(os.path.expanduser(name))
    if not name.strip() or (name.lower().endswith(".gguf") and not is_file):
        raise InputError(f"{name or 'the model'}: there is no such file")
    require_extra(*(("gguf", "A GGUF model") if is_file else ("local", "An open model")))
    return is_file


def load_model(name: str | os.PathLike[str], *, device: str | None = None) -> LanguageModel:
    """A hub name, a folder, a .gguf file, or "local". It runs on a GPU if there is one, unless `device` says."""
    name = os.path.expanduser(name)
    if check_name(name):
        from cuaderno.models.gguf.model import GGUFModel

        return GGUFModel(Path(name), device)
    from cuaderno.models.transformers.model import TransformersModel

    return TransformersModel(DEFAULT_MODEL if name == "local" else name, device)
