"""Ctrl-C: recognising it, and letting a command show what it has before it ends."""

from types import TracebackType
from typing import Self


def is_interrupt(error: BaseException | None) -> bool:
    """Ctrl-C is not always a bare KeyboardInterrupt: inside a Numba kernel it comes out wrapped in SystemErrors."""
    while error is not None:
        if isinstance(error, KeyboardInterrupt):
            return True
        error = error.__cause__
    return False


class CatchInterrupt:
    """Ctrl-C ends the `with` block, and not the command, which calls `raise_if_caught` once it has shown its work."""

    def __init__(self) -> None:
        self.caught = False

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        self.caught = is_interrupt(error)
        return self.caught

    def raise_if_caught(self) -> None:
        if self.caught:
            raise KeyboardInterrupt
