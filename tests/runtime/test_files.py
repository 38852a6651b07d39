"""Damaged files, models that the runtime does not compute, and the packed weights on disk."""

import errno
import json
import os
import random
import shutil

import numpy as np
import pytest

from cuaderno import CuadernoError, InputError, load_model
from cuaderno.errors import MissingExtraError, OutOfMemoryError
from cuaderno.models import backends
from cuaderno.models.loading import revision_by_default
from tests.made_up_models import random_weights, save_folder, save_gguf


def native(path):
    return load_model(path, backend="native")


@pytest.fixture
def no_extras(monkeypatch):
    monkeypatch.setattr("cuaderno.errors.has_extra", lambda _: False)
    monkeypatch.setattr(backends, "has_extra", lambda _: False)


@pytest.fixture(params=["safetensors", "gguf"])
def model_and_file(request, tmp_path, folder):
    if request.param == "gguf":
        return (save_gguf(tmp_path / "model.gguf"),) * 2
    return folder, folder / "model.safetensors"


def test_a_file_cut_anywhere_gets_one_line(model_and_file, packed):
    model, file = model_and_file
    whole = file.read_bytes()
    for length in [0, 3, 7, 20, 100, 1000, 3000, len(whole) // 2, len(whole) - 40]:
        file.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"^[^\n]*(cut off|not a GGUF file)[^\n]*$"):
            native(model)
    assert not packed.exists()


def test_a_header_with_wrong_bytes_is_refused_or_runs_and_never_crashes(model_and_file):
    model, file = model_and_file
    whole, rng, refused = file.read_bytes(), random.Random(0), 0
    header_size = whole.rindex(b"down_proj" if model != file else b"ffn_down") + 50
    for _ in range(60):
        damaged = bytearray(whole)
        damaged[rng.randrange(header_size)] = rng.choice([0, 1, ord("9"), 0x7F, 0xFF])
        file.write_bytes(damaged)
        try:
            assert len(native(model).predict([1, 2, 3]).logits) > 200
        except CuadernoError as error:
            assert "\n" not in str(error)
            refused += 1
    assert refused > 20


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"hidden_size": 128}, r"has the shape \(259, 64\), where its config says \(259, 128\)"),
        ({"num_hidden_layers": 3}, "lack 9 weights"),
        ({"num_hidden_layers": 1}, "weights of an unknown use"),
        ({"num_hidden_layers": 10**9}, "not as expected"),
        ({"num_key_value_heads": 4}, "equal groups"),
        ({"head_dim": 40}, "not a multiple of 32"),
        ({"rms_norm_eps": "small"}, "not as expected"),
        ({"hidden_act": "gelu"}, "not the usual ones"),
        ({"rope_scaling": {"rope_type": "yarn", "factor": 4.0}}, "by yarn"),
        ({"partial_rotary_factor": 0.5}, "only part of each head"),
        ({"quantization_config": {"quant_method": "awq"}}, "another library"),
        ({"model_type": "gemma"}, "it is a gemma"),
        ({"architectures": ["LlamaForSequenceClassification"]}, "it is a LlamaForSequenceClassification"),
    ],
)
def test_a_config_is_held_to_the_weights_and_to_what_is_computed(tmp_path, packed, changes, cause):
    with pytest.raises(InputError, match=cause):
        native(save_folder(tmp_path / "model", **changes))


@pytest.mark.parametrize("keys", [{"expert_count": 8}, {"attn_logit_softcapping": 30.0}, {"rope.dimension_count": 16}])
def test_a_gguf_key_that_is_not_computed_sends_the_file_to_llama_cpp(tmp_path, packed, no_extras, keys):
    with pytest.raises(MissingExtraError, match=r"native back end cannot run .*so it needs the \[gguf\] extra"):
        load_model(save_gguf(tmp_path / "model.gguf", **keys))


