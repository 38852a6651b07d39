"""What this processor can do at best: 8-bit products from registers, float32 products, and reading from memory."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from benchmarks.timing import seconds
from cuaderno.machine import usable_cores
from cuaderno.runtime.activations import aligned_zeros
from cuaderno.simd.dot_products import CODES, dot_products
from cuaderno.simd.exact import FLOATS, INTEGERS, WIDTH, build_fma, constant
from cuaderno.simd.memory import CACHE_LINE, at, prefetch
from cuaderno.simd.processor import features

_CHAINS = 16 if "avx512f" in features() else 6  # independent sums: enough to hide the latency, and fit the registers
_STEPS = 20_000_000


def _chains(vector_type, step):
    """A function that takes `step` from each of several vectors, over and over."""

    def build(context, builder, signature, arguments):
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        places = [at(builder, data, CACHE_LINE * chain, vector_type) for chain in range(_CHAINS + 1)]
        operand, *starts = (builder.load(place, align=4) for place in places)
        sums = [cgutils.alloca_once_value(builder, start) for start in starts]
        with cgutils.for_range(builder, ir.IntType(64)(_STEPS)):
            for total in sums:
                builder.store(step(builder, builder.load(total), operand), total)
        for total, place in zip(sums, places[1:], strict=True):
            builder.store(builder.load(total), place, align=4)

    chains = intrinsic(lambda _, array: (numba.void(array), build))
    return numba.njit(nogil=True)(lambda array: chains(array))


def _add_dot_products(builder, total, operand):
    products = dot_products()(builder, 4, 0, constant(INTEGERS, 0))
    products.sums = total
    products.add(builder.bitcast(operand, CODES), builder.extract_element(operand, ir.IntType(32)(0)))
    return products.total()


@intrinsic
def _fetch(_, array, index):
    def build(context, builder, signature, arguments):
        prefetch(builder, at(builder, context.make_array(array)(context, builder, arguments[0]).data, arguments[1]))

    return numba.void(array, numba.int64), build


@numba.njit(nogil=True)
def _read(data):
    total = 0
    for line in range(0, len(data), CACHE_LINE):
        _fetch(data, line + 4096)
        total += data[line]
    return total


def _best_on_every_core(function, arrays):
    with ThreadPoolExecutor(len(arrays)) as pool:
        return min(seconds(lambda: list(pool.map(function, arrays)), 1) for _ in range(7))


def floors():
    """Billions a second, on every core: of 8-bit multiply-adds (with VNNI), of float32 ones, and of bytes read."""
    cores = usable_cores()
    registers = [aligned_zeros((4096,), np.uint8) for _ in range(cores)]
    steps = cores * _CHAINS * _STEPS / 1e9
    floats = _chains(FLOATS, lambda builder, total, operand: build_fma(builder, operand, operand, total))
    rates = {"float32 multiply-adds": WIDTH * steps / _best_on_every_core(floats, registers)}
    if "VNNI" in dot_products().name:
        integers = _chains(INTEGERS, _add_dot_products)
        rates["8-bit multiply-adds"] = CODES.count * steps / _best_on_every_core(integers, registers)
    memory = [np.ones(10**9 // cores, np.uint8) for _ in range(cores)]
    return rates | {"bytes from memory": 1 / _best_on_every_core(_read, memory)}
