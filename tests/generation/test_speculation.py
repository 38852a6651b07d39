"""With or without drafts, a seed gives the same steps."""

import pytest
from pytest import approx

from cuaderno import Constraint, Sampler, generate, generate_many
from cuaderno.generation.lookup import Lookup
from tests.helpers import tokens_of
from tests.toys import Parrot, Watched

PROMPT = "abcdefghijkl" * 2


def halved(logits, history):
    logits[history[-2:]] -= 0.5
    return logits


SAMPLERS = [
    {},
    {"temperature": 0},
    {"temperature": 0.7, "top_k": 3, "top_p": 0.9, "min_p": 0.02},
    {"repetition_penalty": 1.2, "frequency_penalty": 0.1, "presence_penalty": 0.2, "penalty_window": 9},
    {"dry_multiplier": 0.05, "dry_base": 1.3},
    {"no_repeat_ngram": 9},
    {"mirostat_tau": 1.0, "mirostat_eta": 0.5},
    {"xtc_probability": 0.2, "xtc_threshold": 0.02},
    {"typical_p": 0.9, "eta": 0.01, "epsilon": 0.001, "top_n_sigma": 3, "top_h": 0.9},
    {"temperature_range": 0.5, "max_entropy": 1.0},
    {"logit_bias": {(1, 2): -4.0, 5: 0.5}},
    {"filters": [halved]},
]


@pytest.mark.parametrize("settings", SAMPLERS, ids=lambda settings: ",".join(settings))
def test_every_control(settings):
    with_drafts, without = (
        generate(Parrot(), PROMPT, Sampler(**settings), n=8, seed=3, max_tokens=60, speculate=speculate)
        for speculate in (True, False)
    )
    assert with_drafts == without
    assert all(text.passes == len(text.steps) for text in without)
    assert sum(text.passes for text in with_drafts) < 0.9 * sum(text.passes for text in without)


@pytest.mark.parametrize(
    "options",
    [
        {"stop": ["fgh", "kla"]},
        {"max_tokens": 13},
        {"ban": ["abc"], "min_tokens": 20},
        {"constraint": Constraint.regex("([a-f]+ghi)+l")},
    ],
    ids=lambda options: ",".join(options),
)
def test_every_way_to_end(options):
    for seed in range(15):
        with_drafts, without = (generate(Parrot(0), PROMPT, seed=seed, speculate=on, **options) for on in (True, False))
        assert with_drafts == without


def test_a_draft_never_runs_past_the_context():
    model = Watched()
    model.context_length = 50
    (text,) = generate(model, PROMPT, Sampler(temperature=0), speculate=True)
    assert (len(text.steps), text.finish_reason) == (26, "length")
    assert max(held + read for one_pass in model.passes for held, read in one_pass) == 49


def test_it_is_off_where_it_cannot_pay_or_cannot_be_undone():
    for model, speculate in ((Parrot(), None), (Watched(can_truncate=False), True)):
        (text,) = generate(model, PROMPT, seed=0, speculate=speculate)
        assert text.passes == len(text.steps)


def test_drafts_grow_while_they_are_right_and_stop_when_they_are_not():
    def draft_after(tokens):
        lookup = Lookup(range(200))
        for token in tokens:
            lookup.append(token, is_forced=False)
        return lookup.draft([], 64, lambda length: 1 + 0.2 * length)

    short, long = draft_after(range(3)), draft_after(range(60))
    assert long == list(range(60, 60 + len(long)))
    assert len(long) > 3 * len(short) > 0
    assert draft_after(range(0, 120, 2)) == []


@pytest.mark.full
@pytest.mark.parametrize(
    "settings", [{"temperature": 0}, {"temperature": 0.7, "mirostat_tau": 2, "dry_multiplier": 0.01}]
)
def test_a_float32_model(smol, settings):
    prompt = "Copy this: The committee met on Tuesday to discuss the harbour, and agreed to widen the northern quay."
    prefilled = [{"role": "user", "content": prompt}, {"role": "assistant", "content": "The committee met"}]
    with_drafts, without = (
        generate(smol, prefilled, Sampler(**settings), seed=1, max_tokens=24, speculate=on)[0] for on in (None, False)
    )
    assert tokens_of(with_drafts) == tokens_of(without)
    assert with_drafts.log_probability == approx(without.log_probability, abs=1e-3)
    assert with_drafts.passes < without.passes


@pytest.mark.full
@pytest.mark.parametrize("family", ["llama", "gpt2", "mistral", "gemma3_text", "bloom", "phi3", "mamba2"])
def test_each_kind_of_cache(tiny, family):
    prompts = [[5, 6, 7, 8] * 4, [9, 10] * 5]  # the first crosses Phi-3's LongRoPE boundary
    # A bias on each pair makes the random network copy, mostly.
    pairs = [(5, 6), (6, 7), (7, 8), (8, 5), (9, 10), (10, 9)]
    sampler = Sampler(logit_bias=dict.fromkeys(pairs, 5.0) | dict.fromkeys(range(5, 11), 3.0))
    model = tiny.model(family)
    for batch in (prompts[:1], prompts):
        with_drafts, without = (
            generate_many(model, batch, sampler, seed=2, max_tokens=40, speculate=on) for on in (None, False)
        )
        for (one,), (other,) in zip(with_drafts, without, strict=True):
            assert tokens_of(one) == tokens_of(other)
            assert one.log_probability == approx(other.log_probability, abs=1e-3)
        if batch != prompts:
            assert (with_drafts[0][0].passes < 40) == (family != "mamba2")


@pytest.mark.full
def test_a_quantised_call_repeats(gguf_model):
    prompt = "one two three four five six seven eight. " * 3
    first, again = (
        generate(gguf_model, prompt, Sampler(temperature=0.5), seed=1, max_tokens=30, chat=False) for _ in range(2)
    )
    assert first == again
    assert first[0].passes < len(first[0].steps)
