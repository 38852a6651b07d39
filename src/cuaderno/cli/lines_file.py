"""`--output FILE` for a batch: JSON Lines that a later run of the same command goes on with."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cuaderno.errors import InputError
from cuaderno.language.display import strict_json

Line = dict[str, Any]


class LinesFile:
    """It is only ever added to, but for a last line that a killed run left half written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._whole_bytes = self._bytes_read = 0

    def lines(self) -> Iterator[Line]:
        """Those that an earlier run wrote whole."""
        self._whole_bytes = self._bytes_read = 0
        if not self.path.is_file():
            return
        with self.path.open("rb") as file:
            for number, raw in enumerate(file, start=1):
                self._bytes_read += len(raw)
                if number > 1 and raw.startswith(b"{") and not raw.endswith(b"\n"):
                    return
                try:
                    line = json.loads(raw)
                except (ValueError, RecursionError):
                    line = None
                if not (isinstance(line, dict) and "run" in line and raw.endswith(b"\n")):
                    raise self.refusal(f"its line {number} is not one that `generate --prompts` wrote")
                self._whole_bytes += len(raw)
                yield line

    def refusal(self, cause: str) -> InputError:
        return InputError(f"{self.path} is left as it is, since {cause}; name another file")

    @contextmanager
    def appending(self) -> Iterator[Callable[[Line], None]]:
        """After `lines` has been read to its end."""
        with self.path.open("ab") as file:
            if self.path.is_file():  # and not a pipe or a device
                self._lock(file.fileno())
                file.truncate(self._whole_bytes)

            def write(line: Line) -> None:
                file.write(f"{strict_json(line)}\n".encode())
                file.flush()

            yield write

    def _lock(self, descriptor: int) -> None:
        """Two runs at once would write every text twice. The system frees the lock however a run ends."""
        in_use = InputError(f"another run is writing {self.path}; wait for it, or name another file")
        try:
            if hasattr(os, "lockf"):
                os.lockf(descriptor, os.F_TLOCK, 0)
        except (BlockingIOError, PermissionError):
            raise in_use from None
        if os.fstat(descriptor).st_size != self._bytes_read:
            raise in_use
