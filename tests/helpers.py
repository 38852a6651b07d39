import sys

import numpy as np

from cuaderno.notebook.retrieval import meaning

WORDS = ["cuaderno", "vivo", "idea", "nota", "dibujo"]
LOGITS = [2.0, 1.0, 0.5, 0.1, -1.0]
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
GPT2 = "openai-community/gpt2"
LARGEST_UNIFORM = 1 - 2**-53
COMMAND = [sys.executable, "-m", "cuaderno"]
NOTE = """\
# Medidas

La media es una medida del centro de los datos. La media es sensible a los valores extremos.
La mediana no cambia con los valores extremos de los datos.

## Historia

Gauss publicó el método de mínimos cuadrados en 1809. Fisher criticó a Pearson durante veinte años.
No es cierto que la correlación implique causalidad.

## Dispersión

La varianza de los datos se calcula como $E[X^2] - E[X]^2$ en todos los casos.
La muestra del estudio pasó de 30 a 45 personas.

Es falso que:

- La moda siempre es única.
"""


def tokens_of(generation):
    return [step.token for step in generation.steps]


def without_models(monkeypatch, empty_folder):
    """No model is on disk, and the hub cannot be reached: in this process, and in those that it starts."""
    for loader in meaning._load_embedder, meaning._load_reranker:  # an earlier test may have loaded them
        monkeypatch.setattr(meaning, loader.__name__, loader.__wrapped__)
    for name, value in ("HF_HUB_CACHE", str(empty_folder)), ("HF_HUB_OFFLINE", "1"):
        monkeypatch.setenv(name, value)
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)


class Fixed(np.random.Generator):
    """Gives these uniforms in turn."""

    def __init__(self, *uniforms):
        super().__init__(np.random.PCG64(0))
        self.uniforms = list(uniforms)

    def random(self):
        return self.uniforms.pop(0)


class Script:
    """A model that says these pieces, whatever the prompt, and then ends."""

    end_tokens = (0,)

    def __init__(self, *pieces):
        self.pieces = [b"", *(piece if isinstance(piece, bytes) else piece.encode() for piece in pieces)]

    def encode(self, text):
        return [0]

    def decode(self, tokens):
        return b"".join(self.pieces[token] for token in tokens).decode(errors="replace")

    def predict(self, tokens):
        return np.where(np.arange(len(self.pieces)) == len(tokens) % len(self.pieces), 0.0, -np.inf)
