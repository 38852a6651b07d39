"""The notes and models that the command line named. The page can reach nothing else."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path

from cuaderno import lab
from cuaderno.errors import CuadernoError, InputError
from cuaderno.lab import examples
from cuaderno.lab.branching import Workbench
from cuaderno.models import LanguageModel, NGramModel, load_model
from cuaderno.models.loading import check_name
from cuaderno.models.ngram import SAMPLE_NOTES
from cuaderno.notes import Note, find_notes, read_note
from cuaderno.sampling.sampler import Sampler


class Library:
    """Models load in the background, so that the page opens at once."""

    def __init__(self, notes: Sequence[Path], ngram: int, model: str | None, report: Callable[[str], None]) -> None:
        self.given_notes, self.ngram, self.model_name, self._report = list(notes), ngram, model, report
        self.notes: list[tuple[str, Path]] = []  # each one's name on the page, and its real place
        for path in notes or [SAMPLE_NOTES]:
            if not path.exists():
                raise InputError(f"{path}: there is no such file or folder")
            files = find_notes(path) if path.is_dir() else [path]
            self.notes += [
                (file.relative_to(path if path.is_dir() else path.parent).as_posix(), file.resolve()) for file in files
            ]
        loaders: dict[str, Callable[[], LanguageModel]] = {"ngram": lambda: NGramModel.from_notes(*notes, order=ngram)}
        if model is not None:
            check_name(model)
            loaders["model"] = lambda: load_model(model)
        self._benches: dict[str, Future[Workbench]] = {name: Future() for name in loaders}
        threading.Thread(target=self._load, args=(loaders,), daemon=True).start()

    def bench(self, source: str) -> Workbench:
        if source not in self._benches:
            raise InputError("that model is not on offer; start the explorer with --model NAME to have an open model")
        return self._benches[source].result()

    def note(self, index: int) -> Note:
        if not 0 <= index < len(self.notes) or (path := self.notes[index][1]).resolve() != path:
            raise InputError("that note is not among those that the explorer was given")
        return read_note(path)

    def _load(self, loaders: dict[str, Callable[[], LanguageModel]]) -> None:
        # The kernels for the first sliders that anyone moves, so that moving one does not wait for the compiler.
        warm = Sampler(temperature=2, top_k=4, top_p=0.9, min_p=0.1, max_entropy=1)
        lab.inspect(examples.LOGITS, warm)
        lab.compare(examples.LOGITS)
        for name, load in loaders.items():
            try:
                self._benches[name].set_result(bench := Workbench(load()))
            except Exception as error:
                self._report(f"Error: {error}")
                self._benches[name].set_exception(CuadernoError(str(error)))
            else:
                bench.inspect(bench.position("", False, ()), warm, 1)
