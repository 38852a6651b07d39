"""llama.cpp's server, started on loopback for a benchmark."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx2 as httpx

from benchmarks.gguf_files import llama_cpp_source
from benchmarks.logits import CACHE
from cuaderno.machine import usable_cores


def built_server():
    """From the source of the llama.cpp that we run, and for this processor. A packaged build can be 3 times slower."""
    folder = CACHE / "llama-server-build"
    program = folder / "bin" / "llama-server"
    if not program.exists():
        off = [
            f"-DLLAMA_{part}=OFF"
            for part in ("BUILD_TESTS", "BUILD_EXAMPLES", "BUILD_UI", "USE_PREBUILT_UI", "OPENSSL")
        ]
        configure = ["-S", llama_cpp_source(), "-B", folder, "-DCMAKE_BUILD_TYPE=Release", *off]
        build = ["--build", folder, "--target", "llama-server", "--parallel", str(usable_cores())]
        for arguments in (configure, build):
            subprocess.run(["cmake", *arguments], check=True, capture_output=True)
    return program


@contextmanager
def llama_server(model_path, slots, tokens_per_slot, threads):
    """Yields a client. Its prompt cache starts empty."""
    program = built_server()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = {
        "-m": model_path,
        "--port": port,
        "-np": slots,
        "-c": slots * tokens_per_slot,
        "-t": threads,
        "-fa": "on",
    }
    words = [str(word) for pair in options.items() for word in pair]
    process = subprocess.Popen([program, *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=None, trust_env=False) as client:
            while not _is_ready(client):
                if process.poll() is not None:
                    raise RuntimeError("llama-server ended as it started")
                time.sleep(0.2)
            yield client
    finally:
        process.kill()
        process.wait()


def _is_ready(client):
    with suppress(httpx.TransportError):
        return client.get("/health").status_code == 200
    return False
