"""How a kernel is compiled, cached and called through its address."""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

_SAMPLING = Path(__file__).parent.parent
# Numba notices an edit only in a kernel's own file, so each state of the sources gets its own folder.
_SOURCES = [_SAMPLING / "settings.py", _SAMPLING / "filters.py", *sorted(_SAMPLING.glob("kernels/*.py"))]
_DIGEST = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))
_CACHE = Path(numba.config.CACHE_DIR or _SAMPLING / "__pycache__") / f"kernels-{_DIGEST:08x}"
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _Announcer(event.Listener):  # type: ignore[misc]
    """Logs once that the wait is for the compiler."""

    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].__module__.startswith("cuaderno"):
            self.announced = True
            logging.getLogger("cuaderno").info("Compiling the sampler for this processor. It is kept for next time.")

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


class _BestEffortCache(FunctionCache):  # type: ignore[misc]
    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # a full disk is no reason not to draw
            super().save_overload(signature, result)


def kernel(function: Function) -> Function:
    """Compiles `function` on first use, to run without the GIL, and keeps the code on disk."""
    compiled = numba.njit(function, nogil=True, **_OPTIONS)
    chosen, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE)
    with suppress(RuntimeError):  # no folder is writable: compile in every process
        compiled._cache = _BestEffortCache(function)
    numba.config.CACHE_DIR = chosen
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """A function that only kernels call. It skips the Python wrapper, which is slow to compile."""
    compiled = numba.njit(function, no_cpython_wrapper=True, **_OPTIONS)
    return cast(Function, compiled)


def reader(function: Function) -> Function:
    """A helper that makes no array, and so can do without reference counting."""
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, _nrt=False, **_OPTIONS))


def address_of(function: Any, *argument_types: Any) -> int:
    function.compile(argument_types)
    result = function.overloads[argument_types]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@intrinsic
def call_stage(_: Any, address: Any, row: Any, knobs: Any) -> Any:
    """Calls the stage at `address`. That lets any mix of stages run in one call, each compiled only once."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function_type = context.call_conv.get_function_type(row, (row, knobs))
        function = builder.inttoptr(arguments[0], function_type.as_pointer())
        status, result = context.call_conv.call_function(builder, function, row, (row, knobs), arguments[1:])
        with builder.if_then(status.is_error, likely=False):
            context.call_conv.return_status_propagate(builder, status)
        return result

    return row(address, row, knobs), build
