"""Does the note say this? A verdict, a score and the evidence for each sentence of a summary."""

from cuaderno.notebook.checking.checker import Checker, check
from cuaderno.notebook.checking.verdicts import CheckedSentence, CheckReport

__all__ = ["CheckReport", "CheckedSentence", "Checker", "check"]
