"""A token's logits depend on the tokens before it, and on nothing else."""

import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from cuaderno import CuadernoError, generate, generate_many, load_model
from cuaderno.models import Extension
from cuaderno.runtime import self_check
from cuaderno.runtime.decoder import Decoder
from cuaderno.runtime.formats import INT8
from cuaderno.simd.processor import features
from tests.helpers import tokens_of
from tests.made_up_models import TOKENS, all_logits, save_folder

PRINT_DIGESTS = """
from cuaderno.runtime import self_check as check
print(check.dot_products().name)
print({key: check.decoder_digest(key) for key in check.DECODER_DIGESTS} == check.DECODER_DIGESTS)
print({key: check.encoder_digest(key) for key in check.ENCODER_DIGESTS} == check.ENCODER_DIGESTS)
"""
AVX2 = ["avx2", "fma", "f16c"]
TARGETS = [
    ("plain code", "generic", []),
    ("AVX2", "haswell", AVX2),
    ("AVX-VNNI", "alderlake", [*AVX2, "avxvnni"]),
    ("AVX-512 VNNI", "cascadelake", [*AVX2, "avx512f", "avx512bw", "avx512vl", "avx512vnni"]),
]


@pytest.fixture
def tokens_read(monkeypatch):
    """How many each pass was given."""
    counts, forward = [], Decoder.forward

    def counted(decoder, chunks, *rest):
        counts.append(sum(len(chunk.tokens) for chunk in chunks))
        return forward(decoder, chunks, *rest)

    monkeypatch.setattr(Decoder, "forward", counted)
    return counts


@pytest.mark.parametrize(("seed", "threads", "changes"), [(0, 2, {}), (1, 5, {}), (2, 3, {"model_type": "mistral"})])
def test_whatever_the_batch_the_chunks_the_forks_and_the_threads(tmp_path, packed, seed, threads, changes):
    folder = save_folder(tmp_path / "model", sliding_window=70, **changes)
    model, alone = (load_model(folder, backend="native", threads=count) for count in (threads, 1))
    rng, cache, held, checked = random.Random(seed), model.new_cache(), {}, 0
    for _ in range(120):
        action = rng.choices(["new", "extend", "fork", "truncate", "drop"], [1, 5, 2, 2, 2])[0] if held else "new"
        chosen = rng.choice(list(held)) if held else None
        if action == "new":
            held[cache.new_sequence()] = []
        elif action == "fork":
            held[cache.fork(chosen)] = held[chosen].copy()
        elif action == "truncate":
            del held[chosen][rng.randint(0, len(held[chosen])) :]
            cache.truncate(chosen, len(held[chosen]))
        elif action == "drop":
            cache.drop(chosen)
            del held[chosen]
        else:
            extensions = []
            for sequence_id in rng.sample(list(held), rng.randint(1, len(held))):
                start, count = len(held[sequence_id]), rng.choice([1, 1, 2, 3, 5, 8, 30, 70])
                # Mostly the same tokens at the same places, so that remembered prefixes are found.
                new = [rng.randrange(len(TOKENS)) if rng.random() < 0.03 else (start + i) % 200 for i in range(count)]
                extensions.append(Extension(sequence_id, new, rng.choice([1, rng.randint(1, count)])))
                held[sequence_id] += new
            for extension, predictions in zip(extensions, cache.extend(extensions), strict=True):
                alone.forget_prefixes()
                assert np.array_equal(predictions[-1].logits, alone.predict(held[extension.sequence_id]).logits)
                checked += 1
    assert checked > 50


def test_a_token_at_a_time_is_the_same_as_all_at_once(model, tokens):
    cache = model.new_cache()
    sequence_id = cache.new_sequence()
    one_by_one = [cache.extend([Extension(sequence_id, [token])])[0][0].logits for token in tokens]
    assert np.array_equal(one_by_one, all_logits(model, tokens))


def test_a_seed_gives_one_text_with_drafts_or_without_and_in_any_batch(model):
    prompts = [f"la luz {'de la luna ' * count}" for count in range(12)]
    together = generate_many(model, prompts, seed=3, max_tokens=20)
    plainly = generate_many(model, prompts[:1], seed=3, max_tokens=20, speculate=False)
    assert together[0][0].steps == plainly[0][0].steps


def test_python_threads_may_use_one_model_and_two_at_once(folder, model):
    models = [model, model, load_model(folder, dtype="int4", threads=3)] * 4

    def write(number):
        return tokens_of(generate(models[number], "la " * number, rng=number, max_tokens=30)[0])

    in_turn = [write(number) for number in range(len(models))]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(write, range(len(models)))) == in_turn


def test_a_repeated_prompt_is_not_read_again(model, tokens, tokens_read):
    first = model.predict(tokens).logits
    assert np.array_equal(model.predict(tokens).logits, first)
    model.predict([*tokens[:100], 7, 7, 7])
    assert tokens_read == [192, 68, 1, 3]
    model.forget_prefixes()
    model.predict(tokens[:50])
    assert tokens_read[-1] == 50


def test_what_is_remembered_is_bounded_and_the_oldest_goes_first(folder, model, tokens, tokens_read, monkeypatch):
    monkeypatch.setattr("cuaderno.models.native.recent.REMEMBERED_BYTES", 3 * model._decoder.config.page_shape.size)
    model = load_model(folder, backend="native")
    prompts = [[first, *tokens[:59]] for first in range(4)]
    for prompt in [*prompts, prompts[3], prompts[1], prompts[0]]:
        model.predict(prompt)
    assert tokens_read == [60, 60, 60, 60, 1, 1, 60]
    model.predict(tokens)
    model.predict(tokens)
    assert tokens_read[-1] == len(tokens) - 3 * 64


def test_an_interrupted_pass_leaves_nothing_stale(model, tokens, monkeypatch):
    expected = model.predict(tokens).logits
    model.forget_prefixes()
    cache = model.new_cache()
    sequence_id = cache.new_sequence()
    cache.extend([Extension(sequence_id, tokens[:30])])

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Decoder, "forward", interrupt)
        cache.extend([Extension(sequence_id, tokens[30:100])])
    cache.drop(cache.fork(sequence_id))
    assert np.array_equal(cache.extend([Extension(sequence_id, tokens[30:])])[0][0].logits, expected)


def test_this_processor_gives_the_stored_digests():
    assert {key: self_check.decoder_digest(key) for key in self_check.DECODER_DIGESTS} == self_check.DECODER_DIGESTS
    assert {key: self_check.encoder_digest(key) for key in self_check.ENCODER_DIGESTS} == self_check.ENCODER_DIGESTS


@pytest.mark.full
@pytest.mark.parametrize(("name", "cpu", "needed"), [target for target in TARGETS if set(target[2]) <= features()])
def test_so_does_each_instruction_set_that_it_can_run(name, cpu, needed):
    target = {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": ",".join(f"+{feature}" for feature in needed)}
    output = subprocess.check_output([sys.executable, "-c", PRINT_DIGESTS], env=os.environ | target, text=True)
    assert output.splitlines() == [name, "True", "True"]


def test_kernels_that_give_other_bits_run_no_model(folder, monkeypatch):
    monkeypatch.setitem(self_check.DECODER_DIGESTS, INT8, "0" * 16)
    with pytest.raises(CuadernoError, match="fail their check on this processor"):
        load_model(folder, backend="native")
