"""One text as it is being written, with all the state that is its own."""

from collections import abc

from cuaderno.generation.detokenizer import detokenizer_for
from cuaderno.generation.results import FinishReason
from cuaderno.generation.stop_strings import StopStrings
from cuaderno.models import LanguageModel, Prediction
from cuaderno.sampling.inputs import NoTokenLeftError
from cuaderno.sampling.sampler import Run
from cuaderno.sampling.steps import Step


class Sequence:
    def __init__(
        self,
        model: LanguageModel,
        prompt: abc.Sequence[int],
        run: Run,
        max_tokens: int,
        *,
        stops: abc.Sequence[str] = (),
        alternatives: int = 5,
        index: int = 0,
    ) -> None:
        self.index = index  # its place among the texts that were asked for
        self.prompt = tuple(prompt)
        self.output: list[int] = []
        self.finish_reason: FinishReason | None = None
        self.cache_id: int | None = None  # its id in the KV cache, while it is there

        self._run = run
        self._detokenizer = detokenizer_for(model, prompt)
        self._stop_strings = StopStrings(stops)
        self._end_tokens = model.end_tokens
        self._alternatives = alternatives
        self._max_tokens = max_tokens
        if model.context_length:
            self._max_tokens = min(max_tokens, model.context_length - len(prompt))

    def draw(self, prediction: Prediction) -> list[Step]:
        """Draws the next token. Returns the steps that can now be shown, which a stop string may delay."""
        try:
            step = self._run.step(prediction.logits, ids=prediction.ids, alternatives=self._alternatives)
        except NoTokenLeftError:
            self.finish_reason = "blocked"
            return self._stop_strings.flush()

        self.output.append(step.token)
        self._detokenizer.add_step(step)
        ready = self._stop_strings.add(step)
        if self._stop_strings.stopped:
            self.finish_reason = "stop"
        elif step.token in self._end_tokens:
            self.finish_reason = "end"
        elif len(self.output) == self._max_tokens:
            self.finish_reason = "length"

        if self.finish_reason:
            ready += self._stop_strings.flush()
        return ready
