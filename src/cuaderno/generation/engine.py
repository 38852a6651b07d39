"""The one loop that every model and every interface goes through: schedule, run, postprocess."""

from collections.abc import Generator, Iterable
from itertools import zip_longest
from typing import NamedTuple

from cuaderno.generation.runner import ModelRunner
from cuaderno.generation.scheduler import Scheduler
from cuaderno.generation.sequence import Sequence
from cuaderno.models import Prediction
from cuaderno.sampling.steps import Step


class Output(NamedTuple):
    """What one draw gave. There may be no step to show yet, or several that a stop string held back."""

    sequence: Sequence
    prediction: Prediction  # what it was drawn from
    steps: list[Step]


def run_engine(runner: ModelRunner, sequences: Iterable[Sequence]) -> Generator[Output, None, None]:
    """Writes every sequence to its end. It is lazy: each draw waits until the output before it is consumed."""
    scheduler = Scheduler(sequences, runner.cache)
    try:
        # Schedule: choose the sequences for this pass.
        while batch := scheduler.schedule():
            # Run: one pass of the model gives each its next logits, and those after each token of its draft.
            predictions = runner.run(batch)
            # Postprocess: each draws a token, turns it into text, and sees whether it is finished.
            for sequence, its_predictions in zip(batch, predictions, strict=True):
                for prediction, drafted in zip_longest(its_predictions, sequence.draft):
                    steps = sequence.draw(prediction)
                    if sequence.finish_reason:
                        runner.release(sequence)
                    yield Output(sequence, prediction, steps)
                    # The next logits assume the drafted token. If the draw gave another, they are thrown away.
                    if sequence.finish_reason or sequence.tokens[-1] != drafted:
                        break
    finally:  # the reader may stop early
        for sequence in scheduler.running:
            runner.release(sequence)
