"""How long work reports its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]  # takes a label, the steps done, and the steps in all
