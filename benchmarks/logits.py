"""Rows to sample from: real ones, read off open models once and cached, and awkward shapes."""

from pathlib import Path

import numpy as np

CACHE = Path(__file__).parent.parent / ".cache"
GRANITE = "ibm-granite/granite-4.0-350m"
GRANITE_2B = "ibm-granite/granite-3.3-2b-instruct"
GPT2 = "openai-community/gpt2"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"

TEXT = """\
La fotosíntesis convierte la luz del sol en energía química. Las plantas toman agua por las raíces y dióxido de \
carbono por las hojas, y liberan oxígeno. Mi abuela decía que hablarles también ayuda, aunque nunca lo pudo probar.

The harbour was quiet that morning, and the ferry left twenty minutes late. Nobody on board seemed to mind. A woman \
near the window was marking exam papers, sighing now and then, while her son counted the gulls out loud.

def median(values):
    ordered = sorted(values)
    return ordered[len(ordered) // 2]

Question: why does bread rise? Answer: yeast feeds on sugar and gives off a gas that the dough traps.
"""


def real_rows(model_name: str, count: int = 128) -> np.ndarray:
    """The model's float32 logits at `count` places spread along a text of prose and code."""
    path = CACHE / f"logits-{model_name.split('/')[-1]}.npy"
    if not path.exists():
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer

        tokens = AutoTokenizer.from_pretrained(model_name)(TEXT, return_tensors="pt")
        with torch.inference_mode():
            logits = AutoModelForCausalLM.from_pretrained(model_name, dtype=torch.float32)(**tokens).logits[0]
        CACHE.mkdir(exist_ok=True)
        np.save(path, logits.numpy())
    rows = np.load(path)
    return rows[np.linspace(0, len(rows) - 1, count).astype(int)]


def resized(rows: np.ndarray, size: int) -> np.ndarray:
    """Real rows cut short, or lengthened with shuffled copies of their own tails."""
    tail = np.random.default_rng(0).integers(rows.shape[1] // 4, rows.shape[1], max(0, size - rows.shape[1]))
    return np.ascontiguousarray(np.concatenate([rows[:, :size], rows[:, tail]], axis=1))


def shapes(rows: np.ndarray) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    return {
        "flat": np.zeros_like(rows),
        "noise": rng.normal(size=rows.shape).astype(np.float32),
        "ascending": np.sort(rows),
        "descending": -np.sort(-rows),
        "tied": np.round(rows),
        "99.9% masked": np.where(rng.random(rows.shape) < 0.001, rows, np.float32(-np.inf)),
    }
