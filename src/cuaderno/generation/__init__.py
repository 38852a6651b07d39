"""Predict, draw, append: text from a model and a sampler, and the surprise of a given text."""

from cuaderno.generation.loop import Stream, generate, stream
from cuaderno.generation.results import Generation
from cuaderno.generation.scoring import Score, score

__all__ = ["Generation", "Score", "Stream", "generate", "score", "stream"]
