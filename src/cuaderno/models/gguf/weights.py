"""Loading a GGUF file's weights and reading its metadata."""

import ctypes
import logging
import os
import weakref
from pathlib import Path
from typing import Any

import llama_cpp as llama
from llama_cpp._logger import llama_log_callback as usual_log

from cuaderno.errors import InputError, OutOfMemoryError

_ERROR_LEVEL = 4  # in llama.cpp's log


class Weights:
    """llama.cpp's model. It is freed when nothing refers to it."""

    def __init__(self, path: Path, on_gpu: bool, overrides: dict[str, int] | None = None) -> None:
        """`overrides` replaces whole numbers in the file's metadata."""
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise InputError(f"{path} is not a GGUF file; a model is a hub name, a folder or a .gguf file")
        options = llama.llama_model_default_params()
        options.n_gpu_layers = -1 if on_gpu else 0  # -1 is all of them
        if overrides:
            options.kv_overrides = _as_kv_overrides(overrides)
        self.handle = _load(path, options)
        weakref.finalize(self, llama.llama_model_free, self.handle)


def metadata(handle: Any, key: str) -> str:
    """Empty if the file has no such key."""
    length = llama.llama_model_meta_val_str(handle, key.encode(), None, 0)
    if length <= 0:
        return ""
    buffer = ctypes.create_string_buffer(length + 1)
    llama.llama_model_meta_val_str(handle, key.encode(), buffer, len(buffer))
    return buffer.value.decode(errors="replace")


def _as_kv_overrides(overrides: dict[str, int]) -> Any:
    entries = (llama.llama_model_kv_override * (len(overrides) + 1))()  # an empty entry ends the list
    for entry, (key, value) in zip(entries, overrides.items(), strict=False):
        entry.tag = llama.LLAMA_KV_OVERRIDE_TYPE_INT
        entry.key = key.encode()
        entry.value.val_i64 = value
    return entries


def _load(path: Path, options: Any) -> Any:
    """llama.cpp says why it failed only in its log, so that is listened to while it loads."""
    errors: list[str] = []

    @llama.llama_log_callback  # type: ignore[untyped-decorator]
    def listen(level: int, text: bytes, _: Any) -> None:
        if level == _ERROR_LEVEL:
            errors.append(text.decode(errors="replace").strip())

    logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL)
    llama.llama_log_set(listen, ctypes.c_void_p(0))
    try:
        llama.llama_backend_init()
        handle = llama.llama_model_load_from_file(os.fsencode(path), options)
    finally:
        llama.llama_log_set(usual_log, ctypes.c_void_p(0))
    if handle:
        return handle
    if any("allocate" in error for error in errors):
        raise OutOfMemoryError(f"there is not enough memory for {path}; try a smaller model")
    cause = errors[0].split(": ", 1)[-1] if errors else "no reason given"  # less the name of llama.cpp's function
    raise InputError(f"{path} cannot be loaded; if it is cut off, download it again. llama.cpp says: {cause}")
