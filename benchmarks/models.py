"""granite-4.0-350m through our loop, with every `Step` field, beside its engines' own loops. Top-p is 0.9.

Each contender runs in a process of its own, so that its peak memory is its own.
"""

import json
import os
import statistics
import subprocess
import sys
import time

from benchmarks.commands import PEAK
from benchmarks.gguf_files import gguf_of
from benchmarks.logits import GRANITE, TEXT
from benchmarks.timing import heading, line, seconds, verdict
from cuaderno import Sampler, for_llama_cpp, for_transformers, generate, load_model
from cuaderno.models import Extension

SAMPLER = Sampler(top_p=0.9)
LONG_PROMPT = (TEXT * 4)[:1900]  # 500 tokens
SHORT_PROMPT = "Había una vez"


def ours(model, prompt, n, tokens):
    model.forget_prefixes()
    model.end_tokens = ()  # every contender writes the same number of tokens
    generate(model, prompt, SAMPLER, n, 0, tokens, chat=False, speculate=False)


def sampler_share(model):
    """The percentage of each token's time that `Run.step` takes, with the caches as the model leaves them."""
    cache, run = model.new_cache(), SAMPLER.start(0)
    sequence_id = cache.new_sequence()
    ((prediction,),) = cache.extend([Extension(sequence_id, model.encode(SHORT_PROMPT))])
    in_sampler, start = 0.0, time.perf_counter()
    for _ in range(64):
        before = time.perf_counter()
        token = run.step(prediction.logits).token
        in_sampler += time.perf_counter() - before
        ((prediction,),) = cache.extend([Extension(sequence_id, [token])])
    return 100 * in_sampler / (time.perf_counter() - start)


def int8_ours():
    return torch_ours("native")


def torch_ours(backend="transformers"):
    model = load_model(GRANITE, backend=backend, device="cpu")
    ours(model, "a", 2, 2)
    times = {n: seconds(lambda n=n: ours(model, LONG_PROMPT, n, 32), 1) for n in (5, 1)}
    return times | {"share": sampler_share(model)}


def torch_theirs():
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = AutoModelForCausalLM.from_pretrained(GRANITE, dtype=torch.float32)
    inputs = AutoTokenizer.from_pretrained(GRANITE)(LONG_PROMPT, return_tensors="pt")
    model.generate(inputs["input_ids"][:, :2], max_new_tokens=2, **for_transformers(model, SAMPLER))
    length = {"max_new_tokens": 32, "eos_token_id": None}
    sampling = {"do_sample": True, "top_p": 0.9, "top_k": 0}
    times = {
        n: seconds(lambda n=n: model.generate(**inputs, **length, **sampling, num_return_sequences=n), 1)
        for n in (5, 1)
    }
    return times | {
        "adapter": seconds(lambda: model.generate(**inputs, **length, **for_transformers(model, SAMPLER)), 1)
    }


def gguf_ours():
    model = load_model(gguf_of(GRANITE), backend="native")
    prompt = model.encode(SHORT_PROMPT)

    def bare():
        cache = model.new_cache()
        sequence_id = cache.new_sequence()
        for tokens in [prompt, *([token] for token in range(1000, 1031))]:
            cache.extend([Extension(sequence_id, tokens)])
        cache.drop(sequence_id)

    ours(model, "a", 1, 2)
    rounds = [(seconds(lambda: ours(model, SHORT_PROMPT, 1, 32), 1), seconds(bare, 1)) for _ in range(15)]
    loop, passes = (statistics.median(times) / 32 * 1000 for times in zip(*rounds, strict=True))
    return {"loop": loop, "bare": passes, "share": sampler_share(model)}


def gguf_theirs(logprobs=None):
    from llama_cpp import Llama

    llm = Llama(
        str(gguf_of(GRANITE)),
        verbose=False,
        flash_attn=True,
        n_threads=max(2, os.cpu_count() // 2),
        logits_all=bool(logprobs),
    )

    def per_token(**options):
        llm.reset()
        start = time.perf_counter()
        usage = llm.create_completion(SHORT_PROMPT, max_tokens=32, **options)["usage"]
        return (time.perf_counter() - start) / usage["completion_tokens"] * 1000

    own = {"temperature": 1, "top_p": 0.9, "top_k": 0, "min_p": 0, "seed": 0, "logprobs": logprobs}
    if logprobs:
        return {"own": per_token(**own)}
    return {"own": statistics.median(per_token(**own) for _ in range(15))}


def gguf_adapter():
    from llama_cpp import Llama

    llm = Llama(str(gguf_of(GRANITE)), verbose=False, flash_attn=True, n_threads=max(2, os.cpu_count() // 2))
    adapter = for_llama_cpp(SAMPLER, 0)
    took = seconds(lambda: llm.reset() or llm.create_completion(SHORT_PROMPT, max_tokens=32, **adapter), 15)
    return {"own": took / len(adapter.steps) * 1000}


def gguf_logprobs():
    return gguf_theirs(5)


def measured(contender):
    program = f"{PEAK}\nfrom benchmarks.models import *\nprint(json.dumps({contender.__name__}()))"
    times, *peak = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.splitlines()
    return json.loads(times) | {"MB": int(peak[0]) / 1000 if peak else float("nan")}


def row(name, mine, other_name, other, *, least=None, most=None):
    ratio = other / mine if least else mine / other
    line(name, mine, other_name, other, ratio, verdict(ratio, least=least, most=most) if least or most else "")


if __name__ == "__main__":
    heading("Open models", "case", "ours", "beside", "theirs", "ratio", "target")
    mine, theirs = measured(gguf_ours), measured(gguf_theirs)
    row("GGUF, ms a token", mine["loop"], "bare forward passes", mine["bare"], most=1.03)
    row("", mine["loop"], "`create_completion`", theirs["own"], least=1.05)
    row("", mine["loop"], "with `logprobs=5`", measured(gguf_logprobs)["own"], least=6)
    row("the same through the adapter", measured(gguf_adapter)["own"], "`create_completion`", theirs["own"])
    line("GGUF, the sampler's share of a step, %", mine["share"], "", "", "", "")
    row("GGUF, peak MB", mine["MB"], "llama-cpp-python", theirs["MB"], most=round(1 + 200 / theirs["MB"], 2))
    by_default, mine, theirs = measured(int8_ours), measured(torch_ours), measured(torch_theirs)
    row("int8, 500 + 5 × 32 tokens, s", by_default["5"], "transformers, float32", theirs["5"], least=2)
    row("int8, 500 + 32 tokens, s", by_default["1"], "transformers, float32", theirs["1"], least=2)
    row("int8, peak MB", by_default["MB"], "transformers, float32", theirs["MB"])
    row("float32, 500 + 5 × 32 tokens, s", mine["5"], "transformers", theirs["5"], least=2)
    row("float32, 500 + 32 tokens, s", mine["1"], "transformers", theirs["1"], least=1)
    row("the same through the adapter, s", theirs["adapter"], "transformers", theirs["1"])
    line("float32, the sampler's share of a step, %", mine["share"], "", "", "", "")
    row("float32, peak MB", mine["MB"], "transformers", theirs["MB"], most=1.2)
