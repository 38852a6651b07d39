"""The options that choose a model, and opening the one that they describe."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuaderno.cli.flags import options
from cuaderno.cli.flags.inputs import STDIN, note_or_stdin
from cuaderno.errors import InputError

if TYPE_CHECKING:
    from cuaderno.models import LanguageModel

_NAMES = "local, a hub name, owner/repo:Q4_K_M, a folder or a .gguf"
_how_it_runs = options.together(
    click.option(
        "--backend",
        type=click.Choice(["native", "transformers", "llama.cpp"]),
        help="What runs it. [default: native, where it can and there is no GPU]",
    ),
    click.option(
        "--dtype",
        type=click.Choice(["int8", "int4", "float32", "bfloat16", "float16"]),
        help="Of its weights. Floats need transformers. [default: int8]",
    ),
    click.option("--threads", type=options.COUNT, metavar="N", help="For the model. [default: every core]"),
    click.option("--device", metavar="NAME", help="Such as cpu or cuda. [default: a GPU, if there is one]"),
    click.option("--revision", metavar="NAME", help="A hub model's branch, tag or commit."),
)


@dataclasses.dataclass
class ModelSource:
    model: str | None
    backend: str | None
    dtype: str | None
    threads: int | None
    device: str | None
    revision: str | None
    notes: tuple[Path, ...] = ()
    ngram: int | None = None
    exclude: tuple[str, ...] = ()

    @property
    def is_given(self) -> bool:
        return any(dataclasses.astuple(self))

    def open(self) -> "LanguageModel":
        from cuaderno.models import load_model

        if self.model is None:
            return self._ngram_model(self._sentences())
        if self.notes or self.ngram or self.exclude:
            raise InputError("--notes, --exclude and --ngram build the n-gram model, so they do not go with --model")
        return load_model(
            self.model,
            backend=self.backend,
            device=self.device,
            dtype=self.dtype,
            revision=self.revision,
            threads=self.threads,
        )

    def open_with_fingerprint(self) -> tuple["LanguageModel", str | None]:
        """The model, and a text that tells it from any other of the same name."""
        from cuaderno.models.revisions import fingerprint_of
        from cuaderno.store.results import key_of

        if self.model is None:
            sentences = self._sentences()
            return self._ngram_model(sentences), key_of(sentences)
        model = self.open()
        return model, fingerprint_of(model, self.revision)

    def _sentences(self) -> list[str]:
        """Those that the n-gram model learns from."""
        from cuaderno.models.ngram import SAMPLE_NOTES
        from cuaderno.notes import read_notes

        for flag in ("backend", "dtype", "threads", "device", "revision"):
            if getattr(self, flag):
                raise InputError(f"--{flag} is for an open model, so it needs --model")
        notes = [note_or_stdin(STDIN)] if STDIN in self.notes else []
        notes += read_notes([path for path in self.notes or [SAMPLE_NOTES] if path != STDIN], exclude=self.exclude)
        return [sentence.text for note in notes for sentence in note]

    def _ngram_model(self, sentences: list[str]) -> "LanguageModel":
        from cuaderno.models import NGramModel

        return NGramModel(sentences, self.ngram or options.DEFAULT_NGRAM_ORDER)


def _as_one_argument(command: Callable[..., Any]) -> Any:
    """Passes the command `source`, in place of the separate options."""

    @functools.wraps(command)
    def with_source(**given: Any) -> Any:
        names = [field.name for field in dataclasses.fields(ModelSource) if field.name in given]
        source = ModelSource(**{name: given.pop(name) for name in names})
        return command(source=source, **given)

    return with_source


model_options = options.together(
    click.option(
        "--notes", multiple=True, **options.MANY_PATHS, help="A note or folder to learn from. [default: samples]"
    ),
    options.exclude_option,
    click.option(
        "--ngram",
        type=options.NGRAM_ORDER,
        metavar="N",
        help=f"The n-gram model's order. [default: {options.DEFAULT_NGRAM_ORDER}]",
    ),
    click.option("--model", metavar="NAME", help=f"An open model, in place of n-grams: {_NAMES}."),
    _how_it_runs,
    _as_one_argument,
)
open_model_options = options.together(
    click.option("--model", default="local", metavar="NAME", help=f"{_NAMES}. [default: local]"),
    _how_it_runs,
    _as_one_argument,
)
