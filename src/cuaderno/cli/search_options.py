"""What `search` and `ask` share: which notes to search, and how."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from cuaderno.cli import options
from cuaderno.cli.inputs import STDIN, note_or_stdin
from cuaderno.errors import InputError

if TYPE_CHECKING:
    from cuaderno.notes.sources import Source


def search_options(notes_required: bool) -> options.Decorator:
    return options.together(
        click.option(
            "--notes", "--note", "notes", type=options.PATH, required=notes_required, help="A folder of notes, or one."
        ),
        click.option(
            "--method", type=click.Choice(["words", "meaning"]), help="[default: meaning, if [local] is installed]"
        ),
        click.option("--no-index", is_flag=True, help="Keep the index in memory, and write no file."),
    )


def notes_to_search(notes: Path, query: str) -> "Source":
    """A path is left unread, since its index may be up to date."""
    if notes != STDIN:
        return notes
    if query == "-":
        raise InputError("only one of the question and the notes can be standard input")
    return note_or_stdin(notes)
