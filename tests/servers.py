"""Starting a real server on loopback."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import pytest


def program(name):
    places = os.pathsep.join([str(Path(__file__).parents[1] / ".cache" / name / "bin"), os.environ["PATH"]])
    return shutil.which(name, path=places) or pytest.fail(f"{name} is not installed; `make servers` installs it")


@contextmanager
def running(command, ready, environment=lambda port: {}, patience=400):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command(port), env=os.environ | environment(port), **quiet) as process:
        try:
            deadline = time.monotonic() + patience
            while not _answers(url + ready):
                assert process.poll() is None and time.monotonic() < deadline, f"{process.args} did not start"
                time.sleep(0.2)
            yield url
        finally:
            process.terminate()


def _answers(url):
    with suppress(httpx2.TransportError):
        return httpx2.get(url, trust_env=False).status_code == 200
    return False
