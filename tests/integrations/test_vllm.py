"""The processor on NumPy arrays, with no vLLM. The tests in tests/in_vllm use vLLM's own classes and engine."""

import json
from types import SimpleNamespace as Fields

import numpy as np
import pytest

from cuaderno import InputError, Sampler, for_vllm
from cuaderno.integrations.vllm.admission import TURNED_OFF
from cuaderno.integrations.vllm.arguments import Arguments
from cuaderno.vllm import Processor
from tests.toy_engine import SAMPLERS, VOCABULARY, Request, greedy_text, own_text, rows_of, run_roughly

SLOTS = 4
END = 0


def params(**keywords):
    return Fields(
        **{"n": 1, "seed": None, "temperature": 0, "extra_args": None, "eos_token_id": END} | TURNED_OFF | keywords
    )


class Engine:
    def __init__(self, replica=0):
        lengths = {name: Fields(np=np.zeros(SLOTS, int)) for name in ("prompt_len", "prefill_len")}
        self.states = Fields(all_token_ids=Fields(gpu=np.zeros((SLOTS, 64), int)), **lengths)
        config = Fields(
            model_config=Fields(seed=0),
            parallel_config=Fields(data_parallel_index=replica),
            scheduler_config=Fields(max_num_seqs=SLOTS),
        )
        self.processor = Processor(config, self.states)
        self.free = list(range(SLOTS))

    def add(self, request):
        slot = request.slot = self.free.pop()
        self.states.prompt_len.np[slot], self.states.prefill_len.np[slot] = len(request.prompt), len(request.tokens)
        assert self.processor.add_request(slot, request.params) == bool(request.params.extra_args)
        self.states.all_token_ids.gpu[slot, : len(request.tokens)] = request.tokens
        self.processor.apply_staged_writes()

    def remove(self, request):
        self.free.append(request.slot)

    def commit(self, request, kept):
        self.states.all_token_ids.gpu[request.slot, len(request.tokens) :][: len(kept)] = kept

    def apply(self, logits, slots, positions, inputs):
        context = Fields(idx_mapping_np=np.unique(slots), expanded_idx_mapping=slots, pos=positions, input_ids=inputs)
        return self.processor.apply(logits, context)

    def step(self, work):
        tokens = iter(self.apply(*rows_of(work)).argmax(axis=1).tolist())
        for _, _, draft in work:
            drawn = [next(tokens) for _ in range(len(draft) + 1)]
            wrong = [place for place, token in enumerate(draft) if token != drawn[place]]
            yield drawn[: min(wrong, default=len(draft)) + 1]


def texts_of(keywords, engine=None):
    requests = [Request(params(**each), [1, 2, 3], []) for each in keywords]
    run_roughly(engine or Engine(), requests, SLOTS, seed=0)
    return [request.output for request in requests]


@pytest.mark.parametrize("schedule", range(8))
def test_no_schedule_changes_a_text_and_other_requests_are_untouched(schedule):
    requests = []
    for number, sampler in enumerate(SAMPLERS * 2):
        prompt = list(range(1, 3 + number))
        requests.append(Request(params(**for_vllm(sampler, schedule)), prompt, own_text(sampler, schedule, prompt)))
        if number % 3 == 0:
            requests.append(Request(params(), prompt, greedy_text(prompt)))
    run_roughly(Engine(), requests, SLOTS, schedule)
    assert [request.output for request in requests] == [request.expected for request in requests]


@pytest.mark.parametrize("seed", [7, 2**64 + 5, [7, 2], np.random.SeedSequence(7, spawn_key=[3])])
def test_the_texts_of_one_request_are_those_of_our_own_loop(seed):
    keywords = for_vllm(Sampler(), seed, n=3)
    children = [keywords | {"n": 1, "seed": keywords["seed"] + index} for index in range(3)]  # as vLLM makes them
    first = Sampler().start(seed).rng
    assert texts_of(children) == [own_text(Sampler(), rng, [1, 2, 3]) for rng in [first, *first.spawn(2)]]


