"""Keeping compiled kernels on disk. A cache that is stale, damaged or unwritable costs a compilation, no more."""

import hashlib
import pickle
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import CompileResultCacheImpl, FunctionCache, UserProvidedCacheLocator

_SIMD = Path(__file__).parent


def enable_disk_cache(dispatcher: Any) -> None:
    """In the first folder that is writable. With none, the kernel is compiled in every process."""
    package = _SIMD.parent / dispatcher.py_func.__module__.split(".")[1]
    users_folder = numba.config.CACHE_DIR
    try:
        for folder in _folders_to_try(package, users_folder):
            # Numba reads the folder from its global settings, once, as the cache is made.
            numba.config.CACHE_DIR = str(folder / f"kernels-{_checksum_of(package):08x}")
            with suppress(RuntimeError):
                dispatcher._cache = _Cache(dispatcher.py_func)
                return
    finally:
        numba.config.CACHE_DIR = users_folder


def _folders_to_try(package: Path, users_folder: str) -> Iterator[Path]:
    if users_folder:
        yield Path(users_folder)
    yield package / "__pycache__"
    from platformdirs import user_cache_path

    yield user_cache_path("numba", appauthor=False)


@cache
def _checksum_of(package: Path) -> int:
    """Numba notices an edit only in a kernel's own file, so each state of a package's sources gets its own folder."""
    sources = [*sorted(package.rglob("*.py")), *sorted(_SIMD.glob("*.py"))]
    return zlib.crc32(b"".join(path.read_bytes() for path in sources))


class _NoSubfolder(UserProvidedCacheLocator):  # type: ignore[misc]
    @classmethod
    def get_suitable_cache_subpath(cls, source_file: str) -> str:
        return ""


class _ShortPaths(CompileResultCacheImpl):  # type: ignore[misc]
    """Windows refuses a path of 260 characters, and Numba's own folder and file names would take half of them."""

    _locator_classes = (_NoSubfolder,)

    def __init__(self, function: Any) -> None:
        self._module = function.__module__
        super().__init__(function)

    def get_filename_base(self, name: str, abi_flags: str) -> str:
        long_name = f"{self._module} {super().get_filename_base(name, abi_flags)}"
        return hashlib.sha256(long_name.encode()).hexdigest()[:12]


class _ChecksummedCode(_ShortPaths):
    """Damaged machine code can load without an error, and then crash or draw wrongly."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        data = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(data), data

    def rebuild(self, target_context: Any, stored: tuple[int, bytes]) -> Any:
        checksum, data = stored
        if zlib.crc32(data) != checksum:
            raise ValueError("the compiled code is damaged")
        return super().rebuild(target_context, pickle.loads(data))


class _Cache(FunctionCache):  # type: ignore[misc]
    _impl_class = _ChecksummedCode

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            compiled = super().load_overload(signature, target_context)
            # Two processes that compile a kernel for different types at once can give their code the same file.
            if compiled is not None and compiled.signature.args != tuple(signature):
                raise ValueError("the compiled code is for other types")
            return compiled
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()  # empties this kernel's index, so that the new code replaces the damaged
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full disk, or a damaged index that could not be emptied
            super().save_overload(signature, compiled)
