"""Answering a question from the notes (reading.py, confidence.py), and by a model (citing.py, grouping.py)."""

from cuaderno.notebook.ask.job import AskJob, ask
from cuaderno.notebook.ask.results import Answer, Answers

__all__ = ["Answer", "Answers", "AskJob", "ask"]
