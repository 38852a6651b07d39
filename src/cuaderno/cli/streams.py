"""Making standard output and standard error behave alike on every system."""

import errno
import os
import stat
import sys
from pathlib import Path


def prepare_standard_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            # A file or a pipe gets UTF-8, where Windows would choose a code page with no Ω.
            # A terminal keeps its own encoding, and if that lacks a character, shows its code instead.
            keeps_its_encoding = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if keeps_its_encoding else "utf-8", errors="backslashreplace")
    if sys.platform == "win32":
        import colorama

        colorama.just_fix_windows_console()  # until it is asked, the old console prints a colour's code


def is_closed_pipe(error: OSError) -> bool:
    """Windows reports one as "Invalid argument"."""
    if sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename:
        return stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return isinstance(error, BrokenPipeError)
