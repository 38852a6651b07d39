"""Which back end runs a model: our own runtime ("native"), transformers or llama.cpp."""

import os
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from cuaderno.errors import InputError, has_extra, require_extra
from cuaderno.models.gguf.hub import download, is_hub_gguf

if TYPE_CHECKING:
    from cuaderno.models.native.files import NativeFiles

BACKENDS = ("native", "transformers", "llama.cpp")
INTEGER_DTYPES = ("int8", "int4")
_GPU_DEVICES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")  # NVIDIA's, AMD's, and any under WSL


class Wishes(NamedTuple):
    """What the user asked for. None leaves it to us."""

    backend: str | None = None
    device: str | None = None
    dtype: Any = None
    revision: str | None = None
    tokenizer: Any = None


def is_gguf(name: str) -> bool:
    return os.path.isfile(os.path.expanduser(name)) or is_hub_gguf(name)


def gguf_path(name: str, revision: str | None) -> Path:
    return Path(name) if os.path.isfile(name) else download(name, revision)


def native_files(name: str, wishes: Wishes) -> "NativeFiles | None":
    """The model's files if the runtime is to run it. None if the other back end is, which is then installed."""
    other, extra = ("llama.cpp", "gguf") if is_gguf(name) else ("transformers", "local")
    if wishes.backend not in (None, "native", other):
        if wishes.backend in BACKENDS:
            raise InputError(f"{wishes.backend} cannot read {name}; its back ends are native and {other}")
        raise InputError(f"backend must be one of {', '.join(BACKENDS)}; got {wishes.backend!r}")
    insists = wishes.backend == "native" or wishes.dtype in INTEGER_DTYPES
    if wish := _wish_beyond_the_runtime(wishes):
        if insists:
            asked = wishes.dtype if wishes.dtype in INTEGER_DTYPES else "the native back end"
            raise InputError(f"{asked} does not go with {wish}")
        require_extra(extra, f"A model with {wish}")
        return None
    can_hand_over = not insists and has_extra(extra)
    if can_hand_over and _other_comes_first(other, wishes.device):
        return None

    from cuaderno.models.native.files import gguf_files, hub_files
    from cuaderno.runtime.files.tensors import UnsupportedError

    try:
        files = gguf_files(gguf_path(name, wishes.revision)) if is_gguf(name) else hub_files(name, wishes.revision)
    except UnsupportedError as reason:
        if insists:
            raise InputError(f"the native back end cannot run {name}: {reason}") from reason
        require_extra(extra, f"The native back end cannot run {name} ({reason}), so it")
        return None
    # A GGUF file of floats, or of a rarer type, would be rounded to int8.
    return None if can_hand_over and is_gguf(name) and not files.keeps_its_codes else files


def _wish_beyond_the_runtime(wishes: Wishes) -> str | None:
    if wishes.backend not in (None, "native"):
        return f"the back end {wishes.backend}"
    if wishes.dtype is not None and wishes.dtype not in INTEGER_DTYPES:
        return f"the dtype {wishes.dtype}"
    if wishes.device is not None and str(wishes.device) != "cpu":
        return f"the device {wishes.device}"
    return None if wishes.tokenizer is None else "a tokenizer of your own"


def _other_comes_first(other: str, device: str | None) -> bool:
    """It does on a GPU, and on a processor that the runtime is not tuned for."""
    from cuaderno.simd.processor import features

    if not {"avx2", "fma"} <= features():
        return True
    return device is None and (_llama_cpp_has_a_gpu() if other == "llama.cpp" else pytorch_has_a_gpu())


def _llama_cpp_has_a_gpu() -> bool:
    import llama_cpp

    return bool(llama_cpp.llama_supports_gpu_offload())


def pytorch_has_a_gpu() -> bool:
    """Importing PyTorch takes over a second, so it is asked only if both its build and the machine could have one."""
    spec = find_spec("torch")
    if spec is None or spec.origin is None:
        return False
    build = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
    has_a_driver = sys.platform != "linux" or any(map(os.path.exists, _GPU_DEVICES))
    if not (build.get("xpu") or (has_a_driver and (build.get("cuda") or build.get("hip")))):
        return False
    from cuaderno.models.transformers.devices import best_device

    return best_device() != "cpu"
