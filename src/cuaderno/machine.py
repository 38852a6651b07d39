"""The cores and the memory that there are to use."""

import os
from contextlib import suppress
from pathlib import Path

_CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")
_CONTAINER_TIME = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def requested_threads() -> int | None:
    """What OMP_NUM_THREADS asks for, as PyTorch reads it."""
    requested = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return int(requested) or None if requested.isdecimal() else None


def default_threads() -> int:
    """One for each core. A core's second hardware thread would only share its multipliers."""
    import psutil

    cores = min(usable_cores(), psutil.cpu_count(logical=False) or usable_cores())
    with suppress(OSError, ValueError):  # there is no such file, or it says "max"
        allowed, period = map(int, _CONTAINER_TIME.read_text().split())
        cores = min(cores, max(1, allowed // period))
    return requested_threads() or cores


def usable_memory() -> int:
    """In bytes. The total and not what is free, so that a model's type and texts do not change between runs."""
    import psutil

    total = int(psutil.virtual_memory().total)
    with suppress(OSError, ValueError):  # there is no such file, or it says "max"
        total = min(total, int(_CONTAINER_MEMORY.read_text()))
    return total
