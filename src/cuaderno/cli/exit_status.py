"""How a command that fails ends: with one line on standard error, and an exit status."""

import os
import sys

import click

from cuaderno.cli.interrupts import underlying_error
from cuaderno.cli.output.terminal import show_error
from cuaderno.cli.streams import is_closed_pipe
from cuaderno.errors import CuadernoError, InputError

SUCCESS = 0
FAILURE = 1
BAD_INPUT = 2
INTERRUPTED = 130  # 128 + SIGINT, as shells report it


def report_failure(error: BaseException) -> int:
    """Says what went wrong and returns the exit status. A bug is raised again, so that its traceback shows."""
    error = underlying_error(error)
    if isinstance(error, KeyboardInterrupt | click.Abort):
        return INTERRUPTED
    if isinstance(error, click.ClickException):
        show_error(error.format_message())
        return BAD_INPUT
    if isinstance(error, InputError):
        show_error(str(error))
        return BAD_INPUT

    if isinstance(error, CuadernoError):
        show_error(str(error))
    elif isinstance(error, MemoryError):
        show_error("there is not enough memory; try a smaller input or model")
    elif isinstance(error, OSError):
        _report_os_error(error)
    elif isinstance(error, EOFError):
        show_error(f"a file ended before it should, so it may be damaged: {error}")
    elif isinstance(error, SystemError):
        show_error(f"compiled code failed: {error}")
    else:
        raise error
    return FAILURE


def _report_os_error(error: OSError) -> None:
    reader_has_left = is_closed_pipe(error)
    if not error.filename:
        # Standard output may be what failed. Python would try to flush it again on exit, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if reader_has_left:  # as `head` does, once it has all that it wants
        return
    place = error.filename or "input or output failed"
    show_error(f"{place}: {error.strerror or error}")
