"""The options that several commands share, and what they stand for."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuaderno.errors import InputError
from cuaderno.language import LANGUAGES

if TYPE_CHECKING:
    from cuaderno.models import LanguageModel

Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path, readable=False)
COUNT = click.IntRange(min=1)
_PICTURES = (".png", ".svg", ".pdf")


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def writable(_: Any, __: Any, path: Path | None) -> Path | None:
    """Checked before the work, so that none is wasted."""
    if path and (path.is_dir() or not path.parent.is_dir()):
        raise click.BadParameter(f"{path} is a folder" if path.is_dir() else f"there is no folder {path.parent}")
    return path


def _picture(context: Any, option: Any, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in _PICTURES:
        raise click.BadParameter(f"{path} must end in {', '.join(_PICTURES)}")
    return writable(context, option, path)


output_options = together(
    click.option("--json", "as_json", is_flag=True, help="Write JSON."),
    click.option("--lang", type=click.Choice(LANGUAGES), help="The labels' language. [default: the locale's]"),
)
plot_option = click.option("--plot", type=PATH, metavar="FILE", callback=_picture, help="Draw it: PNG, SVG or PDF.")
seed_option = click.option("--seed", type=click.IntRange(min=0), metavar="N", help="Repeats a run.")
chat_option = click.option("--chat/--raw", default=False, help="Use the model's chat template. [default: raw]")
model_options = together(
    click.option("--notes", multiple=True, type=PATH, help="A note or folder to learn from. [default: samples]"),
    click.option("--ngram", type=click.IntRange(1, 5), metavar="N", help="The n-gram model's order. [default: 2]"),
    click.option("--model", metavar="NAME", help="An open model instead: local, a hub name, a folder or a .gguf."),
)


def open_model(model: str | None, notes: Sequence[Path], ngram: int | None) -> "LanguageModel":
    from cuaderno.models import NGramModel, load_model

    if model is not None and (notes or ngram):
        raise InputError("--notes and --ngram build the n-gram model, so they do not go with --model; choose one")
    if model is not None:
        return load_model(model)
    if Path("-") not in notes:
        return NGramModel.from_notes(*notes, order=ngram or 2)
    from cuaderno.notes import note_from_text, read_notes

    read = [note_from_text(text_or_stdin("-")), *read_notes(path for path in notes if path != Path("-"))]
    return NGramModel((sentence.text for note in read for sentence in note), ngram or 2)


def text_or_stdin(text: str) -> str:
    """The argument itself; or, for "-", standard input without the line break that ends it."""
    if text != "-":
        return text
    from cuaderno.notes.files import MAX_BYTES, decode

    if len(data := sys.stdin.buffer.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise InputError(f"standard input is over the limit of {MAX_BYTES // 10**6} MB")
    try:
        return decode(data).replace("\r\n", "\n").removesuffix("\n")
    except InputError as error:
        raise InputError(f"standard input: {error}") from None
