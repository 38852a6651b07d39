"""The folder of packed weights: where it is, what it holds, and clearing out what is of no more use."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cuaderno.store.database import cache_folder

VERSION = 1  # raise it when the same sources would be packed into other bytes
_ABANDONED_AFTER = 3600  # seconds in which nothing was added to a partial file
_LONGEST_LABEL = 1_000_000


class Label(NamedTuple):
    """The first line of a packed file."""

    version: int
    bits: int  # that weights stored as floats were rounded to
    sources: dict[str, str]  # each file's stamp, by its path
    layout: str  # a digest of the matrices' names, formats and shapes


def packed_folder() -> Path:
    chosen = os.environ.get("CUADERNO_PACKED")
    return Path(os.path.expanduser(chosen)) if chosen else cache_folder() / "packed"


def stamp_of(path: Path) -> str:
    """It changes when the file does. Empty if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"


def packed_files() -> dict[Path, Label]:
    """Only ours: the user may have named a folder that holds other files."""
    found = {}
    for path in sorted(packed_folder().glob("*.packed")):
        with suppress(OSError, ValueError, TypeError), path.open("rb") as file:
            label = Label(**json.loads(file.readline(_LONGEST_LABEL)))
            found[path] = label._replace(sources=dict(label.sources))
    return found


def remove_stale() -> None:
    """Those whose sources have changed or gone, and what a killed process left half written."""
    for path, label in packed_files().items():
        has_changed = any(stamp_of(Path(source)) != stamp for source, stamp in label.sources.items())
        if has_changed or label.version != VERSION:
            with suppress(OSError):  # on Windows, another process may have it mapped
                path.unlink()
    for path in packed_folder().glob(f"{'[0-9a-f]' * 24}.*.partial"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _ABANDONED_AFTER:
                path.unlink()
