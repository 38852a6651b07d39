"""Expanding `*.md` and `~` in paths, which Windows' shells leave to the program.

Click can do it, but for every argument, and a "?" in a prompt is not a wildcard.
"""

import glob
import os
from pathlib import Path
from typing import Any

import click

SHELL_EXPANDS = os.name != "nt"


class OnePath(click.Path):
    """A pattern stands for its only match."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if param and param.callback is not expand_each:
            value, *others = _matches(Path(value))
            if others:
                self.fail(f"it takes one path, and the pattern matches {len(others) + 1}", param, ctx)
        return super().convert(value, param, ctx)


def expand_each(_: click.Context, __: click.Parameter, paths: tuple[Path, ...]) -> tuple[Path, ...]:
    """The callback for a parameter that takes many paths."""
    return tuple(match for path in paths for match in _matches(path))


def _matches(path: Path) -> list[Path]:
    """With none, the path itself, so that the error names it."""
    if SHELL_EXPANDS or os.path.lexists(path):
        return [path]
    whole = os.path.expanduser(path)
    pattern = whole.replace("[", "[[]")  # on Windows, a bracket is only part of a name
    return [Path(match) for match in sorted(glob.glob(pattern)) or [whole]]  # noqa: PTH207  (it may be absolute)
