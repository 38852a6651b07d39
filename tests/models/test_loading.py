import json
import shutil

import pytest

from cuaderno import CuadernoError, generate, load_model

pytestmark = pytest.mark.full


def test_a_models_config_adds_no_filter_padding_or_code(tmp_path, smol):
    from transformers import AutoModelForCausalLM, LlamaConfig

    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    network = AutoModelForCausalLM.from_config(LlamaConfig(vocab_size=99_000, **sizes))
    network.generation_config.update(do_sample=True, top_k=1, eos_token_id=[7, 8])
    network.save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="tokenizer"):
        load_model(tmp_path)
    smol.tokenizer.backend.save_pretrained(tmp_path)
    model = load_model(tmp_path)
    assert {7, 8} <= model.end_tokens
    assert {step.kept for step in generate(model, "a", max_tokens=3)[0].steps} == {len(smol.tokenizer.backend)}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    (tmp_path / "own.py").write_text("raise SystemExit")
    with pytest.raises(ValueError, match="remote code is never run"):
        load_model(tmp_path)


def test_bad_models_are_named(tmp_path, gguf_path):
    with shutil.copy(gguf_path, tmp_path / "cut.gguf").open("r+b") as file:
        file.truncate(20_000_000)
    (tmp_path / "text.gguf").write_text("hello")
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert", "architectures": ["BertForMaskedLM"]}))
    for name, message in [
        (tmp_path / "cut.gguf", "cut off.*ends before token_embd"),
        (tmp_path / "text.gguf", "not a GGUF file"),
        (tmp_path / "none.gguf", "no such file"),
        (tmp_path, "BertForMaskedLM, which does not predict"),
        ("no/such/model", "check the name"),
    ]:
        with pytest.raises(ValueError, match=message):
            load_model(name)
    with pytest.raises(ValueError, match=r"cut off.*not within the file bounds"):
        load_model(tmp_path / "cut.gguf", backend="llama.cpp")


def test_running_out_of_memory_gives_one_line(tiny, cuaderno, monkeypatch):
    import torch
    from transformers import LlamaForCausalLM

    model = tiny.model("llama")
    monkeypatch.setattr(LlamaForCausalLM, "forward", lambda *_, **__: torch.empty(2**50))
    with pytest.raises(CuadernoError, match="not enough memory"):
        generate(model, "a")
    result = cuaderno("generate", "--model", model.name)
    assert (result.exit_code, len(result.stderr.splitlines()), "not enough memory" in result.stderr) == (1, 1, True)


@pytest.mark.parametrize(("variable", "threads"), [("1", 1), ("3,1", 3)])
def test_gguf_takes_its_threads_from_omp_num_threads(tiny, monkeypatch, variable, threads):
    import llama_cpp

    from cuaderno.models.gguf.context import ContextSize

    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    context = tiny.gguf("phi3").take_context(ContextSize(512, 1), long_rope=False)
    assert llama_cpp.llama_n_threads(context._handle) == llama_cpp.llama_n_threads_batch(context._handle) == threads


def test_a_revision_changes_with_the_files(tmp_path, monkeypatch):
    from cuaderno.models.revisions import revision_of

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    repository = tmp_path / "models--some--model"
    assert revision_of("some/model") is None
    for commit in ("a" * 40, "b" * 40):
        (repository / "snapshots" / commit).mkdir(parents=True)
        (repository / "snapshots" / commit / "config.json").write_text("{}")
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs" / "main").write_text(commit)
        assert revision_of("some/model") == commit

    folder = repository / "snapshots" / commit
    before = revision_of(str(folder))
    (folder / "config.json").write_text("{ }")
    assert revision_of(str(folder)) != before
