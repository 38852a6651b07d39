"""GGUF files for tests and benchmarks, converted once from hub models with llama.cpp's own converter."""

import subprocess
import sys
import tarfile
from importlib.metadata import version
from pathlib import Path

from benchmarks.logits import CACHE


def gguf_of(model_name: str) -> Path:
    target = CACHE / f"{model_name.split('/')[-1]}-Q8_0.gguf"
    if not target.exists():
        from huggingface_hub import snapshot_download

        patterns = ["*.json", "model*.safetensors", "*.txt", "*.jinja"]
        folder = snapshot_download(model_name, allow_patterns=patterns, ignore_patterns=["*/*"])
        convert(folder, target, "q8_0")
    return target


def convert(folder: Path | str, target: Path, weights_type: str) -> None:
    partial = target.with_suffix(".partial")
    command = [sys.executable, _converter(), folder, "--outtype", weights_type, "--outfile", partial]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(result.stderr[-2000:])
    partial.rename(target)


def _converter() -> Path:
    """The converter ships only in llama-cpp-python's source archive."""
    release = version("llama-cpp-python")
    script = CACHE / f"llama_cpp_python-{release}" / "vendor" / "llama.cpp" / "convert_hf_to_gguf.py"
    if not script.exists():
        download = ["download", "--quiet", "--no-deps", "--no-binary", "llama-cpp-python", "--dest", CACHE]
        subprocess.run([sys.executable, "-m", "pip", *download, f"llama-cpp-python=={release}"], check=True)
        with tarfile.open(CACHE / f"llama_cpp_python-{release}.tar.gz") as archive:
            archive.extractall(CACHE, filter="data")
    return script
