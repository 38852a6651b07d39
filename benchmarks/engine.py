"""Batches, speculation and `choose`, end to end, beside the peers on the same weights, type and threads.

`python -m benchmarks.engine` runs granite-4.0-350m. Add `2b` for granite-3.3-2b, `native` to
leave out PyTorch, or name some of the tables.
"""

import statistics
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import torch
import transformers
from llama_cpp import Llama

from benchmarks import workloads
from benchmarks.gguf_files import gguf_of
from benchmarks.llama_server import llama_server
from benchmarks.logits import GRANITE, GRANITE_2B
from benchmarks.timing import heading, line, seconds, verdict
from cuaderno import Sampler, choose, generate, generate_many, load_model, score, stream
from cuaderno.machine import usable_cores

THREADS = usable_cores()
TEMPERATURE, TOP_K = 0.7, 40  # top-k is where the peers' samplers are quickest
# The peers' settings to try. The large model, which is slow, is tried with the first of each alone.
SLOTS = (8, 4, 16, 32)
LOOKUP_LENGTHS = (24, 10)
CONTEXT = 768


class Models:
    """Ours and the peers', each loaded when it is first needed."""

    def __init__(self, name, dtype, quantisation, rounds):
        self.name, self.dtype, self.quantisation, self.rounds = name, dtype, quantisation, rounds
        self.path = gguf_of(name, quantisation)
        self.with_pytorch = "native" not in sys.argv

    def engines(self):
        """Ours, by the type of their weights."""
        return ({self.dtype: self.pytorch} if self.with_pytorch else {}) | {self.quantisation: self.gguf}

    @cached_property
    def pytorch(self):
        return self._warmed_up(load_model(self.name, device="cpu", dtype=self.dtype, threads=THREADS))

    @cached_property
    def gguf(self):
        """On our runtime."""
        return self._warmed_up(load_model(self.path, backend="native", threads=THREADS))

    @cached_property
    def network(self):
        torch.set_num_threads(THREADS)
        network = transformers.AutoModelForCausalLM.from_pretrained(self.name, dtype=getattr(torch, self.dtype))
        network.generate(torch.tensor([[1, 2]]), max_new_tokens=2, pad_token_id=0)
        return network

    def llama(self, context=CONTEXT):
        """A new one, so that it remembers no prompt."""
        options = {"n_threads": THREADS, "n_threads_batch": THREADS, "flash_attn": True, "verbose": False}
        llm = Llama(str(self.path), n_ctx=context, **options)
        llm.create_completion("a", max_tokens=2)
        return llm

    @staticmethod
    def _warmed_up(model):
        for sampler in (Sampler(temperature=0), Sampler(temperature=TEMPERATURE, top_k=TOP_K)):
            generate(model, "a", sampler, max_tokens=2)
        return model


def padded_batch(prompts):
    """Padded on the left, as transformers needs for generation."""
    width = max(map(len, prompts))
    return {
        "input_ids": torch.tensor([[0] * (width - len(tokens)) + tokens for tokens in prompts]),
        "attention_mask": torch.tensor([[0] * (width - len(tokens)) + [1] * len(tokens) for tokens in prompts]),
        "pad_token_id": 0,
    }


def ratio_line(name, mine, peer, theirs, least):
    line(name, mine, peer, theirs, theirs / mine, verdict(theirs / mine, least=least))


def batches(models):
    conversations, lengths = workloads.many_prompts()
    prompts = [models.gguf.prompt_tokens(messages, chat=True) for messages in conversations]

    def ours(model):
        model.forget_prefixes()
        ends, model.end_tokens = model.end_tokens, ()  # every contender writes the same number of tokens
        sampler = Sampler(temperature=TEMPERATURE, top_k=TOP_K)
        took = seconds(lambda: generate_many(model, prompts, sampler, seed=0, max_tokens=lengths, progress=False), 1)
        model.end_tokens = ends
        return took

    def batched_generate():
        inputs = padded_batch(prompts)
        limits = inputs["input_ids"].shape[1] + torch.tensor(lengths)
        sampling = {"do_sample": True, "temperature": TEMPERATURE, "top_k": TOP_K, "eos_token_id": None}
        network, stop = models.network, [lambda tokens, _: tokens.shape[1] >= limits]
        return seconds(lambda: network.generate(**inputs, **sampling, max_new_tokens=128, stopping_criteria=stop), 1)

    def llama_loop():
        llm = models.llama()  # it keeps the prefix that a prompt shares with the one before

        def write_all():
            for tokens, length in zip(prompts, lengths, strict=True):
                drawn = llm.generate(tokens, temp=TEMPERATURE, top_k=TOP_K, top_p=1, min_p=0)
                for _ in range(length):
                    next(drawn)

        return seconds(write_all, 1)

    def server(slots):
        sampling = {"temperature": TEMPERATURE, "top_k": TOP_K, "ignore_eos": True, "cache_prompt": True}
        with llama_server(models.path, slots, CONTEXT, THREADS) as client, ThreadPoolExecutor(slots) as pool:

            def complete(tokens, length):
                answer = client.post("/completion", json={"prompt": tokens, "n_predict": length, **sampling}).json()
                assert answer["tokens_predicted"] == length

            return seconds(lambda: list(pool.map(complete, prompts, lengths)), 1)

    heading(f"32 prompts, {models.name}, s", "engine", "ours", "peer", "theirs", "ratio", "target")
    # The machine's pace drifts, so with two rounds ours runs before and after its peers.
    if models.with_pytorch:
        mine, theirs = [ours(models.pytorch)], batched_generate()
        mine += [ours(models.pytorch) for _ in range(models.rounds - 1)]
        ratio_line(models.dtype, statistics.mean(mine), "transformers' batched `generate`", theirs, 3)
    mine, loop = [ours(models.gguf)], llama_loop()
    by_slots = {slots: server(slots) for slots in (SLOTS if models.rounds > 1 else SLOTS[:1])}
    mine += [ours(models.gguf) for _ in range(models.rounds - 1)]
    best = min(by_slots, key=by_slots.get)
    ratio_line(models.quantisation, statistics.mean(mine), "llama-cpp-python in a loop", loop, 3.5)
    ratio_line(models.quantisation, statistics.mean(mine), f"llama-server, {best} slots", by_slots[best], 3.5)


