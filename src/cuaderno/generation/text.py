"""From tokens to text as they come, without half a character or the start of a stop string."""

from collections.abc import Sequence

from cuaderno.models import LanguageModel
from cuaderno.sampling.steps import Step

_CONTEXT = 4  # tokens decoded before the new one: a character spans at most four


class Detokenizer:
    """A token's text can depend on those before it, so each is decoded in context."""

    def __init__(self, model: LanguageModel, prompt: Sequence[int]) -> None:
        self._decode = model.decode
        self._window = list(prompt[-_CONTEXT:])
        self._shown = len(self._decode(self._window).rstrip("\ufffd"))

    def add(self, token: int) -> str:
        """The characters that `token` completes."""
        self._window.append(token)
        decoded = self._decode(self._window)
        whole = decoded.rstrip("\ufffd")
        new, self._shown = whole[self._shown :], max(self._shown, len(whole))
        if len(self._window) > 2 * _CONTEXT and whole == decoded:
            self._window = self._window[-_CONTEXT:]
            self._shown = len(self._decode(self._window))
        return new


def texts_of(model: LanguageModel, tokens: Sequence[int]) -> list[str]:
    return list(map(Detokenizer(model, ()).add, tokens))


class StopStrings:
    """Holds back the steps whose text may turn out to be part of a stop string."""

    def __init__(self, stops: Sequence[str]) -> None:
        self._stops = stops
        self._held: list[Step] = []
        self.stopped = False

    def add(self, step: Step) -> list[Step]:
        """The steps that can now be shown. At a stop string, their texts are cut where it starts."""
        if not self._stops:
            return [step]
        self._held.append(step)
        text = "".join(held.text or "" for held in self._held)
        if found := [at for stop in self._stops if (at := text.find(stop)) >= 0]:
            self.stopped, room = True, min(found)
            for held in self._held:
                held.text = (held.text or "")[:room]
                room -= len(held.text)
            return self.flush()
        starts = (at for at in range(len(text)) if any(stop.startswith(text[at:]) for stop in self._stops))
        safe, ready = next(starts, len(text)), []
        while self._held and len(self._held[0].text or "") <= safe:
            ready.append(self._held.pop(0))
            safe -= len(ready[-1].text or "")
        return ready

    def flush(self) -> list[Step]:
        held, self._held = self._held, []
        return held
