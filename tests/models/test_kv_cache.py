"""Whatever is done to a cache, each prediction is the one that the model gives for those tokens from scratch."""

import random

import numpy as np
import pytest
from pytest import approx

from cuaderno import CuadernoError, InputError, NGramModel
from cuaderno.models import Extension
from cuaderno.models.kv_cache import Prediction, StatelessCache

full = pytest.mark.full
MODELS = [
    ("ngram", None, 0),
    *(pytest.param("transformers", family, 2e-4, marks=full) for family in ("llama", "mistral", "jamba", "phi3")),
    *(pytest.param("gguf", family, 2e-2, marks=full) for family in ("phi3", "mamba", "jamba")),
]


def load(request, engine, family):
    if engine == "ngram":
        return NGramModel.from_notes(order=3)
    tiny = request.getfixturevalue("tiny")
    return tiny.gguf(family) if engine == "gguf" else tiny.model(family)


def test_a_model_with_no_state_predicts_from_no_tokens():
    cache = StatelessCache(lambda tokens: Prediction([len(tokens)]))
    assert cache.extend([Extension(cache.new_sequence(), [])]) == [[Prediction([0])]]


@pytest.mark.parametrize(("engine", "family", "tolerance"), MODELS)
def test_random_extensions_forks_truncations_and_drops(request, engine, family, tolerance):
    model, rng = load(request, engine, family), random.Random(0)
    cache, expected = model.new_cache(), {}
    for _ in range(150):
        action = rng.choices(["new", "extend", "fork", "truncate", "drop"], [1, 5, 2, 2, 2])[0] if expected else "new"
        chosen = rng.choice(list(expected)) if expected else None
        if action == "new":
            expected[cache.new_sequence()] = []
        elif action == "fork":
            expected[cache.fork(chosen)] = expected[chosen].copy()
        elif action == "drop":
            cache.drop(chosen)
            del expected[chosen]
        elif action == "truncate" and cache.can_truncate:
            length = rng.randint(0, len(expected[chosen]))
            cache.truncate(chosen, length)
            del expected[chosen][length:]
        elif action == "extend":
            extensions = []
            for sequence_id in rng.sample(list(expected), rng.randint(1, len(expected))):
                tokens = rng.choices(range(3, 200), k=rng.choice([1, 1, 1, 4]))
                extensions.append(Extension(sequence_id, tokens, rng.randint(1, len(tokens))))
                expected[sequence_id] += tokens
            for extension, predictions in zip(extensions, cache.extend(extensions), strict=True):
                fresh = list(model.predict_each(expected[extension.sequence_id]))[-extension.logits_to_keep :]
                for prediction, from_scratch in zip(predictions, fresh, strict=True):
                    assert prediction.logits == approx(from_scratch.logits, abs=tolerance)
        assert cache.sequences() == expected


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda cache: cache.truncate(0, -1), "0 or more"),
        (lambda cache: cache.fork(7), "no sequence 7"),
        (lambda cache: cache.extend([Extension(0, [5], logits_to_keep=0)]), "logits_to_keep"),
        (lambda cache: cache.extend([Extension(0, [5], logits_to_keep=2)]), "logits_to_keep"),
        (lambda cache: cache.extend([Extension(0, [5]), Extension(0, [6])]), "a sequence of its own"),
    ],
)
def test_misuse_is_refused_and_changes_nothing(misuse, cause):
    cache = NGramModel.from_notes().new_cache()
    cache.extend([Extension(cache.new_sequence(), [3, 4])])
    with pytest.raises(InputError, match=cause):
        misuse(cache)
    assert cache.sequences() == {0: [3, 4]}


@full
@pytest.mark.parametrize(("engine", "family"), [("transformers", "mamba"), ("gguf", "jamba")])
def test_a_recurrent_model_says_that_it_cannot_truncate(request, engine, family):
    cache = load(request, engine, family).new_cache()
    sequence_id = cache.new_sequence()
    cache.extend([Extension(sequence_id, [5, 6, 7])])
    assert not cache.can_truncate
    with pytest.raises(CuadernoError, match="cannot take tokens back"):
        cache.truncate(sequence_id, 2)


@full
@pytest.mark.parametrize(("family", "step_shape"), [("llama", (1, 5)), ("mamba2", (5, 1))])
def test_samples_share_each_pass_and_their_prompt_is_read_once(tiny, family, step_shape):
    from cuaderno import generate

    model, shapes = tiny.model(family), []
    model.network.register_forward_pre_hook(
        lambda _, __, keywords: shapes.append(tuple(keywords["input_ids"].shape)), with_kwargs=True
    )
    generate(model, list(range(5, 25)), n=5, max_tokens=3, speculate=False)
    assert shapes == [(1, 19), step_shape, step_shape, step_shape]


@full
def test_a_gguf_context_grows_with_the_text_and_not_with_the_limit(tiny, monkeypatch):
    from cuaderno import Sampler, generate, stream

    model, sizes = tiny.gguf("phi3", original_max_position_embeddings=600), []
    take_context = model.take_context
    monkeypatch.setattr(model, "take_context", lambda size, long: sizes.append(size.cells) or take_context(size, long))
    next(stream(model, "La luz", n=32, max_tokens=2000, chat=False))
    assert sizes == [512]

    sizes.clear()
    last = generate(model, "La luz", Sampler(), n=8, rng=0, max_tokens=150, chat=False)[-1]
    assert sizes == [512, 1024, 2048]
    tokens = model.encode("La luz") + [step.token for step in last.steps]
    from_scratch = Sampler().distribution(model.predict(tokens[:-1]).logits)[tokens[-1]]
    assert np.log(last.steps[-1].model_probability) == approx(np.log(from_scratch), abs=1e-2)


@full
@pytest.mark.parametrize(("engine", "family"), [("transformers", "llama"), ("transformers", "phi3"), ("gguf", "phi3")])
def test_a_pass_that_is_interrupted_leaves_nothing_stale(request, monkeypatch, engine, family):
    model = load(request, engine, family)
    cache = model.new_cache()
    sequence_id = cache.new_sequence()
    cache.extend([Extension(sequence_id, [5, 6, 7])])

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        if engine == "gguf":
            patch.setattr("llama_cpp.llama_decode", interrupt)
        else:
            patch.setattr(model.network.lm_head, "forward", interrupt)  # after the layers have written to the cache
        with pytest.raises(KeyboardInterrupt):
            cache.extend([Extension(sequence_id, [8])])
    ((prediction,),) = cache.extend([Extension(sequence_id, [9])])
    assert prediction.logits == approx(model.predict([5, 6, 7, 9]).logits, abs=1e-2)


@full
def test_a_gguf_stream_can_be_abandoned(tiny):
    import gc

    from cuaderno import generate, stream

    model = tiny.gguf("phi3")
    before = generate(model, "La luz", n=2, rng=0, max_tokens=3)
    next(stream(model, "La luz", n=2))
    gc.collect()
    assert generate(model, "La luz", n=2, rng=0, max_tokens=3) == before
