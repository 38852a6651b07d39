"""A batch's results on disk: JSON Lines that a later run goes on with, and that a person may have edited."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import pydantic_core

from cuaderno.errors import InputError, notify
from cuaderno.language.display import strict_json

Line = dict[str, Any]


class ResultsFile:
    """It is only ever added to, but for a torn last line, which a killed run leaves. That one is set aside."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._bytes_read = 0
        self._last_number = 0
        self._ends_in_line_break = True
        self._torn = b""

    def lines(self) -> Iterator[tuple[int, Line]]:
        """The whole ones, numbered. Each has a `run`."""
        self._bytes_read = 0
        if not self.path.is_file():
            return
        with self.path.open("rb") as file:
            for number, raw in enumerate(file, start=1):
                self._bytes_read += len(raw)
                self._last_number = number
                line = _parsed(raw)
                if line is None and _is_cut_short(raw):
                    self._torn = raw
                    return
                self._ends_in_line_break = raw.endswith(b"\n")
                if isinstance(line, dict) and isinstance(line.get("run"), str):
                    yield number, line
                elif raw.strip():
                    raise self._not_ours()

    def check_torn_line(self, next_line: Line | None) -> None:
        """A line that is cut short is ours only if it starts as the next would. `next_line` has its first fields."""
        if not self._torn:
            return
        if next_line is None:
            raise self._not_ours()
        opening = strict_json(next_line).removesuffix("}").encode()
        tells_nothing = self._bytes_read == 1  # the whole file is "{"
        if tells_nothing or not (opening.startswith(self._torn) or self._torn.startswith(opening)):
            raise self._not_ours()

    def refusal(self, cause: str, mend: str = "name another file") -> InputError:
        return InputError(f"{self.path} is left as it is, since {cause}; {mend}")

    @contextmanager
    def appending(self) -> Iterator[Callable[[Line], None]]:
        """After `lines` has been read to its end."""
        with self.path.open("ab") as file:
            if self.path.is_file():  # and not a pipe or a device
                self._lock(file.fileno())
            if self._torn:
                self._set_torn_line_aside(file)

            def write(line: Line) -> None:
                before = "" if self._ends_in_line_break else "\n"  # some editors save none after the last line
                file.write(f"{before}{strict_json(line)}\n".encode())
                file.flush()
                self._ends_in_line_break = True

            yield write

    def _not_ours(self) -> InputError:
        cause = f"its line {self._last_number} is not one that `generate --prompts` wrote"
        return self.refusal(cause, "mend or remove that line, or name another file")

    def _set_torn_line_aside(self, file: BinaryIO) -> None:
        """It is kept, since a person's unfinished correction looks the same."""
        aside = self.path.with_name(f"{self.path.name}.torn")
        with aside.open("ab") as kept:
            kept.write(self._torn + b"\n")
        file.truncate(self._bytes_read - len(self._torn))
        notify(f"line {self._last_number} of {self.path} was cut short, so it is written anew; the piece is in {aside}")

    def _lock(self, descriptor: int) -> None:
        """Two runs at once would write every text twice. The system frees the lock however a run ends."""
        in_use = InputError(f"another run is writing {self.path}; wait for it, or name another file")
        try:
            _lock_without_waiting(descriptor)
        except (BlockingIOError, PermissionError):
            raise in_use from None
        if os.fstat(descriptor).st_size != self._bytes_read:
            raise in_use


def _lock_without_waiting(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        # Nobody else can read a locked byte there, so it is one far beyond the end.
        os.lseek(descriptor, 2**40, os.SEEK_SET)
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        os.lseek(descriptor, 0, os.SEEK_END)
    else:
        os.lockf(descriptor, os.F_TLOCK, 0)


def _parsed(raw: bytes) -> Any:
    try:
        return json.loads(raw)
    except (ValueError, RecursionError):
        return None


def _is_cut_short(raw: bytes) -> bool:
    """Whether it is good JSON as far as it goes. A line that a slip of the hand has broken is not."""
    if raw.endswith(b"\n") or not raw.startswith(b"{"):
        return False
    try:
        pydantic_core.from_json(raw)  # unlike `json`, it tells an early end from any other fault
    except ValueError as error:
        return str(error).startswith("EOF while parsing")
    return False
