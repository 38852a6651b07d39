"""`Sampler.sample` beside llama.cpp's chain, transformers' processors and NumPy, in µs per token.

Every contender gets its input freshly written outside the timer, as it is after a forward pass.
"""

import sys

import numba
import numpy as np
import torch

from benchmarks import logits as data
from benchmarks.peers import LlamaChain, TransformersChain, numpy_sample
from benchmarks.timing import Contender, heading, line, machine, microseconds, verdict
from cuaderno import Sampler
from cuaderno.sampling.kernels.row import scan, total_weight

# The settings, how many times faster than llama.cpp they must be, and whether they need the total mass.
SETTINGS = {
    "pure": ({}, 20, True),
    "top-k 40": ({"top_k": 40}, 3, False),
    "T 0.8, top-k 40, top-p 0.95": ({"temperature": 0.8, "top_k": 40, "top_p": 0.95}, 3, False),
    "top-p 0.9": ({"top_p": 0.9}, 30, True),
    "T 1.5, top-p 0.95": ({"temperature": 1.5, "top_p": 0.95}, 25, True),
    "min-p 0.05": ({"min_p": 0.05}, 8, False),
    "greedy": ({"temperature": 0}, 2, False),
}
NEAR_THE_FLOOR = {"top-k 40": 1.6, "T 1.5, top-p 0.95": 2.5}  # times the bare passes, at most
RNG = np.random.default_rng(0)


@numba.njit
def bare_passes(logits, exponentials):
    row = scan(logits, np.empty(0, np.int64), 1.0)
    return total_weight(row) if exponentials else row.max_logit


def fresh(run, like):
    buffer = np.empty_like(like)

    def refill(row):
        buffer[:] = row
        return buffer

    return Contender(run, refill)


def ours(row, method="sample", **settings):
    draw = getattr(Sampler(**settings), method)
    return fresh(lambda logits: draw(logits, RNG), row)


def llama_cpp(row, *arguments, **settings):
    chain = LlamaChain(len(row), *arguments, **settings)
    return Contender(chain.apply, chain.fill)


def headline():
    rows = data.real_rows(data.GRANITE)
    columns = (
        "ours",
        "llama.cpp",
        "transformers",
        "NumPy",
        "× llama.cpp",
        "target",
        "bare passes",
        "ours / bare",
        "target",
    )
    heading("granite-4.0-350m, 100,352 tokens", "settings", *columns)
    for name, (settings, target, needs_mass) in SETTINGS.items():
        contenders = {
            "ours": ours(rows[0], **settings),
            "llama": llama_cpp(rows[0], **settings),
            "transformers": fresh(TransformersChain(**settings).sample, rows[0]),
            "numpy": fresh(lambda logits, settings=settings: numpy_sample(logits, RNG, **settings), rows[0]),
            "bare": fresh(lambda logits, needs_mass=needs_mass: bare_passes(logits, needs_mass), rows[0]),
        }
        *times, bare = microseconds(contenders, rows, rounds=9).values()
        ratio = times[1] / times[0]
        floor_verdict = verdict(times[0] / bare, most=NEAR_THE_FLOOR[name]) if name in NEAR_THE_FLOOR else ""
        line(name, *times, ratio, verdict(ratio, least=target), bare, times[0] / bare, floor_verdict)


def _against_llama(title, cases):
    heading(f"{title}: our µs (× llama.cpp)", "rows", *SETTINGS)
    for name, rows in cases.items():
        cells = []
        for settings, _, _ in SETTINGS.values():
            contenders = {"ours": ours(rows[0], **settings), "llama": llama_cpp(rows[0], **settings)}
            mine, theirs = microseconds(contenders, rows, rounds=3).values()
            cells.append(f"{mine:.1f} ({theirs / mine:.1f})")
        line(name, *cells)


def sizes():
    granite = data.real_rows(data.GRANITE, 32)
    cases = {"GPT-2, 50,257": data.real_rows(data.GPT2, 32), "SmolLM2, 49,152": data.real_rows(data.SMOL, 32)}
    cases |= {f"granite as {size:,}": data.resized(granite, size) for size in (32_000, 128_256, 262_144)}
    _against_llama("Other models and sizes", cases)


def shapes():
    _against_llama("Awkward shapes at 100,352", data.shapes(data.real_rows(data.GRANITE, 8)))


def overheads():
    rows, five = data.real_rows(data.GRANITE), np.array([2.0, 1.0, 0.5, 0.1, -1.0])
    heading("Small rows, steps and other inputs", "case", "µs", "beside", "µs", "ratio", "target")

    def compare(name, contender, other_name, other, items, most):
        mine, theirs = microseconds({"a": contender, "b": other}, items).values()
        line(name, mine, other_name, theirs, mine / theirs, verdict(mine / theirs, most=most) if most else "")

    for name, settings in (("pure", {}), ("top-p", {"top_p": 0.9})):
        plain = fresh(lambda logits, settings=settings: numpy_sample(logits, RNG, **settings), five)
        compare(f"five logits, {name}", ours(five, **settings), "NumPy", plain, [five] * 500, 1)
    sample, sampler = ours(rows[0], top_p=0.9), Sampler(top_p=0.9)
    compare("`step`, top-p", ours(rows[0], "step", top_p=0.9), "`sample`", sample, rows, 2)
    forms = {
        "float64": lambda row: row.astype(np.float64),
        "float16": lambda row: row.astype(np.float16),
        "torch float32": lambda row: torch.tensor(row),
        "torch bfloat16": lambda row: torch.tensor(row).bfloat16(),
    }
    for name, convert in forms.items():
        other = Contender(lambda logits: sampler.sample(logits, RNG), convert)
        compare(f"{name}, top-p", other, "float32", sample, rows, None)
    cold = Contender(lambda logits: sampler.sample(logits, RNG))
    compare("rows not in the cache, top-p", cold, "fresh rows", sample, rows, None)


if __name__ == "__main__":
    torch.set_num_threads(1)
    print(machine())
    for table in (headline, sizes, shapes, overheads):
        if table.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            table()