def test_with_no_seed_requests_and_replicas_differ_but_the_ranks_of_one_engine_agree():
    unseeded = [for_vllm(Sampler())] * 2
    first, second = texts_of(unseeded)
    assert first != second
    assert texts_of(unseeded) == [first, second] != texts_of(unseeded, Engine(replica=1))


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_every_setting_survives_a_flat_json_body(sampler):
    sent = json.loads(json.dumps(for_vllm(sampler, 5, http=True), allow_nan=False))["vllm_xargs"]
    assert all(isinstance(value, str | int | float) for value in sent.values())
    assert Arguments.read(sent) == Arguments(sampler, (5,))


def test_a_request_may_name_a_preset_and_carry_other_arguments():
    given = {"cuaderno_preset": "stable", "cuaderno_min_p": "off", "cuaderno_order": ["top_k"], "theirs": 1}
    assert Arguments.read(given).sampler == Sampler(max_entropy=0.5, order=["top_k"])
    assert Arguments.read({"theirs": 1}) is None


@pytest.mark.parametrize(
    ("extra", "theirs", "cause"),
    [
        ({"cuaderno_top_p": 7}, {}, "top_p must be"),
        ({"cuaderno_top_k": [1]}, {}, "top_k must be"),
        ({"cuaderno_topp": 1}, {}, "cuaderno_topp is not"),
        ({"cuaderno_filters": ["print"]}, {}, "cuaderno_filters is not"),
        ({"cuaderno_logit_bias": "a=b"}, {}, "logit_bias must be"),
        ({"cuaderno_order": [7]}, {}, "no stage"),
        ({"cuaderno_preset": ["x"]}, {}, "no preset"),
        ({"cuaderno_seed": -1}, {}, "seed must be"),
        ({"cuaderno_seed": 1.5}, {}, "seed must be"),
        ({"cuaderno_spawn_key": [0] * 99}, {}, "spawn_key must be"),
        ({"cuaderno_seed": 1}, {"n": 2, "temperature": 1}, "same text 2 times"),
        ({"cuaderno_top_p": 0.9}, {"seed": 42}, "goes in cuaderno_seed"),
        ({"cuaderno_top_p": 0.9}, {"temperature": 0.7}, "send temperature 0"),
        ({"cuaderno_top_p": 0.9}, {"repetition_penalty": 1.1}, "send repetition_penalty 1"),
    ],
)
def test_a_bad_request_is_refused_at_admission(extra, theirs, cause):
    with pytest.raises(ValueError, match=cause):
        Processor.validate_params(params(extra_args=extra, **theirs))
    Processor.validate_params(params(**theirs))


def test_what_a_request_cannot_carry_is_refused_at_once():
    with pytest.raises(InputError, match="is code"):
        for_vllm(Sampler(filters=[lambda logits, history: logits]))
    with pytest.raises(InputError, match="seed must be"):
        for_vllm(Sampler(), np.random.default_rng(1))


@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_a_row_with_nothing_to_draw_ends_its_text_and_no_other(value, caplog):
    engine = Engine()
    requests = [Request(params(**for_vllm(Sampler(), 1)), [1], []) for _ in range(2)]
    for request in requests:
        engine.add(request)
    logits, *layout = rows_of([(request, 0, []) for request in requests])
    logits[0] = value
    assert engine.apply(logits, *layout).argmax(axis=1).tolist() == [END, own_text(Sampler(), 1, [1])[0]]
    assert "a text ends" in caplog.text


def test_a_token_that_vllm_forces_does_not_move_mirostat():
    sampler, engine = Sampler(mirostat_tau=1, mirostat_eta=2), Engine()
    request = Request(params(**for_vllm(sampler, 1)), [1], [])
    engine.add(request)
    run = sampler.start(1)
    for position in range(12):
        logits, *layout = rows_of([(request, position, [])])
        allowed = np.arange(VOCABULARY) < (1 if position % 2 else VOCABULARY)
        expected = run.sample(logits[0], allowed=allowed)
        assert engine.apply(np.where(allowed, logits, -np.inf), *layout).argmax() == expected
        engine.commit(request, [expected])
        request.output.append(expected)
