"""Real architectures with random weights, small enough to build in a moment, and a tokenizer like Llama 2's."""

import io
import shutil
import zlib
from functools import cached_property

import torch
import transformers

from benchmarks.gguf_files import convert
from cuaderno import load_model
from cuaderno.models.ngram import SAMPLE_NOTES

VOCABULARY_SIZE = 384
WINDOW = 8
LONGROPE_BOUNDARY = 24
CHAT_TEMPLATE = "{% for message in messages %}[{{ message.role }}] {{ message.content }}</s>{% endfor %}[reply]"

_SIZES = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
_GROUPED = _SIZES | {"num_key_value_heads": 2, "head_dim": 8}
_MAMBA2 = {"mamba_n_heads": 8, "mamba_d_head": 8, "mamba_d_state": 8, "mamba_n_groups": 1, "mamba_chunk_size": 16}
_EXPERTS = {"num_local_experts": 4, "num_experts_per_tok": 2}
_GATED_DELTA = _GROUPED | {
    "layer_types": ["linear_attention", "full_attention"],
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 4,
}
_LONGROPE = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [3.0, 5.0, 7.0, 9.0]}

FAMILIES = {
    "llama": _GROUPED,
    "qwen2": _GROUPED,
    "qwen3": _GROUPED,
    "granite": _GROUPED,
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 4},
    "opt": _SIZES | {"ffn_dim": 32, "word_embed_proj_dim": 32},
    "gpt_neox": _SIZES,
    "bloom": {"hidden_size": 32, "n_layer": 2, "n_head": 4},
    "mpt": {"d_model": 32, "n_layers": 2, "n_heads": 4, "max_seq_len": 600},
    "openai-gpt": {"n_embd": 32, "n_layer": 2, "n_head": 4, "n_positions": 600},
    "mixtral": _GROUPED | _EXPERTS,
    "mistral": _GROUPED | {"sliding_window": WINDOW},
    "gemma2": _GROUPED | {"sliding_window": WINDOW},
    "gemma3_text": _GROUPED | {"sliding_window": WINDOW},
    "phi3": _SIZES
    | {"max_position_embeddings": 2048, "original_max_position_embeddings": LONGROPE_BOUNDARY}
    | {"rope_parameters": _LONGROPE},
    "mamba": {"hidden_size": 32, "num_hidden_layers": 2, "state_size": 8},
    "mamba2": {"hidden_size": 32, "num_hidden_layers": 2, "num_heads": 8, "head_dim": 8, "n_groups": 1},
    "jamba": _GROUPED | {"attn_layer_period": 2, "attn_layer_offset": 1, "num_experts": 2, "use_mamba_kernels": False},
    "bamba": _GROUPED | _MAMBA2 | {"attn_layer_indices": [1]},
    "falcon_h1": _GROUPED | _MAMBA2 | {"mamba_d_ssm": 64},
    "granitemoehybrid": _GROUPED | _MAMBA2 | _EXPERTS | {"layer_types": ["mamba", "attention"]},
    "nemotron_h": _GROUPED
    | {"layers_block_type": ["mamba", "attention"], "mamba_num_heads": 8, "mamba_head_dim": 8, "n_groups": 1}
    | {"ssm_state_size": 8, "use_mamba_kernels": False},
    "lfm2": _GROUPED | {"layer_types": ["conv", "full_attention"]},
    "qwen3_next": _GATED_DELTA | {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16},
    "qwen3_5_text": _GATED_DELTA,
}


class TinyModels:
    """Each model is saved once, in its own folder under `root`."""

    def __init__(self, root):
        self._root = root

    def folder(self, family, spread=0.25, **changes):
        # Named by a checksum, since llama.cpp expects Phi-3's own tokens of a model with "phi3" in its name.
        folder = self._root / f"model-{zlib.crc32(repr((family, spread, changes)).encode())}"
        if not folder.exists():
            tokens = {"vocab_size": VOCABULARY_SIZE, "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0}
            config = transformers.AutoConfig.for_model(family, **(FAMILIES[family] | tokens | changes))
            torch.manual_seed(0)
            network = transformers.AutoModelForCausalLM.from_config(config)
            # The usual small weights give nearly flat logits, in which a fault would not show.
            for name, weights in network.named_parameters():
                if weights.ndim > 1 and "A_log" not in name:
                    weights.data.normal_(0, spread)
                elif "head_dim" in changes:  # norms start at 1 and biases at 0, where leaving one out would not show
                    weights.data += 0.3 * torch.randn_like(weights)
            network.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
            (folder / "tokenizer.model").write_bytes(self._sentencepiece)
        return folder

    def network(self, family, **options):
        """As transformers loads it, to compare with."""
        return transformers.AutoModelForCausalLM.from_pretrained(self.folder(family), **options).eval()

    def model(self, family, **changes):
        return self._endless(load_model(self.folder(family, **changes), backend="transformers", device="cpu"))

    def gguf(self, family, **changes):
        """In float32, so that it can be held closely to the network that it came from."""
        path = self.converted(self.folder(family, **changes))
        return self._endless(load_model(path, backend="llama.cpp", device="cpu"))

    def converted(self, folder):
        path = folder.with_suffix(".gguf")
        if not path.exists():
            # With tokenizer.json there, the converter would look for the tokenizer among those that it knows.
            copy = shutil.copytree(folder, f"{folder}-copy", ignore=shutil.ignore_patterns("tokenizer.json"))
            convert(copy, path, "f32")
        return path

    @cached_property
    def tokenizer(self):
        """SentencePiece, with BOS and byte fallback."""
        folder = self._root / "tokenizer"
        folder.mkdir(exist_ok=True)
        (folder / "tokenizer.model").write_bytes(self._sentencepiece)
        tokenizer = transformers.LlamaTokenizer.from_pretrained(folder, add_bos_token=True)
        tokenizer.chat_template = CHAT_TEMPLATE
        return tokenizer

    @cached_property
    def _sentencepiece(self):
        import sentencepiece

        sentencepiece.SentencePieceTrainer.train(
            input=SAMPLE_NOTES,
            model_writer=(trained := io.BytesIO()),
            vocab_size=VOCABULARY_SIZE,
            model_type="bpe",
            byte_fallback=True,
            normalization_rule_name="identity",
            minloglevel=2,
        )
        return trained.getvalue()

    @staticmethod
    def _endless(model):
        model.end_tokens = set()  # so that every text has the length that a test asks for
        return model


def uncached_log_probabilities(network, tokens):
    """After each token, from one plain forward pass."""
    with torch.inference_mode():
        logits = network(input_ids=torch.tensor([tokens]), use_cache=False).logits[0]
    return logits.double().log_softmax(-1).numpy()
