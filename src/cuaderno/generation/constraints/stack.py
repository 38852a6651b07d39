"""Room for llguidance's recursion. A stack that overflows ends the process, and Windows' is a quarter of Linux's."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_STACK_BYTES = 32 * 2**20
_setting_the_size = threading.Lock()  # there is one setting for the whole process


def on_a_large_stack(
    function: Callable[Arguments, Result], *arguments: Arguments.args, **keywords: Arguments.kwargs
) -> Result:
    if sys.platform != "win32":
        return function(*arguments, **keywords)
    with ThreadPoolExecutor(1) as thread:
        with _setting_the_size:
            usual = threading.stack_size(_STACK_BYTES)
            try:
                result = thread.submit(function, *arguments, **keywords)
            finally:
                threading.stack_size(usual)
        return result.result()
