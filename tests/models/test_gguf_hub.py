"""`owner/repo:QUANTISATION`, against a hub on loopback."""

import hashlib
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cuaderno.models.gguf.hub import _shards_of
from tests.helpers import COMMAND

COMMIT = "a" * 40
FILES = [
    "m-Q4_K_M.gguf",
    "m-Q4_K.gguf",
    "mmproj-F16.gguf",
    "m-BF16.gguf",
    "m.f16.gguf",
    "q8/m-Q8_0-00002-of-00002.gguf",
]


@pytest.mark.parametrize(
    ("quantisation", "expected"),
    [
        ("q4_k_m", FILES[:1]),
        ("Q4_K", FILES[1:2]),
        ("F16", ["m.f16.gguf"]),
        ("Q8_0", ["q8/m-Q8_0-00001-of-00002.gguf", FILES[-1]]),
        ("Q4", []),
    ],
)
def test_which_files_a_quantisation_names(quantisation, expected):
    assert _shards_of(quantisation, FILES) == expected


@pytest.mark.full
def test_it_downloads_once_and_then_needs_no_hub(tiny, tmp_path):
    weights, paths = tiny.gguf("phi3")._path.read_bytes(), []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            paths.append(self.path)
            listing = {"id": "owner/repo", "siblings": [{"rfilename": name} for name in FILES[:2]]}
            body = weights if self.path.endswith("m-Q4_K_M.gguf") else json.dumps(listing).encode()
            self.send_response(200 if "owner/repo" in self.path else 404)
            headers = {"Content-Length": len(body), "X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(body).hexdigest()}
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    def run(name):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path)}
        arguments = ["generate", "--model", name, "--seed", "1", "--max-tokens", "3"]
        return subprocess.run([*COMMAND, *arguments], env=environment, capture_output=True, text=True)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        first = run("owner/repo:Q4_K_M")
        assert "it has Q4_K, Q4_K_M" in run("owner/repo:Q2_K").stderr
        assert "check the name" in run("owner/other:Q2_K").stderr
        paths.clear()
        again = run("owner/repo:Q4_K_M")
        hub.shutdown()
    assert (first.returncode, again.returncode, again.stdout, paths) == (0, 0, first.stdout, []), first.stderr
