"""Every control, plus the draw, beside each peer that has it: 100,352 tokens and a 4,000-token history."""

from contextlib import suppress

import numpy as np
import torch

from benchmarks import logits as data
from benchmarks.gguf_files import gguf_of
from benchmarks.peers import TransformersChain, Unsupported
from benchmarks.sampler import RNG, SETTINGS, fresh, llama_cpp, ours
from benchmarks.timing import Contender, heading, line, microseconds, verdict
from cuaderno import Sampler, load_model
from cuaderno.sampling.masks import pack

CONTROLS = [
    {"logit_bias": {11: 2.0, 279: -3.0}},
    {"repetition_penalty": 1.2},
    {"frequency_penalty": 0.2, "presence_penalty": 0.3},
    {"no_repeat_ngram": 3},
    {"dry_multiplier": 0.8},
    {"temperature": 0.8},
    {"temperature_range": 0.5},
    {"top_n_sigma": 1.5},
    {"typical_p": 0.9},
    {"epsilon": 0.0003},
    {"eta": 0.0003},
    {"xtc_probability": 1.0},
    {"mirostat_tau": 5.0},
    {"top_h": 0.4},
    {"top_k": 1000},
    {"logit_bias": {11: 2.0, 279: -3.0}, "top_k": 40},
    {"logit_bias": {11: -np.inf}, "top_k": 40},
    {"repetition_penalty": 1.2, "top_k": 40},
    {"dry_multiplier": 0.8, "top_k": 40},
]


def with_history(row, history, settings):
    """A run, as in a decoding loop, started afresh outside the timer so that the history keeps its length.

    Settings that need no history are timed through `Sampler.sample`, as in the first table.
    """
    sampler, buffer = Sampler(**settings), fresh(None, row)

    if not sampler.reads_history and sampler.mirostat_tau is None:
        return ours(row, **settings)

    def prepare(logits):
        run = sampler.start(RNG, history=history[:-1])
        run.accept(history[-1])
        return run, buffer.prepare(logits)

    return Contender(lambda ready: ready[0].sample(ready[1]), prepare)


def controls(rows):
    model = load_model(gguf_of(data.SMOL), backend="llama.cpp")
    history = np.minimum(np.random.default_rng(0).zipf(1.2, 32_000), rows.shape[1] - 1)
    heading("Controls, µs", "settings", "history", "ours", "llama.cpp", "transformers", "× the faster", "target")
    for length, settings in [*((4000, s) for s in CONTROLS), *((32_000, s) for s in CONTROLS[1:5])]:
        past = history[:length]
        contenders = {"ours": with_history(rows[0], past, settings)}
        for name, make in (
            ("llama", lambda s=settings, h=past: llama_cpp(rows[0], h, model.tokenizer.vocab, **s)),
            ("transformers", lambda s=settings, h=past: fresh(TransformersChain(h, **s).sample, rows[0])),
        ):
            with suppress(Unsupported):
                contenders[name] = make()
        times = microseconds(contenders, rows, rounds=9)
        mine = times.pop("ours")
        ratio = min(times.values()) / mine
        label = ", ".join(f"{name} {value}" for name, value in settings.items())
        line(
            label,
            f"{length:,}",
            mine,
            times.get("llama", "–"),
            times.get("transformers", "–"),
            ratio,
            verdict(ratio, least=3 if "logit_bias" in settings else 2),
        )


def masks(rows):
    """Random masks that allow each share of the tokens."""
    shares = (0.97, 0.5, 0.01, 0.0001)
    heading(
        "A packed mask, µs (× no mask)", "settings", "no mask", *(f"{share:.2%} allowed" for share in shares), "target"
    )
    for name in ("pure", "top-k 40", "top-p 0.9", "greedy"):
        sampler = Sampler(**SETTINGS[name][0])
        bitmasks = [None, *(pack(RNG.random(rows.shape[1]) < share) for share in shares)]
        contenders = {
            index: fresh(lambda logits, s=sampler, mask=bitmask: s.sample(logits, RNG, bitmask=mask), rows[0])
            for index, bitmask in enumerate(bitmasks)
        }
        plain, *masked = microseconds(contenders, rows, rounds=15).values()
        cells = (f"{time:.1f} ({time / plain:.2f})" for time in masked)
        line(name, plain, *cells, verdict(max(masked) / plain, most=1.3))


def bound_and_batch(rows):
    heading("The entropy bound and batches, µs", "case", "time", "beside", "time", "ratio", "target")
    for bound in (0.5, 2.0, 4.0):
        contenders = {"bound": ours(rows[0], max_entropy=bound), "top-p": ours(rows[0], top_p=0.9)}
        bounded, nucleus = microseconds(contenders, rows).values()
        line(
            f"max_entropy {bound:g}",
            bounded,
            "top-p 0.9",
            nucleus,
            bounded / nucleus,
            verdict(bounded / nucleus, most=3),
        )
    sampler = Sampler(top_p=0.9)
    contenders = {
        "batch": Contender(lambda batch: sampler.sample(batch, RNG)),
        "calls": Contender(lambda batch: [sampler.sample(row, RNG) for row in batch]),
    }
    batch, calls = microseconds(contenders, [rows[::2].copy(), rows[1::2].copy()] * 10, rounds=9).values()
    line("64 calls, top-p", calls, "one batch", batch, calls / batch, verdict(calls / batch, least=1.6))


if __name__ == "__main__":
    torch.set_num_threads(1)
    controls(data.real_rows(data.GRANITE))
    masks(data.real_rows(data.GRANITE))
    bound_and_batch(data.real_rows(data.GRANITE))
