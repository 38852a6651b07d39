"""The `cuaderno` command. Each command, under `commands/`, reads its arguments, calls the library and shows the result.

The library is imported inside the functions that use it, so that `--help` stays instant.
"""

from cuaderno.cli.app import main

__all__ = ["main"]
