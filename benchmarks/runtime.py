"""Our runtime beside llama.cpp, on the same GGUF file and threads: whole passes, and distance from float32.

    python -m benchmarks.runtime [--only passes long floors start memory accuracy] [--files 2b:Q4_0 350m:Q8_0 ...]

To time another instruction set, compile both for it. For AVX2, set NUMBA_CPU_NAME=haswell and
NUMBA_CPU_FEATURES=+avx2,+fma,+f16c,+bmi2, and LLAMA_CPP_LIB_PATH to a llama.cpp built with GGML_NATIVE=OFF.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.special import log_softmax

from benchmarks.commands import PEAK
from benchmarks.floors import floors
from benchmarks.gguf_files import gguf_of
from benchmarks.timing import heading, line, machine, verdict
from cuaderno import load_model
from cuaderno.machine import usable_cores
from cuaderno.models import Extension, LanguageModel
from cuaderno.runtime.pages import PAGE
from cuaderno.simd.dot_products import dot_products

MODELS = {"2b": "ibm-granite/granite-3.3-2b-instruct", "350m": "ibm-granite/granite-4.0-350m"}
FILES = ["2b:Q4_0", "2b:Q4_K_M", "2b:Q8_0", "350m:Q8_0"]
PROMPT = 512
WIDTHS = (1, 8, 32)
_ROOT = Path(__file__).parent.parent
# Spanish notes, English prose and code.
_TEXTS = ["src/cuaderno/models/sample_notes.txt", "docs/architecture.md", "src/cuaderno/generation/beams.py"]


def both_back_ends(file: str) -> dict[str, LanguageModel]:
    size, quantisation = file.split(":")
    path = gguf_of(MODELS[size], quantisation)
    return {name: load_model(path, backend=name, threads=usable_cores()) for name in ("native", "llama.cpp")}


class Context:
    """A sequence that has read so many tokens, and goes back to them after each pass."""

    def __init__(self, model: LanguageModel, length: int) -> None:
        self._length = length
        self._tokens = np.random.default_rng(0).integers(300, 20_000, length + PROMPT).tolist()
        self._model = model
        self._cache = model.new_cache()
        self._id = self._cache.new_sequence()
        if length:
            self._cache.extend([Extension(self._id, self._tokens[:length])])

    def seconds_to_read(self, count: int, logits: int) -> float:
        self._model.forget_prefixes()
        start = time.perf_counter()
        self._cache.extend([Extension(self._id, self._tokens[self._length :][:count], logits)])
        elapsed = time.perf_counter() - start
        self._cache.truncate(self._id, self._length)
        return elapsed


def in_turn(contexts: list[Context], work: Callable[[Context], float], rounds: int) -> list[float]:
    """Each one's median. After a pass, OpenMP's threads spin for a while, and would slow the rival's."""
    times: list[list[float]] = [[] for _ in contexts]
    for _ in range(rounds):
        for context, its_times in zip(contexts, times, strict=True):
            time.sleep(0.05)
            its_times.append(work(context))
    return [statistics.median(its_times) for its_times in times]


def time_passes(files: list[str], context_length: int, widths: tuple[int, ...], prompt_rounds: int) -> None:
    heading(f"After {context_length} tokens of context", "file", "work", "ours", "llama.cpp", "ratio", "")
    for file in files:
        models = both_back_ends(file).values()
        contexts = [Context(model, context_length) for model in models]
        least_for_prompts, least_for_eight = (3, 2.5) if file.endswith("Q8_0") else (2, 2)
        if "VNNI" not in dot_products().name:
            least_for_prompts = least_for_eight = 1.5

        ours, theirs = in_turn(contexts, lambda context: context.seconds_to_read(PROMPT, logits=1), prompt_rounds)
        ratio = theirs / ours
        line(file, "prompt, tokens/s", PROMPT / ours, PROMPT / theirs, ratio, verdict(ratio, least=least_for_prompts))
        for width in widths:

            def passes(context: Context, width: int = width) -> float:
                return statistics.median(context.seconds_to_read(width, logits=width) for _ in range(3))

            ours, theirs = in_turn(contexts, passes, rounds=3)
            least = {1: 0.9, 8: least_for_eight}.get(width)
            mark = verdict(theirs / ours, least=least) if least else ""
            line(file, f"pass of {width}, ms", 1000 * ours, 1000 * theirs, theirs / ours, mark)