@pytest.mark.parametrize("name", ["lm_head.weight", "model.norm.weight"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_weights_that_are_not_finite_are_refused(tmp_path, packed, name, value):
    weights = random_weights()
    weights[name].flat[5] = value
    with pytest.raises(InputError, match=f"{name} has numbers that are not finite"):
        native(save_folder(tmp_path / "model", weights))
    assert not list(packed.glob("*.partial"))


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "tokenizer_config.json"])
def test_a_damaged_small_file_is_named(folder, name):
    (folder / name).write_text('{"cut": ')
    with pytest.raises(InputError, match=f"{name} is damaged"):
        native(folder)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"backend": "onnx"}, "backend must be one of native, transformers, llama.cpp"),
        ({"backend": "llama.cpp"}, "its back ends are native and transformers"),
        ({"dtype": "int2"}, "dtype must be one of int8, int4, float32"),
        ({"backend": "native", "dtype": "float32"}, "native back end does not go with the dtype float32"),
        ({"dtype": "int4", "device": "cuda"}, "int4 does not go with the device cuda"),
        ({"dtype": "int8", "backend": "transformers"}, "int8 does not go with the back end transformers"),
        ({"dtype": "float32"}, r"the dtype float32 needs the \[local\] extra"),
    ],
)
def test_wishes_that_cannot_be_met_are_named(folder, no_extras, options, cause):
    with pytest.raises(CuadernoError, match=cause):
        load_model(folder, **options)


def test_an_installed_back_end_comes_first_only_on_a_gpu_or_an_untuned_processor(folder, monkeypatch):
    def is_native(features, gpu, installed=True, **wishes):
        monkeypatch.setattr("cuaderno.simd.processor.features", lambda: features)
        monkeypatch.setattr(backends, "pytorch_has_a_gpu", lambda: gpu)
        monkeypatch.setattr(backends, "has_extra", lambda _: installed)
        return backends.native_files(str(folder), backends.Wishes(**wishes)) is not None

    x86, arm = {"avx2", "fma"}, {"neon", "dotprod"}
    assert [is_native(x86, gpu=False), is_native(x86, gpu=True), is_native(arm, gpu=False)] == [True, False, False]
    assert is_native(x86, gpu=True, device="cpu") and is_native(x86, gpu=True, dtype="int8")
    assert is_native(arm, gpu=False, installed=False)


def test_stored_keys_name_the_back_end_and_the_type(folder, no_extras):
    assert revision_by_default(str(folder)) == load_model(folder).revision
    assert load_model(folder).revision.endswith("native int8")
    assert load_model(folder, dtype="int4").revision.endswith("native int4")


def test_weights_are_packed_once_and_again_when_the_model_changes(folder, packed, caplog):
    caplog.set_level("INFO", "cuaderno")
    before = native(folder).predict([1, 2]).logits
    native(folder)
    assert caplog.text.count("Packing") == 1
    save_folder(folder, random_weights(seed=1))
    os.utime(folder / "model.safetensors", (1e9, 1e9))
    assert not np.array_equal(native(folder).predict([1, 2]).logits, before)
    assert (caplog.text.count("Packing"), len(list(packed.iterdir()))) == (2, 1)


@pytest.mark.parametrize("damage", [lambda data: data[:-5000], lambda data: data[:-5000] + bytes(5000), lambda _: b""])
def test_packed_weights_that_were_changed_are_made_again(folder, packed, damage):
    expected = native(folder).predict([1, 2]).logits
    (file,) = packed.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert np.array_equal(native(folder).predict([1, 2]).logits, expected)


def test_a_disk_that_is_full_or_fills_gets_one_line_and_keeps_no_part(folder, packed, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(CuadernoError, match=r"cannot be packed into .*No space left on device; CUADERNO_PACKED"):
        native(folder)
    usage = shutil.disk_usage(packed)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(CuadernoError, match="which has 0 MB free"):
        native(folder)
    assert not list(packed.iterdir())


def test_a_model_too_large_for_the_memory_is_refused_before_it_is_packed(folder, packed, monkeypatch):
    monkeypatch.setattr("cuaderno.runtime.files.packed.usable_memory", lambda: 10_000)
    with pytest.raises(OutOfMemoryError, match="try a smaller model"):
        native(folder)
    assert not packed.exists()


def test_a_token_that_only_the_config_marks_as_special_cannot_be_spelt_by_a_text(folder):
    file = folder / "tokenizer.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"added_tokens": []}))
    model = native(folder)
    assert len(model.encode("<|end|>")) == 7
    assert model.encode_with_special_tokens("<|end|>") == list(model.end_tokens)


def test_a_chat_template_cannot_reach_python(folder):
    (folder / "chat_template.jinja").write_text("{{ messages.__class__.__mro__[1].__subclasses__() }}")
    with pytest.raises(InputError, match="unsafe"):
        native(folder).prompt_tokens("la", chat=True)


def test_a_folder_with_no_weights_is_not_sent_to_another_back_end(folder, no_extras):
    (folder / "model.safetensors").unlink()
    with pytest.raises(InputError, match="has no weights"):
        load_model(folder)
