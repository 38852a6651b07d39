"""A small Llama with random weights, saved as transformers and as llama.cpp would save it, with neither installed."""

import json

import gguf
import numpy as np
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

HIDDEN, MLP, HEADS, KV_HEADS, HEAD_SIZE, LAYERS = 64, 96, 6, 2, 32, 2
SPECIAL_TOKENS = ["<|start|>", "<|end|>"]
TOKENS = [*sorted(pre_tokenizers.ByteLevel.alphabet()), "la", *SPECIAL_TOKENS]
END = TOKENS.index("<|end|>")
TEMPLATE = "{% for m in messages %}<|start|>{{ m.role }} {{ m.content }}<|end|>{% endfor %}<|start|>assistant "
CONFIG = {
    "model_type": "llama",
    "vocab_size": len(TOKENS),
    "hidden_size": HIDDEN,
    "intermediate_size": MLP,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": HEADS,
    "num_key_value_heads": KV_HEADS,
    "head_dim": HEAD_SIZE,
    "max_position_embeddings": 1024,
    "rms_norm_eps": 1e-5,
    "rope_theta": 500.0,
}
_LAYER = {
    "input_layernorm": (HIDDEN,),
    "self_attn.q_proj": (HEADS * HEAD_SIZE, HIDDEN),
    "self_attn.k_proj": (KV_HEADS * HEAD_SIZE, HIDDEN),
    "self_attn.v_proj": (KV_HEADS * HEAD_SIZE, HIDDEN),
    "self_attn.o_proj": (HIDDEN, HEADS * HEAD_SIZE),
    "post_attention_layernorm": (HIDDEN,),
    "mlp.gate_proj": (MLP, HIDDEN),
    "mlp.up_proj": (MLP, HIDDEN),
    "mlp.down_proj": (HIDDEN, MLP),
}


def random_weights(seed=0):
    shapes = {"model.embed_tokens": (len(TOKENS), HIDDEN), "model.norm": (HIDDEN,), "lm_head": (len(TOKENS), HIDDEN)}
    shapes |= {f"model.layers.{layer}.{name}": shape for layer in range(LAYERS) for name, shape in _LAYER.items()}
    rng = np.random.default_rng(seed)
    return {
        f"{name}.weight": rng.normal(len(shape) == 1, 0.1, shape).astype(np.float32) for name, shape in shapes.items()
    }


def save_folder(folder, weights=None, **changes):
    folder.mkdir(parents=True, exist_ok=True)
    save_safetensors(folder / "model.safetensors", random_weights() if weights is None else weights)
    tokenizer = Tokenizer(models.BPE({token: number for number, token in enumerate(TOKENS)}, [("l", "a")]))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(False), decoders.ByteLevel()
    tokenizer.add_special_tokens(SPECIAL_TOKENS)
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps({"eos_token": "<|end|>", "chat_template": TEMPLATE}))
    (folder / "config.json").write_text(json.dumps(CONFIG | changes))
    return folder


def save_safetensors(path, weights):
    header, start = {}, 0
    for name, array in weights.items():
        header[name] = {"dtype": "F32", "shape": array.shape, "data_offsets": [start, start + array.nbytes]}
        start += array.nbytes
    encoded = json.dumps(header).encode()
    path.write_bytes(
        b"".join([len(encoded).to_bytes(8, "little"), encoded, *map(np.ndarray.tobytes, weights.values())])
    )


def save_gguf(path, kind="Q8_0", split_after=0, **more_keys):
    writer = gguf.GGUFWriter(path, "llama", split_max_tensors=split_after)
    keys = {
        "block_count": LAYERS,
        "context_length": CONFIG["max_position_embeddings"],
        "embedding_length": HIDDEN,
        "feed_forward_length": MLP,
        "attention.head_count": HEADS,
        "attention.head_count_kv": KV_HEADS,
        "attention.key_length": HEAD_SIZE,
        "attention.value_length": HEAD_SIZE,
        "attention.layer_norm_rms_epsilon": CONFIG["rms_norm_eps"],
        "rope.freq_base": CONFIG["rope_theta"],
    }
    for key, value in (keys | more_keys).items():
        writer.add_key_value(f"llama.{key}", value, gguf.GGUFValueType.get_type(value))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(TOKENS)
    writer.add_token_types([gguf.TokenType.CONTROL if t in SPECIAL_TOKENS else gguf.TokenType.NORMAL for t in TOKENS])
    writer.add_token_merges(["l a"])
    writer.add_eos_token_id(END)
    writer.add_chat_template(TEMPLATE)

    names, ggml_type = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, LAYERS), gguf.GGMLQuantizationType[kind]
    for name, array in random_weights().items():
        if "q_proj" in name or "k_proj" in name:  # llama.cpp turns neighbours, where transformers turns halves
            array = array.reshape(-1, 2, HEAD_SIZE // 2, HIDDEN).swapaxes(1, 2).reshape(array.shape)
        stored = (gguf.quantize(array, ggml_type), None, ggml_type) if array.ndim == 2 else (array,)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), *stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def reference_pass(tokens, window=None):
    """The slow, obvious forward pass, in float64. Returns the logits, and each layer's attention weights."""
    weights = {name.removesuffix(".weight"): array.astype(float) for name, array in random_weights().items()}
    positions = np.arange(len(tokens))
    angles = positions[:, None] * CONFIG["rope_theta"] ** (-np.arange(0, HEAD_SIZE, 2) / HEAD_SIZE)
    distances = positions[:, None] - positions
    is_hidden = (distances < 0) | (distances >= (window or len(tokens)))

    def norm(x, name):
        return x / np.sqrt((x**2).mean(axis=-1, keepdims=True) + CONFIG["rms_norm_eps"]) * weights[name]

    def heads(x, name):
        split = (x @ weights[name].T).reshape(len(tokens), -1, HEAD_SIZE).swapaxes(0, 1)
        return split.repeat(HEADS // len(split), axis=0)

    def rotated(x):
        first, second = np.split(x, 2, axis=-1)
        turned = (first + 1j * second) * np.exp(1j * angles)
        return np.concatenate([turned.real, turned.imag], axis=-1)

    hidden, attentions = weights["model.embed_tokens"][tokens], []
    for layer in (f"model.layers.{number}" for number in range(LAYERS)):
        x = norm(hidden, f"{layer}.input_layernorm")
        queries, keys, values = (heads(x, f"{layer}.self_attn.{name}_proj") for name in "qkv")
        powers = np.where(is_hidden, 0, np.exp(rotated(queries) @ rotated(keys).swapaxes(1, 2) / HEAD_SIZE**0.5))
        attentions.append(powers / powers.sum(axis=-1, keepdims=True))
        attended = (attentions[-1] @ values).swapaxes(0, 1).reshape(len(tokens), -1)
        hidden = hidden + attended @ weights[f"{layer}.self_attn.o_proj"].T
        x = norm(hidden, f"{layer}.post_attention_layernorm")
        gate, up = x @ weights[f"{layer}.mlp.gate_proj"].T, x @ weights[f"{layer}.mlp.up_proj"].T
        hidden = hidden + (gate / (1 + np.exp(-gate)) * up) @ weights[f"{layer}.mlp.down_proj"].T
    return norm(hidden, "model.norm") @ weights["lm_head"].T, np.stack(attentions)


def all_logits(model, tokens):
    return np.stack([prediction.logits for prediction in model.predict_each(tokens)])


def relative_error(found, expected):
    return np.sqrt(((found - expected) ** 2).mean()) / expected.std()