def compare_with_floors(files: list[str]) -> None:
    """A prompt's floor is its multiplications, and a lone token's is reading the weights and the keys and values."""
    rates = floors()
    heading("This processor", "billions a second of", "at best")
    for name, rate in rates.items():
        line(name, rate)
    heading("Whole passes beside that, ms", "file", "work", "ours", "floor", "share of the peak")
    for file in files if "8-bit multiply-adds" in rates else []:
        size, quantisation = file.split(":")
        model = load_model(gguf_of(MODELS[size], quantisation), backend="native", threads=usable_cores())
        config, matrices = model._decoder.config, model._decoder.weights.matrices
        in_layers = model.parameter_count - config.vocabulary_size * config.hidden_size
        linear = PROMPT * in_layers * (config.layers - 1) / config.layers  # the last layer is mostly skipped
        attention = PROMPT * PROMPT * config.layers * config.heads * config.head_size
        read = sum(matrix.panels.nbytes for matrix in matrices.values()) + PROMPT // PAGE * config.page_shape.size
        for work, context, count, floor in [
            ("prompt", 0, PROMPT, linear / rates["8-bit multiply-adds"] + attention / rates["float32 multiply-adds"]),
            ("pass of 1", PROMPT, 1, read / rates["bytes from memory"]),
        ]:
            sequence = Context(model, context)
            took = statistics.median(sequence.seconds_to_read(count, logits=1) for _ in range(3 if count > 1 else 21))
            line(file, work, 1000 * took, floor / 1e6, f"{floor / 1e9 / took:.0%}")


def time_start() -> None:
    def to_first_token(**environment: str) -> float:
        command = [sys.executable, "-m", "cuaderno", "generate", "Hola", "--model", "local", "--max-tokens", "8"]
        options = {"env": os.environ | environment, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        start = time.perf_counter()
        with subprocess.Popen([*command, "--no-log"], **options) as process:
            assert process.stdout.read(1)
            elapsed = time.perf_counter() - start
            process.stdout.read()
        return elapsed

    heading("`cuaderno generate --model local`, from process start to its first token", "run", "s", "")
    with tempfile.TemporaryDirectory() as folder:
        first = to_first_token(NUMBA_CACHE_DIR=folder, CUADERNO_PACKED=folder)
        later = statistics.median(to_first_token(NUMBA_CACHE_DIR=folder, CUADERNO_PACKED=folder) for _ in range(5))
    line("the first ever, download aside", first, verdict(first, most=40))
    line("a later one", later, verdict(later, most=1.5))


def measure_memory(files: list[str]) -> None:
    """Each in a process of its own, on Linux."""
    programs = [
        "from cuaderno import *; generate(load_model({path!r}), {prompt}, max_tokens=16, seed=0)",
        "from llama_cpp import Llama; Llama({path!r}, n_ctx=768, verbose=False, flash_attn=True, n_threads={threads})"
        ".create_completion({prompt}, max_tokens=16)",
    ]
    heading("Peak MB, reading 500 tokens and writing 16", "file", "ours", "llama-cpp-python", "")
    for file in files:
        size, quantisation = file.split(":")
        path = str(gguf_of(MODELS[size], quantisation))
        load_model(path, backend="native")  # so that it is packed
        filled = (each.format(path=path, prompt="list(range(1000, 1500))", threads=usable_cores()) for each in programs)
        ours, theirs = (
            int(subprocess.check_output([sys.executable, "-c", f"{PEAK}\n{each}"])) / 1000 for each in filled
        )
        line(file, ours, theirs, verdict(ours - theirs, most=200))


def log_probabilities(model: LanguageModel, texts: list[list[int]]) -> np.ndarray:
    rows = [prediction.logits for tokens in texts for prediction in model.predict_each(tokens)]
    return log_softmax(np.stack(rows), axis=1)


def measure_accuracy(files: list[str]) -> None:
    heading("Mean KL divergence from float32, in nats", "weights", "ours", "llama.cpp", "ratio", "")
    for size in dict.fromkeys(file.split(":")[0] for file in files):
        reference = load_model(MODELS[size], dtype="float32", device="cpu")
        texts = [reference.encode((_ROOT / path).read_text(encoding="utf-8"))[:PROMPT] for path in _TEXTS]
        expected = log_probabilities(reference, texts)
        del reference

        def divergence(model: LanguageModel, texts: list = texts, expected: np.ndarray = expected) -> float:
            return float((np.exp(expected) * (expected - log_probabilities(model, texts))).sum(axis=1).mean())

        for file in (file for file in files if file.startswith(f"{size}:")):
            ours, theirs = map(divergence, both_back_ends(file).values())
            line(file, f"{ours:.5f}", f"{theirs:.5f}", ours / theirs, verdict(ours / theirs, most=1.2))
            if dtype := {"Q8_0": "int8", "Q4_0": "int4"}.get(file.split(":")[1]):
                ours = divergence(load_model(MODELS[size], dtype=dtype))
                line(f"{size}, {dtype} from safetensors", f"{ours:.5f}", f"{theirs:.5f}", ours / theirs, "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", default=["passes", "long", "floors", "start", "memory", "accuracy"])
    parser.add_argument("--files", nargs="+", default=FILES)
    arguments = parser.parse_args()
    print(f"{machine()}, {dot_products().name}, {usable_cores()} threads")
    if "passes" in arguments.only:
        time_passes(arguments.files, 512, WIDTHS, prompt_rounds=3)
    if "long" in arguments.only:
        time_passes(arguments.files, 4000, (1, 8), prompt_rounds=1)
    if "floors" in arguments.only:
        compare_with_floors(arguments.files)
    if "start" in arguments.only:
        time_start()
    if "memory" in arguments.only:
        measure_memory(arguments.files)
    if "accuracy" in arguments.only:
        measure_accuracy(arguments.files)


if __name__ == "__main__":
    main()
