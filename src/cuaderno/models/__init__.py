"""From a context to logits: the n-gram model, transformers models and GGUF files."""

from cuaderno.models.base import LanguageModel, Model, Prediction, as_language_model
from cuaderno.models.loading import DEFAULT_MODEL, is_claude, load_model
from cuaderno.models.ngram import NGramModel

__all__ = [
    "DEFAULT_MODEL",
    "LanguageModel",
    "Model",
    "NGramModel",
    "Prediction",
    "as_language_model",
    "is_claude",
    "load_model",
]
