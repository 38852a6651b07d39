"""The runtime beside a slow, obvious forward pass."""

import json
import math

import numpy as np
import pytest
from pytest import approx

from cuaderno import Constraint, InputError, generate, lab, load_model
from cuaderno.models import Extension
from cuaderno.runtime import rope
from tests.made_up_models import END, all_logits, reference_pass, relative_error, save_folder, save_gguf


@pytest.mark.parametrize(("dtype", "least", "most"), [("int8", 0, 0.04), ("int4", 0.04, 0.4)])
def test_logits_are_the_references_but_for_rounding(folder, tokens, dtype, least, most):
    logits = all_logits(load_model(folder, dtype=dtype), tokens)
    assert least < relative_error(logits, reference_pass(tokens)[0]) < most


@pytest.mark.parametrize("window", [1, 20, 70])
def test_a_sliding_window_hides_earlier_tokens(tmp_path, packed, tokens, window):
    model = load_model(save_folder(tmp_path / "m", model_type="mistral", sliding_window=window), backend="native")
    logits, attention = reference_pass(tokens, window)
    assert relative_error(all_logits(model, tokens), logits) < 0.04
    assert np.array_equal(model.attention(tokens, len(tokens)) > 0, attention > 0)


@pytest.mark.parametrize(("kind", "most"), [("Q8_0", 0.04), ("BF16", 0.04), ("Q5_1", 0.2), ("Q4_0", 0.45)])
def test_a_gguf_file_is_the_same_model(tmp_path, model, tokens, kind, most):
    from_gguf = load_model(save_gguf(tmp_path / "m.gguf", kind), backend="native")
    assert relative_error(all_logits(from_gguf, tokens), reference_pass(tokens)[0]) < most
    assert from_gguf.prompt_tokens("¿la <|end|>?", chat=True) == model.prompt_tokens("¿la <|end|>?", chat=True)
    assert from_gguf.end_tokens == model.end_tokens == {END}


def test_a_gguf_file_may_be_split(tmp_path, packed, tokens):
    whole = load_model(save_gguf(tmp_path / "whole.gguf"), backend="native")
    save_gguf(tmp_path / "split.gguf", split_after=8)
    first, *_, last = sorted(tmp_path.glob("split-*.gguf"))
    assert np.array_equal(all_logits(load_model(first, backend="native"), tokens), all_logits(whole, tokens))
    last.unlink()
    with pytest.raises(InputError, match=r"00003-of-00003.gguf is missing"):
        load_model(first, backend="native")


@pytest.mark.parametrize("queries", [1, 200, 260])
def test_attention_weights_are_the_references(model, tokens, queries):
    expected = reference_pass(tokens)[1][:, :, -queries:]
    assert relative_error(model.attention(tokens, queries), expected) < 0.05


def test_the_engine_and_the_lab_run_on_it(model):
    (text,) = generate(model, "la", constraint=Constraint.regex("[0-9]{3}ñ"), rng=0)
    assert (text.text[:3].isdigit(), text.text[3:], model.backend) == (True, "ñ", "native")
    assert lab.attention(model, "la luz").weights.sum(axis=1) == approx(1, abs=1e-5)


def test_reports_name_the_back_end(cuaderno, folder):
    arguments = "generate", "la", "--model", folder, "--backend", "native", "--max-tokens", 2
    assert f"{folder} (native)" in cuaderno(*arguments).stderr
    assert json.loads(cuaderno(*arguments, "--json").stdout)["backend"] == "native"


@pytest.mark.parametrize("token", [-1, 259])
def test_an_id_outside_the_vocabulary_reaches_no_kernel(model, token):
    cache = model.new_cache()
    with pytest.raises(InputError, match="from 0 to 258"):
        cache.extend([Extension(cache.new_sequence(), [5, token])])


def test_rotations_are_the_cosines_and_sines_even_far_into_a_text():
    frequencies = rope.frequencies(1e7, 64)
    assert frequencies == approx([1e7 ** (-pair / 32) for pair in range(32)], rel=1e-14)
    positions = [0, 1, 77, 131_071]
    expected = [[turn(at * each) for turn in (math.cos, math.sin) for each in frequencies] for at in positions]
    assert rope.Rope(frequencies).rotations(np.array(positions)) == approx(np.array(expected), abs=1e-8)
