"""From a name to an open model."""

import os
from typing import Any

from cuaderno.errors import InputError, check_count, suggests_keywords
from cuaderno.models.backends import INTEGER_DTYPES, Wishes, gguf_path, is_gguf, native_files
from cuaderno.models.base import LanguageModel
from cuaderno.models.revisions import on_the_runtime, revision_of

DEFAULT_MODEL = "ibm-granite/granite-4.0-350m"
DTYPES = (*INTEGER_DTYPES, "float32", "bfloat16", "float16")
_MOST_THREADS = 1024


@suggests_keywords()
def load_model(
    name_or_network: Any,
    tokenizer: Any = None,
    *,
    backend: str | None = None,
    device: str | None = None,
    dtype: Any = None,
    revision: str | None = None,
    threads: int | None = None,
) -> LanguageModel:
    """A hub name, `owner/repo:Q4_K_M`, a folder, a .gguf file, "local", or a transformers network that you hold.

    `backend` is "native", "transformers" or "llama.cpp". By default our own runtime runs what it can, in the `dtype`
    "int8" or "int4", unless there is a GPU to use. A network that is handed over is used as it is.
    A hub model comes from its main branch, or "local" from a pinned commit, unless `revision` says.
    """
    if threads is not None:
        check_count("threads", threads, _MOST_THREADS)
    # Each engine is imported only when it is needed, since it may not be installed.
    if not isinstance(name_or_network, str | os.PathLike):
        if not (hasattr(name_or_network, "config") and hasattr(name_or_network, "named_modules")):
            raise InputError(
                f"a model is a name, a path or a transformers network; got {type(name_or_network).__name__}"
            )
        held = "a network that you hold, which is left as it is"
        other_backend = None if backend == "transformers" else backend
        _refuse_given(held, backend=other_backend, device=device, dtype=dtype, revision=revision)
        from cuaderno.models.transformers.model import TransformersModel

        return TransformersModel.from_network(name_or_network, tokenizer, threads)

    name = full_name(os.path.expanduser(name_or_network))
    check_name(name)
    if os.path.exists(name):  # noqa: PTH110
        _refuse_given("a model on disk", revision=revision)
    if is_gguf(name):
        _refuse_given("a GGUF file, which has its own", dtype=dtype, tokenizer=tokenizer)
    elif dtype is not None and str(dtype).removeprefix("torch.") not in DTYPES:
        raise InputError(f"dtype must be one of {', '.join(DTYPES)}; got {dtype!r}")

    if files := native_files(name, Wishes(backend, device, dtype, revision, tokenizer)):
        from cuaderno.models.native.model import NativeModel

        return NativeModel(name, files, dtype or "int8", threads)
    if is_gguf(name):
        from cuaderno.models.gguf.model import GGUFModel

        return GGUFModel(gguf_path(name, revision), device, threads, name)
    from cuaderno.models.transformers.model import TransformersModel

    return TransformersModel.from_name(name, tokenizer, device, dtype, revision, threads)


def revision_by_default(name: str) -> str | None:
    """The `revision` that `load_model(name)` would have, with no weights read. None if it is not downloaded yet."""
    name = full_name(os.path.expanduser(name))
    check_name(name)
    revision = revision_of(name)
    return on_the_runtime(revision) if revision and native_files(name, Wishes()) else revision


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
    if not is_gguf(name) and (not name.strip() or name.lower().endswith(".gguf")):
        raise InputError(f"{name or 'the model'}: there is no such file")


def _refuse_given(kind: str, **options: Any) -> None:
    for option, value in options.items():
        if value is not None:
            raise InputError(f"{option} does not go with {kind}")
