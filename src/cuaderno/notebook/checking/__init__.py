"""Does the note say this? A verdict, a score and the evidence for each sentence of a summary.

`Checker` (checker.py) looks for the claim word for word (quotations.py). Failing that, it finds the closest sentences
(evidence.py), compares them with the claim exactly (mismatches.py, negation.py, denials.py), asks its `Judge`
(judges.py), and weighs it all into a verdict (scoring.py).
"""

from cuaderno.notebook.checking.checker import Checker, check, checker_version
from cuaderno.notebook.checking.judges import Judge, Judgement, checker_name, open_judge
from cuaderno.notebook.checking.verdicts import CheckedSentence, CheckReport

__all__ = [
    "CheckReport",
    "CheckedSentence",
    "Checker",
    "Judge",
    "Judgement",
    "check",
    "checker_name",
    "checker_version",
    "open_judge",
]
