"""Running a list of tasks on several threads, which stay in machine code from the first task to the last.

A task is one part of a kernel's work. Each thread takes the next task as soon as those that it needs are done. No
thread waits for another to arrive, so a slow core, or one that the system lends to another program, only does less.

The threads are Python's own, and hold no GIL meanwhile. Numba's threading layers are not used.
"""

import ctypes
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from cuaderno.runtime.activations import Integers
from cuaderno.simd.compiling import called_by_address, internal_no_alloc, kernel
from cuaderno.simd.memory import claim, pause, raise_counter, read_counter

# A row of the list of tasks: the addresses of `enter`, of the kernel and of its arguments; which of how many parts it
# is; and how many tasks must be done before it.
ENTRY, KERNEL, ARGUMENTS, PART, PARTS, AFTER = range(6)
_TAKEN, _DONE = 0, 1  # the counters
_PAUSES_BEFORE_YIELDING = 2000  # some tens of microseconds
_MOST_THREADS = 1024


class Task(NamedTuple):
    """The first argument of every kernel."""

    part: int
    parts: int
    thread: int


TASK = types.NamedUniTuple(types.int64, 3, Task)


@internal_no_alloc
def share_of(task: Task, count: int) -> range:
    """This task's part of `range(count)`."""
    return range(count * task.part // task.parts, count * (task.part + 1) // task.parts)


def run_tasks(tasks: Integers, threads: int) -> None:
    # A helper may wake after the work is over. Fresh counters tell it so, even if the next pass has begun.
    counters = np.zeros(2, np.int64)
    try:
        with suppress(RuntimeError):  # Python is shutting down, or can start no thread: this one does it all
            for thread in range(1, threads):
                _helpers(os.getpid()).submit(_work, tasks, counters, thread, _yield_address())
        _work(tasks, counters, 0, _yield_address())
    except KeyboardInterrupt:  # the helpers must not go on with the pass while its arrays are put to another use
        _work(tasks, counters, 0, _yield_address())
        raise


@kernel
def _work(tasks: Integers, counters: Integers, thread: int, yield_address: int) -> None:
    pauses = 0
    while True:
        number, done = read_counter(counters, _TAKEN), read_counter(counters, _DONE)
        if done == len(tasks):
            return
        if number < len(tasks) and done >= tasks[number, AFTER] and claim(counters, _TAKEN, number):
            task = Task(tasks[number, PART], tasks[number, PARTS], thread)
            _call(tasks[number, ENTRY], (task, tasks[number, KERNEL], tasks[number, ARGUMENTS]))
            raise_counter(counters, _DONE)
            pauses = 0
        elif pauses < _PAUSES_BEFORE_YIELDING:
            pause()
            pauses += 1
        else:  # the thread that it waits for may need this very core
            _call_c(yield_address)


@called_by_address
def enter(task: Task, kernel_address: int, arguments: Any) -> None:
    """Calls a kernel with the tuple that `arguments` points to. It is compiled for each kernel's types."""
    _call(kernel_address, (task,) + arguments[0])


@intrinsic
def _call(_: Any, address: Any, arguments: Any) -> Any:
    """Calls a compiled function that returns nothing."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function_type = context.call_conv.get_function_type(types.none, arguments.types)
        function = builder.inttoptr(values[0], function_type.as_pointer())
        unpacked = [builder.extract_value(values[1], index) for index in range(len(arguments))]
        context.call_conv.call_function(builder, function, types.none, arguments.types, unpacked)

    return types.void(types.int64, arguments), build


@intrinsic
def _call_c(_: Any, address: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.call(builder.inttoptr(values[0], ir.FunctionType(ir.IntType(32), []).as_pointer()), [])

    return types.void(types.int64), build


@cache
def _yield_address() -> int:
    """That of the system's function which lets another thread run."""
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value or 0


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """One pool per process: threads do not survive a fork. It starts only as many as are busy at once."""
    return ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="cuaderno-runtime")