class _Stopwatch(transformers.generation.BaseStreamer):
    """transformers hands a streamer the prompt, and then the tokens of each pass."""

    def __init__(self):
        self.passes = []

    def put(self, tokens):
        self.passes.append((time.perf_counter(), tokens.numel()))

    def end(self):
        pass


def _ours_after_the_prompt(model, prompt, temperature, max_tokens):
    """The seconds and the tokens from the first token on, with speculation and without.

    The two texts advance side by side, so that a change in the machine's pace reaches both.
    """
    sampler = Sampler(temperature=temperature, top_k=TOP_K)
    streams = {on: stream(model, prompt, sampler, seed=0, max_tokens=max_tokens, speculate=on) for on in (True, False)}
    totals = {on: [0.0, 0] for on in streams}
    for steps in streams.values():
        next(steps)
    while streams:
        on = min(streams, key=lambda on: totals[on][1])
        start = time.perf_counter()
        is_token = next(streams[on], None) is not None
        totals[on][0] += time.perf_counter() - start
        totals[on][1] += is_token
        if not is_token:
            del streams[on]
    return {"on": totals[True], "off": totals[False]}


def _lookup_after_the_prompt(network, prompt, temperature, max_tokens, length):
    torch.manual_seed(0)
    sampling = {"do_sample": True, "temperature": temperature, "top_k": TOP_K} if temperature else {"do_sample": False}
    watch = _Stopwatch()
    network.generate(
        **padded_batch([prompt]), **sampling, max_new_tokens=max_tokens, prompt_lookup_num_tokens=length, streamer=watch
    )
    times, counts = zip(*watch.passes[1:], strict=True)
    return times[-1] - times[0], sum(counts[1:])


def _llama_after_the_prompt(llm, prompt, temperature, max_tokens):
    drawn = llm.generate(prompt, temp=temperature, top_k=TOP_K, top_p=1, min_p=0)
    next(drawn)
    count = min(max_tokens, 48)  # its pace is even
    return seconds(lambda: [next(drawn) for _ in range(count)], 1), count


def speculation(models):
    """Contenders take turns on each text. Sampled texts can differ, so the figure is the time for a token."""
    tasks = {
        "definitions": (workloads.definitions, 160, {"pytorch": 3, "gguf": 1.6}),
        "accents": (workloads.accents, 160, {"pytorch": 1.8, "gguf": 1.1}),
        "free text": (workloads.free_text, 96, {"pytorch": 0.97, "gguf": 0.97}),
    }
    heading(f"Speculation, {models.name}, ms a token", "task", "ours", "beside", "theirs", "ratio", "target")
    for kind, model in models.engines().items():
        engine = "gguf" if model.backend == "native" else "pytorch"
        for task, (conversation_for, max_tokens, targets) in tasks.items():
            for temperature in (0, TEMPERATURE):
                runs = defaultdict(list)
                for text in workloads.TEXTS[: models.rounds]:
                    job = model.prompt_tokens(conversation_for(text), chat=True), temperature, max_tokens
                    for name, run in _ours_after_the_prompt(model, *job).items():
                        runs[name].append(run)
                    if engine == "gguf":
                        runs["llama.cpp"].append(_llama_after_the_prompt(models.llama(), *job))
                    elif task != "free text":
                        for length in LOOKUP_LENGTHS[: models.rounds]:
                            runs[length].append(_lookup_after_the_prompt(models.network, *job, length))
                times = {name: 1000 * sum(s for s, _ in run) / sum(n for _, n in run) for name, run in runs.items()}
                mine = times.pop("on")
                ratio_line(
                    f"{kind}, {task}, T {temperature}", mine, "`speculate=False`", times.pop("off"), targets[engine]
                )
                if engine == "gguf":
                    ratio_line("", mine, "llama-cpp-python", times["llama.cpp"], 4 if task == "definitions" else 1)
                elif times:
                    best = min(times, key=times.get)
                    ratio_line("", mine, f"`prompt_lookup_num_tokens={best}`", times[best], 1.5)


def choices(models):
    prompt = workloads.many_prompts()[0][0]
    options = ["The tide is a daily rise of the sea.", "Tides are waves.", "I cannot say.", "The Moon pulls the water."]
    heading(f"`choose` among four, {models.name}, s", "engine", "ours", "beside", "theirs", "ratio", "target")
    for kind, model in models.engines().items():

        def unremembered(function, *arguments, model=model):
            model.forget_prefixes()
            return seconds(lambda: function(model, *arguments), 1)

        rounds = [
            (unremembered(choose, prompt, options), sum(unremembered(score, option, prompt) for option in options))
            for _ in range(2 * models.rounds - 1)
        ]
        mine, theirs = map(statistics.median, zip(*rounds, strict=True))
        ratio_line(kind, mine, "a `score` for each", theirs, 3)


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    asked = set(sys.argv[1:])
    chosen = (
        Models(GRANITE_2B, "bfloat16", "Q4_0", rounds=1)
        if "2b" in asked
        else Models(GRANITE, "float32", "Q8_0", rounds=2)
    )
    for table in (batches, speculation, choices):
        if table.__name__ in asked or not asked - {"2b", "native"}:
            table(chosen)
