"""Text from a model and a sampler, and the probability of a given text.

`streaming.py` has `generate` and `stream`, and `many.py` the same for many prompts. They hand sequences to the one
loop, in `engine.py`.
"""

from cuaderno.generation.beams import likeliest
from cuaderno.generation.choosing import Choice, choose
from cuaderno.generation.constraints import Constraint
from cuaderno.generation.many import Results, generate_many, stream_many
from cuaderno.generation.requests import DEFAULT_MAX_TOKENS
from cuaderno.generation.results import Generation
from cuaderno.generation.scoring import Score, score
from cuaderno.generation.streaming import Stream, generate, stream

__all__ = [
    "DEFAULT_MAX_TOKENS",
    "Choice",
    "Constraint",
    "Generation",
    "Results",
    "Score",
    "Stream",
    "choose",
    "generate",
    "generate_many",
    "likeliest",
    "score",
    "stream",
    "stream_many",
]
