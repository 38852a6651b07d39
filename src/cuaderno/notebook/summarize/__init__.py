"""A note's summary: its own sentences (selection.py), or a model's, checked against it (abstractive.py)."""

from cuaderno.notebook.summarize.job import SummaryJob, summarize
from cuaderno.notebook.summarize.summary import Draft, Summary

__all__ = ["Draft", "Summary", "SummaryJob", "summarize"]
