"""Loading a config, tokenizer or weights with transformers: never remote code, and one-line errors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from cuaderno.errors import CuadernoError, InputError

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")  # it would ask a hub service to convert the model


def pretrained(loader: Any, name: str, **options: Any) -> Any:
    """`loader.from_pretrained(name)`. What is already on disk loads with no traffic at all."""
    options["trust_remote_code"] = False
    with _quiet():
        if not Path(name).is_dir():
            with suppress(Exception):  # not all there yet; the next call downloads it, or says why not
                return _whole(loader.from_pretrained(name, local_files_only=True, **options))
        try:
            return _whole(loader.from_pretrained(name, **options))
        except Exception as error:  # transformers, the hub and safetensors share no base class
            raise _explained(name, error) from error


def _whole(loaded: Any) -> Any:
    """Missing files give an empty tokenizer or random weights, where one would expect an error."""
    if isinstance(loaded, tuple):
        loaded, report = loaded
        if missing := report["missing_keys"]:
            raise ValueError(f"its files lack {len(missing)} weights, such as {min(missing)}")
    elif hasattr(loaded, "all_special_ids") and len(loaded) <= len(loaded.added_tokens_decoder) + 8:
        raise ValueError("its tokenizer's files are missing")
    return loaded


def best_device() -> str:
    import torch

    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return accelerator.type if accelerator else "cpu"


@contextmanager
def _quiet() -> Iterator[None]:
    """No advice and no bar for reading weights from disk. A download still shows its size and progress."""
    hub: Any = import_module("huggingface_hub.utils")
    logging: Any = import_module("transformers.utils.logging")
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    hub_bars = not hub.are_progress_bars_disabled()
    logging.set_verbosity(logging.CRITICAL)
    hub_level = hub.logging.get_verbosity()
    hub.logging.set_verbosity(logging.CRITICAL)
    logging.disable_progress_bar()
    if hub_bars:
        hub.enable_progress_bars()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        hub.logging.set_verbosity(hub_level)
        if bars and hub_bars:
            logging.enable_progress_bar()


def _explained(name: str, error: BaseException) -> CuadernoError:
    causes: list[BaseException] = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    kinds = " ".join(kind.__name__ for cause in causes for kind in type(cause).__mro__)
    statuses = {getattr(getattr(cause, "response", None), "status_code", None) for cause in causes}
    if "trust_remote_code" in str(error):
        return InputError(f"{name} needs its own code to run, and remote code is never run; choose another model")
    if "GatedRepoError" in kinds:
        return InputError(f"{name} is gated: accept its terms on huggingface.co, then run `hf auth login`")
    if statuses & {401, 403, 404} or "HFValidationError" in kinds:
        return InputError(f"{name} is not a folder, a .gguf file or a model that the hub offers; check the name")
    if any(kind in kinds for kind in ("LocalEntryNotFoundError", "TransportError", "OfflineModeIsEnabled")):
        return CuadernoError(f"{name} is not downloaded and the hub cannot be reached; connect, or give a folder")
    return InputError(f"{name} cannot be loaded: {str(error).strip().splitlines()[0] if str(error) else kinds}")
