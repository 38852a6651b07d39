"""How a transformers network is loaded, or borrowed from its user."""

import copy

import pytest
from pytest import approx

from cuaderno import InputError, Notice, Sampler, generate, lab, load_model, score
from cuaderno.models import Prediction
from tests.helpers import tokens_of

pytestmark = pytest.mark.full
TEXT = "La luz del año"


@pytest.mark.parametrize("family", ["llama", "gpt2", "jamba"])
def test_a_network_that_is_handed_over_is_left_as_it_was(tiny, family):
    import torch

    network = tiny.network(family).train()
    before = (
        repr(network),
        copy.deepcopy(network.state_dict()),
        network.config._attn_implementation,
        torch.get_num_threads(),
    )
    model = load_model(network, tiny.tokenizer, threads=1)
    ours, loaded = (generate(one, TEXT, seed=0, max_tokens=6, n=2)[1] for one in (model, tiny.model(family)))
    lab.attention(model, TEXT)
    assert tokens_of(ours) == tokens_of(loaded)
    assert (repr(network), network.config._attn_implementation, torch.get_num_threads()) == (before[0], *before[2:])
    assert all(module.training for module in network.modules())
    assert all(torch.equal(weights, before[1][name]) for name, weights in network.state_dict().items())

    # It can still be trained, and what it learns shows.
    surprise = score(model, TEXT).perplexity
    tokens = torch.tensor([model.encode(TEXT)])
    network.eval()(tokens, labels=tokens).loss.backward()
    torch.optim.SGD(network.parameters(), lr=0.0001).step()
    assert score(model, TEXT).perplexity < surprise


def test_a_networks_tokenizer_is_found_beside_it(tiny):
    network = tiny.network("llama")
    assert load_model(network).encode(TEXT) == tiny.model("llama").encode(TEXT)
    with pytest.raises(InputError, match="dtype does not go with a network"):
        load_model(network, dtype="bfloat16")
    with pytest.raises(InputError, match="gives no logits"):
        load_model(network.model)


def test_bfloat16_is_chosen_only_where_float32_would_not_fit(tiny, monkeypatch):
    import torch

    folder = tiny.folder("llama")
    exact, asked = load_model(folder, device="cpu"), load_model(folder, device="cpu", dtype="bfloat16")
    assert (exact.network.dtype, asked.network.dtype, asked.is_paged) == (torch.float32, torch.bfloat16, True)
    assert exact.revision != asked.revision
    assert score(asked, TEXT).log_probability == approx(score(exact, TEXT).log_probability, rel=0.02)
    monkeypatch.setattr("cuaderno.models.transformers.network.usable_memory", lambda: 150_000)
    with pytest.warns(Notice, match="runs in bfloat16"):
        assert load_model(folder, device="cpu").network.dtype == torch.bfloat16


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"dtype": "int2"}, "dtype must be"),
        ({"device": "abacus"}, "abacus"),
        ({"threads": 0}, "threads"),
        ({"revision": "a"}, "on disk"),
    ],
)
def test_bad_options(tiny, options, cause):
    with pytest.raises(InputError, match=cause):
        load_model(tiny.folder("llama"), **options)


def test_which_families_share_a_pass_at_any_length(tiny):
    families = [
        "llama",
        "gpt2",
        "opt",
        "gpt_neox",
        "mixtral",
        "mistral",
        "gemma3_text",
        "gemma2",
        "bloom",
        "phi3",
        "lfm2",
    ]
    assert [family for family in families if not tiny.model(family).is_paged] == ["gemma2", "bloom", "phi3", "lfm2"]


def test_a_subclasss_predict_is_used(tiny):
    from cuaderno.models.transformers.model import TransformersModel

    class Contrary(TransformersModel):
        def predict(self, tokens):
            return Prediction(-super().predict(tokens).logits)

    model = Contrary(tiny.network("llama"), tiny.tokenizer)
    (text,) = generate(model, [5, 6], Sampler(temperature=0), max_tokens=1)
    assert tokens_of(text) == [tiny.model("llama").predict([5, 6]).logits.argmin()]
