import numpy as np
import pytest
from pytest import approx

from cuaderno import InputError, Sampler, generate, generate_many, stream_many
from cuaderno.generation.scheduler import MAX_RUNNING
from tests.helpers import tokens_of
from tests.toys import Parrot, Watched

PROMPTS = ["a", "bcd", "abcabc", "l" * 40]


def test_each_prompt_gets_what_generate_gives_it():
    samplers = [Sampler(), Sampler(top_k=2), Sampler(mirostat_tau=2), Sampler(xtc_probability=0.5)]
    seeds, limits = [4, 5, 6, 7], [3, 30, 10, 20]
    results = generate_many(Parrot(), PROMPTS, samplers, n=3, rng=seeds, max_tokens=limits)
    assert results == [
        generate(Parrot(), *one[:2], 3, *one[2:]) for one in zip(PROMPTS, samplers, seeds, limits, strict=True)
    ]


def test_one_seed_spawns_a_child_for_each_prompt():
    children = np.random.default_rng(9).spawn(4)
    expected = [generate(Parrot(), prompt, rng=child) for prompt, child in zip(PROMPTS, children, strict=True)]
    assert generate_many(Parrot(), iter(PROMPTS), seed=9) == expected
    assert generate_many(Parrot(), PROMPTS[:2], rng=9) == expected[:2]
    assert generate_many(Parrot(), []) == []


def test_a_finished_texts_place_is_refilled_at_once():
    model = Watched(end_bias=-np.inf)
    generate_many(model, ["a"] * 100, max_tokens=[40] + [2] * 99)
    assert [len(one_pass) for one_pass in model.passes[:7]] == [MAX_RUNNING] * 6 + [7]
    assert len(model.passes) == 40


@pytest.mark.parametrize("can_truncate", [True, False])
def test_a_shared_prefix_is_read_once_and_memory_is_bounded(can_truncate):
    model, rng = Watched(can_truncate, end_bias=-np.inf), np.random.default_rng(0)
    shared = rng.integers(1, 13, 300).tolist()
    prompts = [shared + rng.integers(1, 13, 5).tolist() for _ in range(150)]
    limits = rng.integers(1, 4, 150).tolist()
    results = generate_many(model, prompts, seed=list(range(150)), max_tokens=limits)
    assert model.tokens_read <= 300 + 150 * 5 + sum(limits)
    assert model.most_held <= MAX_RUNNING + 1
    assert model.cache.sequences() == {}
    assert results[77] == generate(Parrot(-np.inf), prompts[77], seed=77, max_tokens=limits[77])


def test_prefixes_within_prefixes_are_each_read_once():
    model = Watched()
    prompts = ["a" * 50 + middle * 50 + end for end in "def" for middle in "bc"]
    generate_many(model, prompts, n=2, max_tokens=1)
    assert model.tokens_read == 50 + 2 * 50 + 12


def test_long_prompts_wait_for_room():
    model = Watched()
    prompts = [[first] * 6000 for first in range(1, 9)]
    generate_many(model, prompts, max_tokens=2)
    assert max(map(len, model.passes)) == 3


def test_tables():
    results = generate_many(Parrot(), PROMPTS, n=2, seed=0, max_tokens=5)
    texts, steps = results.to_frame(), results.to_frame(steps=True)
    assert texts[["prompt_index", "sample", "prompt", "text"]].iloc[3].tolist() == [1, 1, "bcd", results[1][1].text]
    assert len(steps) == texts["tokens"].sum()
    by_text = np.log(steps["model_probability"]).groupby([steps["prompt_index"], steps["sample"]]).sum()
    assert by_text.tolist() == approx(texts["log_probability"].tolist())


def test_progress_counts_finished_texts():
    reports = []
    generate_many(
        Parrot(), PROMPTS, max_tokens=[9, 1, 2, 3], seed=0, progress=lambda *report: reports.append(report[1:])
    )
    assert reports == [(done, 4) for done in range(5)]


def test_an_interruption_keeps_the_texts_so_far():
    def interrupt(label, done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stopped:
        generate_many(Parrot(-np.inf), PROMPTS, max_tokens=[9, 1, 8, 2], progress=interrupt)
    assert [texts[0].finish_reason for texts in stopped.value.results] == [None, "length", None, "length"]


def test_a_stream_that_is_left_frees_its_cache():
    model = Watched()
    texts = stream_many(model, PROMPTS, seed=0)
    next(texts)
    texts.close()
    assert model.cache.sequences() == {}


SHARED_GENERATOR = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"prompts": ["a", "b", "c" * 60]}, "prompt 2: the prompt has 60 tokens"),
        ({"prompts": ["a", [99]]}, "prompt 1: .* id 99"),
        ({"prompts": ["a", None]}, "prompt 1: the prompt must be text"),
        ({"prompts": "abc"}, "list of prompts"),
        ({"sampler": [Sampler()]}, r"one for each prompt \(4\); got 1"),
        ({"rng": [1, 2, -3, 4]}, "prompt 2: a seed"),
        ({"rng": [SHARED_GENERATOR] * 4}, "prompt 1: its generator"),
        ({"rng": 1, "seed": 1}, "one of them"),
        ({"max_new_tokens": 3}, "did you mean max_tokens"),
        ({"temprature": 1}, r"Sampler\(temperature="),
        ({"top_p": 0.9}, r"Sampler\(top_p="),
    ],
)
def test_bad_input_is_named_before_any_work(arguments, cause):
    model = Watched()
    model.context_length = 50
    with pytest.raises(InputError, match=cause):
        generate_many(model, **({"prompts": PROMPTS} | arguments))
    assert model.passes == []


@pytest.mark.full
@pytest.mark.parametrize("family", ["llama", "opt", "mistral", "gemma3_text", "mixtral", "gemma2", "jamba", "phi3"])
def test_a_network_gives_each_prompt_its_own_text(tiny, family):
    model, rng = tiny.model(family), np.random.default_rng(1)
    shared = rng.integers(3, 300, 30).tolist()
    prompts = [
        shared[: rng.choice([0, 9, 30])] + rng.integers(3, 300, rng.choice([1, 4, 70])).tolist() for _ in range(40)
    ]
    limits = rng.integers(1, 7, 40).tolist()
    results = generate_many(model, prompts, rng=range(40), max_tokens=limits)
    for index in range(0, 40, 3):
        (alone,) = generate(model, prompts[index], rng=index, max_tokens=limits[index])
        assert tokens_of(results[index][0]) == tokens_of(alone)
        assert results[index][0].log_probability == approx(alone.log_probability, abs=1e-3)


@pytest.mark.full
@pytest.mark.parametrize("family", ["phi3", "jamba"])
def test_a_gguf_batch_has_the_networks_probabilities(tiny, family):
    from tests.tiny_models import uncached_log_probabilities

    model, network, rng = tiny.gguf(family), tiny.network(family), np.random.default_rng(1)
    prompts = [[*range(5, 35), *rng.integers(3, 300, rng.integers(1, 9)).tolist()] for _ in range(50)]
    for prompt, (text,) in zip(prompts, generate_many(model, prompts, seed=0, max_tokens=[2, 5] * 25), strict=True):
        expected = uncached_log_probabilities(network, prompt + tokens_of(text))[len(prompt) - 1 : -1]
        assert text.log_probability == approx(expected[range(len(text.steps)), tokens_of(text)].sum(), abs=0.05)
