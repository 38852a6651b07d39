"""`for_vllm`: the keywords of a request that our processor draws for."""

from typing import Any

from cuaderno.errors import check_count, suggests_keywords
from cuaderno.integrations.vllm.admission import TURNED_OFF, ExtraArgs
from cuaderno.integrations.vllm.arguments import Arguments
from cuaderno.sampling.sampler import Sampler


@suggests_keywords()
def for_vllm(sampler: Sampler, seed: Any = None, n: int = 1, *, http: bool = False) -> dict[str, Any]:
    """`SamplingParams(max_tokens=64, **for_vllm(sampler, 42))`, with `n` texts for each prompt.

    With `http`, they are the fields of a request to vLLM's server, such as OpenAI's client takes in `extra_body`.
    """
    check_count("n", n)
    arguments = Arguments.of(sampler, seed).written()
    # The processor leaves one token possible, and greedy is vLLM's cheapest way to take it. But it allows one text.
    keywords: dict[str, Any] = {"temperature": 0.0} if n == 1 else {"temperature": 1.0, "n": n, "seed": 0}
    carried = {"vllm_xargs": arguments} if http else {"extra_args": ExtraArgs(arguments)}
    return keywords | TURNED_OFF | carried
