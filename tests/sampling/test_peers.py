"""Each control against the engine that has it, on random rows."""

import numpy as np
import pytest

from cuaderno import Sampler, softmax

pytestmark = pytest.mark.full
SIZE = 3001
SHARED = [{"temperature": 0.7}, {"top_k": 40}, {"top_p": 0.8}, {"min_p": 0.03}, {"typical_p": 0.7}]
SHARED += [{"repetition_penalty": 1.3}, {"logit_bias": {5: 4.0, 7: -2.0}}]


def cases():
    rng = np.random.default_rng(0)
    for _ in range(20):
        logits = (rng.normal(size=SIZE) * 3).astype(np.float32)
        yield logits, rng.choice(logits.argsort()[-3:], 60).tolist()


def assert_same(ours, their_logits):
    assert np.abs(ours - softmax(their_logits)).sum() < 1e-4


@pytest.mark.parametrize(
    "settings",
    [
        *SHARED,
        {"epsilon": 0.002},
        {"eta": 0.01},
        {"no_repeat_ngram": 3},
        {"top_h": 0.4},
        {"top_h": 0.9, "temperature": 2},
    ],
    ids=str,
)
def test_transformers(settings):
    from benchmarks.peers import TransformersChain

    for logits, history in cases():
        theirs = TransformersChain(history, **settings).filtered(logits.copy())
        assert_same(Sampler(**settings).distribution(logits, history=history), theirs)


def test_a_biased_sequence_is_transformers_own():
    from benchmarks.peers import TransformersChain

    for logits, history in cases():
        bias = {(*history[-2:], 5): 9.0, (history[-1], 5): -1.0, (0, history[-1], 6): 9.0}
        theirs = TransformersChain(history, logit_bias=bias).filtered(logits.copy())
        assert_same(Sampler(logit_bias=bias).distribution(logits, history=history), theirs)


@pytest.mark.parametrize(
    "settings",
    [
        *SHARED,
        {"frequency_penalty": 0.1, "presence_penalty": 0.5, "penalty_window": 20},
        {"dry_multiplier": 0.8},
        {"dry_multiplier": 0.5, "dry_base": 1.3, "dry_allowed_length": 1},
        {"temperature_range": 0.6, "temperature_exponent": 1.5},
        {"top_n_sigma": 1.5},
        {"xtc_probability": 1.0, "xtc_threshold": 0.05},
    ],
    ids=str,
)
def test_llama_cpp(settings, gguf_model):
    from benchmarks.peers import LlamaChain

    for logits, history in cases():
        theirs = LlamaChain(SIZE, history, gguf_model.tokenizer.vocab, draws=False, **settings).filtered(logits)
        assert_same(Sampler(**settings).distribution(logits, history=history), theirs)


def test_mirostat_follows_llama_cpp_along_a_sequence():
    from benchmarks.peers import LlamaChain

    chain, run = LlamaChain(SIZE, mirostat_tau=3.0), Sampler(mirostat_tau=3.0).start()
    for logits, _ in cases():
        ours = run.distribution(logits)
        assert_same(ours, chain.filtered(logits))
        token = chain.candidates.data[chain.candidates.selected].id
        run.accept(token, ours[token])


@pytest.mark.parametrize("kind", ["float16", "bfloat16", "float32", "float64"])
def test_tensors(kind):
    import torch

    tensor = torch.randn(4, 2 * SIZE, generator=torch.manual_seed(0)).to(getattr(torch, kind)).requires_grad_()[:, ::2]
    sampler, plain = Sampler(top_k=40, presence_penalty=1), tensor.detach().double().numpy()
    history = torch.tensor([[1, 2]] * 4)
    assert np.allclose(sampler.distribution(tensor, history=history), sampler.distribution(plain, history=[1, 2]))
    assert Sampler(temperature=0).sample(tensor).tolist() == plain.argmax(axis=1).tolist()
    assert Sampler(temperature=0).sample(tensor[2]) == plain[2].argmax()


@pytest.mark.full
@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float32"])
@pytest.mark.parametrize("method", ["sample", "step", "distribution"])
def test_a_batch_leaves_its_device_in_one_copy_in_its_own_type(dtype, method):
    import torch

    copies = []

    class OnADevice(torch.Tensor):
        def cpu(self):
            copies.append((self.dtype, tuple(self.shape)))
            return self.as_subclass(torch.Tensor)

        def numpy(self):
            raise TypeError("a tensor on a device is not an array")

    logits = torch.randn(8, 500, generator=torch.Generator().manual_seed(0)).to(getattr(torch, dtype))
    getattr(Sampler(top_p=0.9), method)(logits.as_subclass(OnADevice))
    assert copies == [(logits.dtype, (8, 500))]
