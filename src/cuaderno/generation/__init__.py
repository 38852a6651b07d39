"""Text from a model and a sampler, and the surprise of a given text.

`streaming.py` has `generate` and `stream`. They hand sequences to the one loop, in `engine.py`.
"""

from cuaderno.generation.results import Generation
from cuaderno.generation.scoring import Score, score
from cuaderno.generation.streaming import DEFAULT_MAX_TOKENS, Stream, generate, stream

__all__ = ["DEFAULT_MAX_TOKENS", "Generation", "Score", "Stream", "generate", "score", "stream"]
