"""How a kernel is compiled, and how a filter is called through its address."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import intrinsic

from cuaderno.simd.disk_cache import enable_disk_cache

Function = TypeVar("Function", bound=Callable[..., Any])

# With NumPy's error model, dividing by zero gives an infinity rather than a check before every division.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compiles `function` on first use, to run without the GIL, and keeps the code on disk."""
    compiled = numba.njit(function, nogil=True, **_OPTIONS)
    enable_disk_cache(compiled)
    return cast(Function, compiled)


def internal(function: Function) -> Function:
    """A function that only kernels call. It skips the wrapper for Python, which is slow to compile."""
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, **_OPTIONS))


def internal_no_alloc(function: Function) -> Function:
    """An internal function that makes no array, and so can do without reference counting."""
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, _nrt=False, **_OPTIONS))


def called_by_address(function: Function) -> Function:
    """A kernel that makes no array, and that only other machine code calls."""
    compiled = internal_no_alloc(function)
    enable_disk_cache(compiled)
    return compiled


def address_of(function: Any, *argument_types: Any) -> int:
    """Where the machine code of a kernel is, for these types."""
    function.compile(argument_types)
    compiled = function.overloads[argument_types]
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


@intrinsic
def call_filter(_: Any, address: Any, row: Any, params: Any) -> Any:
    """Calls the filter at `address`. That lets any mix of filters run in one call, each compiled only once."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function_type = context.call_conv.get_function_type(row, (row, params))
        function = builder.inttoptr(arguments[0], function_type.as_pointer())
        status, result = context.call_conv.call_function(builder, function, row, (row, params), arguments[1:])
        with builder.if_then(status.is_error, likely=False):
            context.call_conv.return_status_propagate(builder, status)
        return result

    return row(address, row, params), build


@intrinsic
def empty_array(_: Any, dtype: Any) -> Any:
    """An array of no elements that owns no memory, so that making it and passing it around cost nothing."""
    array_type = numba.types.Array(dtype.dtype, 1, "C")

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(array_type)(context, builder)  # every field starts at zero
        array.itemsize = array.itemsize.type(dtype.dtype.bitwidth // 8)
        return array._getvalue()

    return array_type(dtype), build


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Logs once that the wait is for the compiler."""

    logged = False

    def on_start(self, started: Any) -> None:
        if not self.logged and started.data["dispatcher"].__module__.startswith("cuaderno"):
            self.logged = True
            logging.getLogger("cuaderno").info("Compiling for this processor. The code is kept for next time.")

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
