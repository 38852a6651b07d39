"""What the processor costs in vLLM's CPU engine: `make bench-vllm`.

All the requests go to one engine, in turn. Those with no argument of ours are left to vLLM's own sampler.
"""

import statistics
import time

from vllm import LLM, SamplingParams

from benchmarks.timing import heading, line, machine, verdict
from cuaderno import Sampler, for_vllm

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOKENS = 48
ROUNDS = 9
CONTENDERS = {
    "vLLM, greedy": {"temperature": 0},
    "vLLM, top-p 0.9": {"top_p": 0.9, "seed": 1},
    "ours, top-p 0.9": for_vllm(Sampler(top_p=0.9), 1),
    "ours, creative": for_vllm(Sampler.preset("creative"), 1),
}


def tokens_a_second(llm: LLM, requests: int) -> dict[str, float]:
    prompts = [f"Chapter {number}. The history of the honey bee begins" for number in range(requests)]
    rates: dict[str, list[float]] = {name: [] for name in CONTENDERS}
    for _ in range(ROUNDS):
        for name, keywords in CONTENDERS.items():
            params = SamplingParams(max_tokens=TOKENS, ignore_eos=True, **keywords)
            started = time.perf_counter()
            llm.generate(prompts, params, use_tqdm=False)
            rates[name].append(requests * TOKENS / (time.perf_counter() - started))
    return {name: statistics.median(values) for name, values in rates.items()}


def main() -> None:
    llm = LLM(MODEL, enforce_eager=True, max_model_len=256, logits_processors=["cuaderno.vllm:Processor"])
    rates = {requests: tokens_a_second(llm, requests) for requests in (1, 32)}
    heading(f"Tokens a second in vLLM ({machine()})", "Requests", *CONTENDERS, "Top-p, ours to vLLM's", "Target")
    for requests, rate in rates.items():
        ratio = rate["ours, top-p 0.9"] / rate["vLLM, top-p 0.9"]
        line(requests, *rate.values(), ratio, verdict(ratio, least=0.97))


if __name__ == "__main__":
    main()
