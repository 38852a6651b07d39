"""The current interface, driven by the official wheel's own loader, request state, sampler and rejection sampler.

Their kernels run on the CPU in Triton's interpreter. Only the model and the scheduler are ours.
"""

import tomllib
from importlib.metadata import requires
from pathlib import Path
from types import SimpleNamespace as Fields

import numpy as np
import pytest
import torch
import vllm
from packaging.requirements import Requirement
from vllm import SamplingParams
from vllm.config import ParallelConfig, SchedulerConfig
from vllm.exceptions import VLLMValidationError
from vllm.v1.engine.parallel_sampling import ParentRequest
from vllm.v1.worker.gpu import buffer_utils
from vllm.v1.worker.gpu.sample import logits_processor as interface
from vllm.v1.worker.gpu.sample.sampler import Sampler as TheirSampler
from vllm.v1.worker.gpu.spec_decode.rejection_sampler_utils import rejection_sample
from vllm.v1.worker.gpu.states import RequestState

from cuaderno import Sampler, for_vllm
from tests.toy_engine import SAMPLERS, VOCABULARY, Request, greedy_text, own_text, rows_of, run_roughly

NAMES = ["cuaderno.vllm:Processor"]
SLOTS, MOST_DRAFTED = 3, 3
CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def buffers_on_the_cpu(monkeypatch):
    monkeypatch.setattr(buffer_utils, "is_uva_available", lambda: False)
    monkeypatch.setattr(buffer_utils, "is_pin_memory_available", lambda: False)
    monkeypatch.setattr(type(buffer_utils.current_platform), "device_type", "cpu")


class Engine:
    def __init__(self):
        config = Fields(
            model_config=Fields(seed=0),
            parallel_config=ParallelConfig(),
            scheduler_config=SchedulerConfig.default_factory(),
            speculative_config=None,
            reasoning_config=None,
        )
        self.states = RequestState(SLOTS, 64, 64, MOST_DRAFTED, VOCABULARY, CPU)
        processors = interface.build_custom_logits_processors(config, self.states, False, NAMES)
        self.sampler = TheirSampler(config, SLOTS, VOCABULARY, CPU, self.states, custom_logits_processors=processors)

    def add(self, request):
        self.states.add_request(str(id(request)), len(request.prompt), request.tokens, 0, 20)
        request.slot = self.states.req_id_to_index[str(id(request))]
        self.sampler.add_request(request.slot, request.params)
        self.states.apply_staged_writes()
        self.sampler.apply_staged_writes()

    def remove(self, request):
        self.states.remove_request(str(id(request)))

    def commit(self, request, kept):
        self.states.all_token_ids.stage_write(request.slot, len(request.tokens), kept)
        self.states.all_token_ids.apply_write()

    def step(self, work):
        logits, row_slots, positions, inputs = map(torch.from_numpy, rows_of(work))
        slots = np.array([request.slot for request, _, _ in work], np.int32)
        counts = [len(draft) + 1 for _, _, draft in work]
        starts = torch.tensor(np.cumsum([0, *counts]), dtype=torch.int32)
        offsets = torch.cat([torch.arange(count, dtype=torch.int32) for count in counts])
        row_slots, inputs, lengths = row_slots.int(), inputs.int(), (positions[starts[1:] - 1] + 1).numpy()
        processed = self.sampler.apply_sampling_params(
            logits, row_slots, torch.from_numpy(slots), slots, positions, inputs, offsets, lengths
        )
        states = self.sampler.sampling_states
        layout = starts, positions, torch.from_numpy(slots), row_slots, offsets
        sampled, kept = rejection_sample(
            processed, None, inputs, *layout, states.temperature.gpu, states.seeds.gpu, MOST_DRAFTED
        )
        return [tokens[:count] for tokens, count in zip(sampled.tolist(), kept.tolist(), strict=True)]


def test_this_is_the_official_wheel_and_our_bounds_admit_its_pins():
    assert vllm.__version__ == "0.36.0"
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    ours = {
        each.name: each
        for each in map(Requirement, project["dependencies"] + project["optional-dependencies"]["local"])
    }
    shared = [
        each for each in map(Requirement, requires("vllm")) if each.name in ours and "extra" not in str(each.marker)
    ]
    assert {"numba", "llguidance", "transformers", "torch"} <= {each.name for each in shared}
    for theirs in shared:
        both = theirs.specifier & ours[theirs.name].specifier
        assert not both or any(bound.version in both for bound in both), theirs


@pytest.mark.parametrize("schedule", range(2))
def test_chunks_preemption_reordering_and_speculation_change_no_text(schedule):
    requests = [Request(SamplingParams(temperature=0), [4, 5], greedy_text([4, 5]))]
    for number, sampler in enumerate(SAMPLERS):
        prompt = list(range(1, 4 + number))
        requests.append(Request(SamplingParams(**for_vllm(sampler, 9)), prompt, own_text(sampler, 9, prompt)))
    run_roughly(Engine(), requests, SLOTS, schedule)
    assert [request.output for request in requests] == [request.expected for request in requests]


def test_the_children_of_a_request_get_our_samples():
    params = SamplingParams(**for_vllm(Sampler(), 9, n=3))
    parent = ParentRequest(Fields(request_id="a", external_req_id="a", params=params))
    first = np.random.default_rng(9)
    expected = [own_text(Sampler(), rng, [1, 2]) for rng in [first, *first.spawn(2)]]
    requests = [Request(parent.get_child_info(index)[1], [1, 2], text) for index, text in enumerate(expected)]
    run_roughly(Engine(), requests, SLOTS, 0)
    assert [request.output for request in requests] == expected


def test_admission_refuses_bad_settings_as_a_validation_error():
    validate = interface.build_custom_logits_processors_params_validator(NAMES)
    validate(SamplingParams(top_p=0.5))
    validate(SamplingParams(**for_vllm(Sampler.preset("stable"), 1, n=2)))
    with pytest.raises(VLLMValidationError, match="top_p must be"):
        validate(SamplingParams(extra_args={"cuaderno_top_p": 2}))
