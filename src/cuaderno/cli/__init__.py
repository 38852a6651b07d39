"""The `cuaderno` command. Its modules parse, call and show; they import the library only when they run."""

from cuaderno.cli.app import main

__all__ = ["main"]
