"""What `search` and `ask` share: which notes to search, and how."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from cuaderno.cli.flags import options
from cuaderno.cli.flags.inputs import STDIN, note_or_stdin
from cuaderno.errors import InputError

if TYPE_CHECKING:
    from cuaderno.notes.sources import Source


def _only_one(context: click.Context, option: click.Parameter, paths: tuple[Path, ...]) -> Path | None:
    """Click would keep the last and say nothing, and the answer might be in the first."""
    if len(paths) > 1:
        raise InputError("--notes takes one folder or note; name a folder that holds them all")
    return paths[0] if paths else None


def _as_one_text(context: click.Context, argument: click.Parameter, words: tuple[str, ...]) -> str:
    return " ".join(words)


def words_argument(name: str) -> options.Decorator:
    """A text that needs no quotation marks around it."""
    return click.argument(name, nargs=-1, required=True, metavar=name.upper(), callback=_as_one_text)


def search_options(notes_required: bool) -> options.Decorator:
    return options.together(
        click.option(
            "--notes",
            "--note",
            "notes",
            type=options.PATH,
            multiple=True,
            callback=_only_one,
            required=notes_required,
            help="A folder of notes, or one.",
        ),
        options.exclude_option,
        click.option("--method", type=click.Choice(["words", "meaning"]), help="[default: meaning]"),
        click.option("--no-index", is_flag=True, help="Keep the index in memory, and write no file."),
    )


def notes_to_search(notes: Path, query: str) -> "Source":
    """A path is left unread, since its index may be up to date."""
    if notes != STDIN:
        return notes
    if query == "-":
        raise InputError("only one of the question and the notes can be standard input")
    return note_or_stdin(notes)
