"""Does one `max_entropy` carry from model to model better than one temperature? Each cell is a model's figure."""

from benchmarks.logits import GPT2, GRANITE, SMOL
from benchmarks.timing import heading, line
from cuaderno import Sampler, lab, load_model
from cuaderno.lab.strategies import name_of
from cuaderno.lab.texts import Texts
from cuaderno.sampling.settings import PRESETS

PROMPTS = ["The old lighthouse keeper", "Researchers have long wondered why"]
SAMPLERS = [Sampler(temperature=t) for t in (0.5, 0.8, 1.2)] + [Sampler(max_entropy=bits) for bits in (1, 3)]
SAMPLERS += [Sampler(temperature=2, max_entropy=bits) for bits in (1, 3, 5)] + [
    Sampler.preset(name) for name in PRESETS
]


def measured(model_name):
    model = load_model(model_name, dtype="float32")
    runs = [lab.compare_texts(model, prompt, SAMPLERS, n=8, rng=0, max_tokens=48).strategies for prompt in PROMPTS]
    return [Texts(a.name, a.sampler, a.generations + b.generations) for a, b in zip(*runs, strict=True)]


if __name__ == "__main__":
    by_model = [measured(name) for name in (GPT2, SMOL, GRANITE)]
    heading("GPT-2, SmolLM2, granite", "settings", "mean entropy", "largest / least", "perplexity", "repeated 4-grams")
    for sampler, texts in zip(SAMPLERS, zip(*by_model, strict=True), strict=True):
        bits = [t.mean_entropy for t in texts]
        perplexity, repetition = (f"{t.perplexity:,.1f}" for t in texts), (f"{t.repetition:.0%}" for t in texts)
        line(
            name_of(sampler),
            " / ".join(f"{b:.2f}" for b in bits),
            max(bits) / min(bits),
            *map(" / ".join, (perplexity, repetition)),
        )
