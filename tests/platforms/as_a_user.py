"""Uses the command as a person would, and writes down all that must be the same on every platform.

python tests/platforms/as_a_user.py RESULTS.txt [STEP...]
"""

import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import httpx2

COMMAND = [sys.executable, "-m", "cuaderno"]
EXAMPLES = Path(__file__).resolve().parents[2] / "docs" / "examples"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = "¿Cómo se forman las nubes?"


def cuaderno(*arguments, input=""):
    """Its standard output. A notice would mean that it fell back on something simpler."""
    result = subprocess.run([*COMMAND, *arguments], input=input, capture_output=True, encoding="utf-8")
    assert result.returncode == 0 and "Notice:" not in result.stderr, result.stderr
    return result.stdout


def digests():
    from cuaderno.runtime import self_check

    decoders = {each: self_check.decoder_digest(each) for each in self_check.DECODER_DIGESTS}
    encoders = {each: self_check.encoder_digest(each) for each in self_check.ENCODER_DIGESTS}
    assert (decoders, encoders) == (self_check.DECODER_DIGESTS, self_check.ENCODER_DIGESTS)
    return " ".join([*decoders.values(), *encoders.values()])


def tour():
    return cuaderno("tour")


def ngram():
    settings = [[], ["-T", "1.3", "--top-p", "0.9"], ["--min-p", "0.05", "--max-entropy", "2"]]
    return "".join(cuaderno("generate", "--seed", "7", "-n", "20", *each) for each in settings)


def model():
    prompt = "Why is the sky blue?"
    return cuaderno("generate", prompt, "--model", MODEL, "--seed", "7", "--top-p", "0.95", "--max-tokens", "40")


def ask():
    answer = cuaderno("ask", "-", "--notes", "agua.md", input=QUESTION)
    assert "forma las nubes" in answer, answer
    return answer


def check():
    return cuaderno("check", "resumen.txt", "agua.md")


def explore():
    arguments = [*COMMAND, "explore", "--notes", "agua.md", "--port", "0", "--no-browser"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            address, token = server.stdout.readline().strip().split("?token=")
            with httpx2.Client(base_url=address, timeout=600, trust_env=False) as browser:
                assert "<title>" in browser.get("/").text
                assert browser.post("/api/notes", json={}).status_code == 401
                browser.headers["authorization"] = f"Bearer {token}"
                notes = browser.post("/api/notes", json={}).json()["names"]
                events = browser.post("/api/ask", json={"question": QUESTION, "method": "words"}).text
        finally:
            server.terminate()
    answer = json.dumps(json.loads(events.splitlines()[-1])["result"]["entries"], ensure_ascii=False)
    assert "forma las nubes" in answer, answer
    return f"{notes} {answer}"


def packed_weights():
    """Of the models that the steps used. A file's first line is left out, since it has the paths of its sources."""
    found = []
    for path in Path(os.environ["CUADERNO_PACKED"]).glob("*.packed"):
        with path.open("rb") as file:
            file.seek(-len(file.readline()) % 4096, os.SEEK_CUR)  # the line is padded to a page
            found.append(hashlib.file_digest(file, "sha256").hexdigest())
    return "\n".join(sorted(found))


STEPS = {step.__name__: step for step in (digests, tour, ngram, model, ask, check, explore)}


def main(results, *names):
    with (
        Path(results).open("w", encoding="utf-8", newline="\n") as file,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        chdir(shutil.copytree(EXAMPLES, Path(folder) / "mis apuntes de física")),
    ):
        os.environ.update(CUADERNO_HOME=folder, CUADERNO_PACKED=folder, CUADERNO_LANG="en")
        for step in [*(STEPS[name] for name in names or STEPS), packed_weights]:
            print(f"{platform.system()} {platform.machine()}: {step.__name__}", flush=True)
            print(f"== {step.__name__}\n{step()}", file=file, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
