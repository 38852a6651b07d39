"""The group of commands, and how every one of them ends: with a result or with one line."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import click

from cuaderno.cli import exploring, generating, inspecting, logbook, studying
from cuaderno.cli.output import is_interrupt, remark
from cuaderno.errors import CuadernoError, InputError, Notice

INTERRUPTED = 130


class _App(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def main(self, *arguments: Any, **options: Any) -> NoReturn:
        options |= {"standalone_mode": False, "windows_expand_args": False}  # a "?" in a prompt is no wildcard
        try:
            with _notices_as_lines():
                status = super().main(*arguments, **options)
                sys.stdout.flush()
        except click.ClickException as error:
            status = _fail(error.format_message(), 2)
        except CuadernoError as error:
            status = _fail(str(error), 2 if isinstance(error, InputError) else 1)
        except (click.Abort, KeyboardInterrupt):
            status = INTERRUPTED
        except SystemError as error:
            if not is_interrupt(error):
                raise
            status = INTERRUPTED
        except MemoryError:
            status = _fail("there is not enough memory; try a smaller input or model", 1)
        except OSError as error:
            status = 1
            if not error.filename:  # it may be standard output, which Python would try to flush again
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not isinstance(error, BrokenPipeError):
                _fail(f"{error.filename or 'input or output failed'}: {error.strerror or error}", 1)
        sys.exit(status if isinstance(status, int) else 0)


def _fail(message: str, status: int) -> int:
    remark("Error: " + " ".join(message.split()))
    return status


@contextmanager
def _notices_as_lines() -> Iterator[None]:
    logger, handler = logging.getLogger("cuaderno"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", Notice)
            warnings.showwarning = lambda message, *_, **__: remark(f"Notice: {message}")
            yield
    finally:
        logger.removeHandler(handler)


@click.group(
    cls=_App,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="cuaderno-vivo")
def app() -> None:
    """Read, measure and bound how a language model chooses each token."""
    if not (context := click.get_current_context()).invoked_subcommand:
        print(context.get_help())


for _command in (
    generating.generate,
    inspecting.inspect,
    inspecting.compare,
    generating.score,
    inspecting.attention,
    studying.summarize,
    studying.titles,
    studying.ask,
    studying.check,
    studying.budget,
    logbook.log,
    exploring.explore,
):
    app.add_command(_command)


def main() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # it was closed
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a console that lacks a character shows its code instead
            stream.reconfigure(errors="backslashreplace")
    app(prog_name="cuaderno")
