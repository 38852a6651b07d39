"""vLLM's Python API, with a real engine on the CPU."""

import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer
from vllm import LLM, SamplingParams

from cuaderno import Sampler, for_transformers, for_vllm, generate
from tests.helpers import SMOL, tokens_of
from tests.toy_engine import SAMPLERS

PROMPT = "The history of the honey bee begins"
LENGTH = 24


@pytest.fixture(scope="module")
def llm():
    """Its prompts are read in chunks, and its KV cache is so small that it must preempt."""
    return LLM(
        SMOL,
        dtype="float32",
        enforce_eager=True,
        logits_processors=["cuaderno.vllm:Processor"],
        max_model_len=256,
        max_num_batched_tokens=48,
        max_num_seqs=8,
        num_gpu_blocks_override=5,
        enable_prefix_caching=False,
        disable_log_stats=False,
    )


def in_vllm(llm, prompts, params):
    return [list(text.token_ids) for output in llm.generate(prompts, params, use_tqdm=False) for text in output.outputs]


def here(smol, prompt, sampler, seed, n=1):
    return [tokens_of(text) for text in generate(smol, prompt, sampler, n, seed, LENGTH, chat=False)]


def test_one_seed_gives_one_text_in_our_loop_transformers_and_vllm(llm, smol):
    sampler = Sampler.preset("creative")
    network, inputs = (
        AutoModelForCausalLM.from_pretrained(SMOL, dtype="float32"),
        AutoTokenizer.from_pretrained(SMOL)(PROMPT, return_tensors="pt"),
    )
    output = network.generate(**inputs, max_new_tokens=LENGTH, **for_transformers(network, sampler, 42))
    in_transformers = output[:, inputs.input_ids.shape[1] :].tolist()
    params = SamplingParams(max_tokens=LENGTH, **for_vllm(sampler, 42))
    assert in_vllm(llm, [PROMPT], params) == here(smol, PROMPT, sampler, 42) == in_transformers
    assert in_transformers != here(smol, PROMPT, Sampler(temperature=0), 42)


def test_a_crowded_engine_changes_no_text_and_leaves_other_requests_alone(llm, smol):
    samplers = [*SAMPLERS, Sampler(mirostat_tau=4), Sampler(mirostat_tau=6, mirostat_eta=0.5)]
    prompts = [f"Note {number}: " + "bees fly, " * 38 + PROMPT for number in range(len(samplers) + 1)]
    params = [SamplingParams(max_tokens=LENGTH, **for_vllm(sampler, 3)) for sampler in samplers]
    texts = in_vllm(llm, prompts, [*params, SamplingParams(max_tokens=LENGTH, temperature=0)])
    samplers.append(Sampler(temperature=0))
    assert texts == [here(smol, prompt, sampler, 3)[0] for prompt, sampler in zip(prompts, samplers, strict=True)]
    assert sum(metric.value for metric in llm.get_metrics() if metric.name == "vllm:num_preemptions") > 0


def test_n_texts_are_our_own_n(llm, smol):
    params = SamplingParams(max_tokens=LENGTH, **for_vllm(Sampler(top_p=0.9), 1, n=3))
    assert in_vllm(llm, [PROMPT], params) == here(smol, PROMPT, Sampler(top_p=0.9), 1, n=3)


def test_a_bad_request_fails_alone(llm):
    with pytest.raises(Exception, match="outside the vocabulary"):
        in_vllm(llm, [PROMPT], SamplingParams(**for_vllm(Sampler(logit_bias={10**6: 1}), 1)))
    assert len(in_vllm(llm, [PROMPT], SamplingParams(max_tokens=2, **for_vllm(Sampler(top_k=2))))[0]) == 2


@pytest.mark.parametrize(
    ("section", "setting", "value"),
    [("parallel_config", "enable_batch_sharded_sampling", True), (None, "kv_transfer_config", object())],
)
def test_mirostat_is_refused_where_a_text_may_change_hands(llm, monkeypatch, section, setting, value):
    config = llm.llm_engine.input_processor.vllm_config
    monkeypatch.setattr(getattr(config, section) if section else config, setting, value, raising=False)
    with pytest.raises(Exception, match="mirostat_tau cannot follow"):
        in_vllm(llm, [PROMPT], SamplingParams(**for_vllm(Sampler(mirostat_tau=3), 1)))


def test_an_engine_without_the_processor_says_so(llm, monkeypatch):
    params = SamplingParams(max_tokens=1, **for_vllm(Sampler(), 1)).clone()
    in_vllm(llm, [PROMPT], params)
    monkeypatch.setattr(llm.llm_engine.input_processor, "validate_logits_processors_params", lambda params: None)
    with pytest.raises(ValueError, match="lacks the sampler"):
        in_vllm(llm, [PROMPT], params)
