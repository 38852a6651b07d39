"""Writing a report or a plot to a file, and never over anything that a person made or edited."""

import os
import secrets
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cuaderno.errors import CuadernoError, InputError

_LARGEST_OUTPUT = 500_000_000  # bytes; a larger file is not ours, and is not read to find out


@dataclass(frozen=True)
class OutputKind:
    name: str
    is_unedited: Callable[[bytes], bool]  # whether a file's content is exactly one that we wrote

    def check_target(self, path: Path) -> None:
        """Refuses a path that `write` would refuse, so that a command can stop before its work starts."""
        target = _behind_links(path)
        if os.path.isdir(target):
            raise InputError(f"{path} is a folder; name a file in it")
        if not os.path.isdir(path.parent):
            raise InputError(f"{path}: there is no folder {path.parent}")
        if os.path.lexists(path):
            self._check_replaceable(path)
        if not os.access(target.parent, os.W_OK):
            raise InputError(f"{path}: its folder is read-only; choose another")

    def write(self, path: Path, content: bytes) -> None:
        """Whole or not at all: the content goes to a temporary file, which then takes the target's place."""
        self.check_target(path)
        target = _behind_links(path)
        temporary = target.with_name(f".cuaderno-{secrets.token_hex(16)}.tmp")
        try:
            with temporary.open("xb") as file:
                file.write(content)
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        except OSError as error:
            raise CuadernoError(f"{path} cannot be written: {error.strerror}") from error
        finally:
            temporary.unlink(missing_ok=True)

    def _check_replaceable(self, path: Path) -> None:
        # Reading anything but a regular file, such as a pipe, could wait for ever.
        is_readable = os.path.isfile(path) and os.access(path, os.R_OK) and path.stat().st_size <= _LARGEST_OUTPUT
        if not (is_readable and self.is_unedited(path.read_bytes())):
            raise InputError(
                f"{path} exists, and cannot be shown to be an unedited {self.name} of ours, so it is not written over; "
                "choose another name"
            )
        if not os.access(path, os.W_OK):
            raise InputError(f"{path} is read-only; choose another name")


def _behind_links(path: Path) -> Path:
    """A symbolic link stays a link: it is the file that it points to that is replaced."""
    return Path(os.path.realpath(path))
