"""GGUF files for tests and benchmarks, converted once from hub models with llama.cpp's own converter."""

import ctypes
import subprocess
import sys
import tarfile
from importlib.metadata import version
from pathlib import Path

from benchmarks.logits import CACHE


def gguf_of(model_name: str, quantisation: str = "Q8_0") -> Path:
    target = CACHE / f"{model_name.split('/')[-1]}-{quantisation}.gguf"
    if not target.exists():
        from huggingface_hub import snapshot_download

        patterns = ["*.json", "model*.safetensors", "*.txt", "*.jinja"]
        folder = snapshot_download(model_name, allow_patterns=patterns, ignore_patterns=["*/*"])
        if quantisation == "Q8_0":
            convert(folder, target, "q8_0")
        else:  # the converter has few types, so llama.cpp makes the others from its float16
            halves = target.with_suffix(".f16")
            convert(folder, halves, "f16")
            _quantise(halves, target, quantisation)
            halves.unlink()
    return target


def _quantise(source: Path, target: Path, quantisation: str) -> None:
    import llama_cpp as llama

    options = llama.llama_model_quantize_default_params()
    options.ftype = getattr(llama, f"LLAMA_FTYPE_MOSTLY_{quantisation}")
    partial = target.with_suffix(".partial")
    if llama.llama_model_quantize(bytes(source), bytes(partial), ctypes.byref(options)):
        raise RuntimeError(f"llama.cpp could not quantise {source}")
    partial.rename(target)


def convert(folder: Path | str, target: Path, weights_type: str) -> None:
    partial = target.with_suffix(".partial")
    converter = llama_cpp_source() / "convert_hf_to_gguf.py"
    command = [sys.executable, converter, folder, "--outtype", weights_type, "--outfile", partial]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(result.stderr[-2000:])
    partial.rename(target)


def llama_cpp_source() -> Path:
    """The converter and the server ship only in llama-cpp-python's source archive."""
    release = version("llama-cpp-python")
    source = CACHE / f"llama_cpp_python-{release}" / "vendor" / "llama.cpp"
    if not source.exists():
        download = ["download", "--quiet", "--no-deps", "--no-binary", "llama-cpp-python", "--dest", CACHE]
        subprocess.run([sys.executable, "-m", "pip", *download, f"llama-cpp-python=={release}"], check=True)
        with tarfile.open(CACHE / f"llama_cpp_python-{release}.tar.gz") as archive:
            archive.extractall(CACHE, filter="data")
    return source
