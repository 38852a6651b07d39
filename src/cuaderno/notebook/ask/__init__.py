"""Asking more than once, and measuring how far the answers agree."""

from cuaderno.notebook.ask.job import AskJob, ask
from cuaderno.notebook.ask.results import Answer, Answers

__all__ = ["Answer", "Answers", "AskJob", "ask"]
