"""From tokens to logits: the n-gram model, and open models on our runtime, transformers or llama.cpp.

`base.py` says what a model is, and `kv_cache.py` how the generation loop runs one.
"""

from cuaderno.models.base import LanguageModel, Model
from cuaderno.models.custom import as_language_model
from cuaderno.models.kv_cache import Extension, KVCache, Prediction
from cuaderno.models.loading import DEFAULT_MODEL, is_claude, load_model
from cuaderno.models.ngram import NGramModel
from cuaderno.models.prompts import Prompt

__all__ = [
    "DEFAULT_MODEL",
    "Extension",
    "KVCache",
    "LanguageModel",
    "Model",
    "NGramModel",
    "Prediction",
    "Prompt",
    "as_language_model",
    "is_claude",
    "load_model",
]
