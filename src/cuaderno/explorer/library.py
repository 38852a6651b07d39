"""The notes and models that the command line named. The page can reach nothing else."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

from cuaderno import lab
from cuaderno.errors import CuadernoError, InputError
from cuaderno.lab import examples
from cuaderno.lab.branching import Workbench
from cuaderno.models import LanguageModel, NGramModel, load_model
from cuaderno.models.loading import check_name
from cuaderno.models.ngram import SAMPLE_NOTES
from cuaderno.notes import Note, find_notes, read_note
from cuaderno.sampling.sampler import Sampler


class OfferedNote(NamedTuple):
    name: str  # as the page shows it
    path: Path  # with links resolved


class Library:
    """Models load in the background, so that the page opens at once. `report` is told if one fails to."""

    def __init__(self, notes: Sequence[Path], ngram: int, model: str | None, report: Callable[[str], None]) -> None:
        self.given_notes = list(notes)
        self.ngram = ngram
        self.model_name = model
        self.notes = [note for path in notes or [SAMPLE_NOTES] for note in _notes_at(path)]
        self._report = report

        loaders: dict[str, Callable[[], LanguageModel]] = {"ngram": lambda: NGramModel.from_notes(*notes, order=ngram)}
        if model is not None:
            check_name(model)
            loaders["model"] = lambda: load_model(model)
        self._benches: dict[str, Future[Workbench]] = {source: Future() for source in loaders}
        threading.Thread(target=self._load, args=(loaders,), daemon=True).start()

    def bench(self, source: str) -> Workbench:
        """The model called "ngram" or "model", once it has loaded."""
        if source not in self._benches:
            raise InputError("that model is not on offer; start the explorer with --model NAME to have an open model")
        return self._benches[source].result()

    def note(self, index: int) -> Note:
        if 0 <= index < len(self.notes):
            path = self.notes[index].path
            if path.resolve() == path:  # it has not been swapped for a link to another file
                return read_note(path)
        raise InputError("that note is not among those that the explorer was given")

    def _load(self, loaders: dict[str, Callable[[], LanguageModel]]) -> None:
        # Running the commonest controls once compiles their kernels, so that the first move of a slider is quick.
        common = Sampler(temperature=2, top_k=4, top_p=0.9, min_p=0.1, max_entropy=1)
        lab.inspect(examples.LOGITS, common)
        lab.compare(examples.LOGITS)
        for source, load in loaders.items():
            try:
                bench = Workbench(load())
            except Exception as error:
                self._report(f"Error: {error}")
                self._benches[source].set_exception(CuadernoError(str(error)))
            else:
                self._benches[source].set_result(bench)
                bench.inspect(bench.position("", False, ()), common, 1)  # a model's first pass is slow too


def _notes_at(path: Path) -> list[OfferedNote]:
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder")
    if path.is_dir():
        return [OfferedNote(file.relative_to(path).as_posix(), file.resolve()) for file in find_notes(path)]
    return [OfferedNote(path.name, path.resolve())]
