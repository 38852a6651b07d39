"""The group of commands, and the program's entry point."""

import gc
import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import click

from cuaderno.cli.commands.ask import ask
from cuaderno.cli.commands.attention import attention
from cuaderno.cli.commands.budget import budget
from cuaderno.cli.commands.chat import chat
from cuaderno.cli.commands.check import check
from cuaderno.cli.commands.choose import choose
from cuaderno.cli.commands.compare import compare
from cuaderno.cli.commands.explore import explore
from cuaderno.cli.commands.generate import generate
from cuaderno.cli.commands.inspect import inspect
from cuaderno.cli.commands.log import log
from cuaderno.cli.commands.models import models
from cuaderno.cli.commands.notes import notes
from cuaderno.cli.commands.score import score
from cuaderno.cli.commands.search import search
from cuaderno.cli.commands.summarize import summarize
from cuaderno.cli.commands.sweep import sweep
from cuaderno.cli.commands.titles import titles
from cuaderno.cli.commands.tour import tour
from cuaderno.cli.exit_status import SUCCESS, report_failure
from cuaderno.cli.output.terminal import remark
from cuaderno.cli.streams import prepare_standard_streams
from cuaderno.errors import Notice

# PyTorch and Numba load a million objects that never become garbage. At Python's 700, they are walked again and again.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000

_COMMANDS: dict[str, list[click.Command]] = {
    "Start here": [tour, explore],
    "Study your notes": [ask, search, summarize, check, titles, notes],
    "Run an open model": [generate, chat, choose, score],
    "See how a model chooses": [inspect, compare, sweep, attention],
    "Keep track": [models, budget, log],
}


class _App(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        name_width = max(map(len, self.commands))
        for audience, commands in _COMMANDS.items():
            rows = [(str(each.name).ljust(name_width), each.get_short_help_str(limit=90)) for each in commands]
            with formatter.section(audience):
                formatter.write_dl(rows)

    def main(self, *arguments: Any, **options: Any) -> NoReturn:
        options["standalone_mode"] = False  # errors come to us instead of being printed by Click
        options["windows_expand_args"] = False  # flags/wildcards.py does it, for paths alone
        try:
            with _notices_on_stderr():
                status = super().main(*arguments, **options) or SUCCESS
                sys.stdout.flush()  # so that a failed write is reported here, and not as Python exits
        except (Exception, KeyboardInterrupt) as error:
            status = report_failure(error)
        sys.exit(status)


@click.group(
    cls=_App,
    commands=[command for commands in _COMMANDS.values() for command in commands],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="cuaderno-vivo")
@click.pass_context
def app(context: click.Context) -> None:
    """Read, measure and bound how a language model chooses each token."""
    if not context.invoked_subcommand:
        print(context.get_help())


def main() -> None:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    prepare_standard_streams()
    app(prog_name="cuaderno")


@contextmanager
def _notices_on_stderr() -> Iterator[None]:
    """Shows the library's log messages and warnings as plain lines."""
    logger = logging.getLogger("cuaderno")
    handler = _Remarks()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", Notice)
            warnings.showwarning = _show_warning
            yield
    finally:
        logger.removeHandler(handler)


class _Remarks(logging.Handler):
    """A `StreamHandler` would keep the stream that it began with, and so write into a progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        remark(record.getMessage())


def _show_warning(message: Warning | str, *where: Any, **more: Any) -> None:
    remark(f"Notice: {message}")
