"""Asking the hub for a model's files: with one line for a failure, and our own bar for the progress."""

import io
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from cuaderno.language.progress import Progress, progress_bar
from cuaderno.models.hub_errors import explained

_PATIENCE = 10  # seconds
_MEGABYTE = 10**6


def files_on_the_hub(name: str, revision: str | None) -> list[str]:
    """Ask this first, since it gives up at once with no network. A download would try again for half a minute."""
    from huggingface_hub import model_info

    with _asking_the_hub(name):
        return [file.rfilename for file in model_info(name, revision=revision, timeout=_PATIENCE).siblings or []]


def download_small_file(name: str, file: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download

    with _asking_the_hub(name):
        return Path(hf_hub_download(name, file, revision=revision, tqdm_class=_reporting_to(lambda _: None)))


def download_files(name: str, files: list[str], revision: str | None) -> list[Path]:
    """In this order, after a line with their size."""
    from huggingface_hub import hf_hub_download

    with _asking_the_hub(name):
        plans = [hf_hub_download(name, file, revision=revision, dry_run=True) for file in files]
    sizes = [(plan.file_size or 0) if plan.will_download else 0 for plan in plans]
    total = round(sum(sizes) / _MEGABYTE)
    logging.getLogger("cuaderno").info(f"Downloading {name} ({total:,} MB). It is kept for next time.")
    paths = []
    with _asking_the_hub(name), progress_bar() as progress:
        for index, file in enumerate(files):
            bar = _reporting_to(partial(_report, progress, sum(sizes[:index]), total))
            paths.append(Path(hf_hub_download(name, file, revision=revision, tqdm_class=bar)))
    return paths


def _report(progress: Progress, earlier_bytes: int, total: int, done_bytes: int) -> None:
    progress("Downloading, MB", (earlier_bytes + done_bytes) // _MEGABYTE, total)


def _reporting_to(report: Callable[[int], None]) -> Any:
    """A class of progress bar for the hub's client, which draws nothing and reports the bytes done."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        furthest = 0  # a download may have two bars: for what has arrived, and for what is written

        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO()})

        def display(self, *_: Any, **__: Any) -> None:
            Bar.furthest = max(Bar.furthest, int(self.n))
            report(Bar.furthest)

    return Bar


@contextmanager
def _asking_the_hub(name: str) -> Iterator[None]:
    hub_logging: Any = import_module("huggingface_hub.utils.logging")
    level = hub_logging.get_verbosity()
    hub_logging.set_verbosity(logging.CRITICAL)  # no advice, and no line for each retry
    try:
        yield
    except Exception as error:  # the hub's errors and its HTTP client's share no base class
        raise explained(name, error) from error
    finally:
        hub_logging.set_verbosity(level)
