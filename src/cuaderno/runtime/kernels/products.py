"""The two matrix products of attention, in float32: queries by a page's keys, and weights by its values."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from cuaderno.runtime.formats import Floats
from cuaderno.simd.compiling import internal_no_alloc
from cuaderno.simd.exact import FLOATS, WIDTH, build_fma, constant
from cuaderno.simd.halves import HALF_BITS, widen
from cuaderno.simd.memory import BYTE, CACHE_LINE, at, prefetch
from cuaderno.simd.processor import features
from cuaderno.simd.vectors import splat

_INT64 = ir.IntType(64)
_ROWS = 4  # in a tile
_VECTORS = 4 if "avx512f" in features() else 1  # in each row of a tile: as many as leave its sums in registers
_FEWER_VECTORS = min(2, _VECTORS)


@internal_no_alloc
def multiply_add(totals: Floats, left: Floats, right: int, depth: int, width: int, is_first: bool, ahead: int) -> None:
    """totals[:, :width] += left[:, :depth] × right. Each total takes its products one by one, in order, fused.

    `right` is the address of (depth, width) float16s, and `ahead` that of the next ones, which are fetched meanwhile.
    If `is_first`, the totals start from 0. It may work on 3 rows more than the arrays have.
    """
    row = 0
    while row < len(totals):
        is_alone = len(totals) - row <= 2
        column = 0
        while column < width:
            tile = totals[row:, column:], left[row:], right + 2 * column, 2 * width, depth, is_first, ahead + 2 * column
            if is_alone:
                column += _wide_row(tile) if width - column >= 4 * WIDTH else _narrow_row(tile)
            else:
                column += _wide_tile(tile) if width - column >= _VECTORS * WIDTH else _narrow_tile(tile)
        row += 1 if is_alone else _ROWS


def _tile(rows: int, vectors: int) -> Any:
    """A function that does so many rows and vectors of the product, and returns its number of columns."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        totals, left, right, right_stride, depth, is_first, ahead = cgutils.unpack_tuple(builder, arguments[0])
        total_rows = _row_pointers(context, builder, signature.args[0][0], totals, rows)
        left_rows = _row_pointers(context, builder, signature.args[0][1], left, rows)
        right, ahead = (builder.inttoptr(address, BYTE.as_pointer()) for address in (right, ahead))

        places = [[at(builder, row, 4 * WIDTH * vector, FLOATS) for vector in range(vectors)] for row in total_rows]
        sums = [[_first_sum(builder, place, is_first) for place in row] for row in places]
        with cgutils.for_range(builder, depth) as step:
            offset = builder.mul(step.index, right_stride)
            for line in range(0, 2 * WIDTH * vectors, CACHE_LINE):
                prefetch(builder, at(builder, at(builder, ahead, offset), line))
            halves = [at(builder, at(builder, right, offset), 2 * WIDTH * each, HALF_BITS) for each in range(vectors)]
            right_row = [widen(builder, builder.load(pointer, align=2)) for pointer in halves]
            for left_row, its_sums in zip(left_rows, sums, strict=True):
                factor = splat(builder, builder.load(builder.gep(left_row, [step.index])), WIDTH)
                for vector, total in zip(right_row, its_sums, strict=True):
                    builder.store(build_fma(builder, factor, vector, builder.load(total)), total)
        for its_places, its_sums in zip(places, sums, strict=True):
            for place, total in zip(its_places, its_sums, strict=True):
                builder.store(builder.load(total), place, align=4)
        return _INT64(vectors * WIDTH)

    return intrinsic(lambda _, tile: (types.int64(tile), build))


def _row_pointers(context: Any, builder: Any, array_type: Any, array: Any, rows: int) -> list[Any]:
    array = context.make_array(array_type)(context, builder, array)
    stride = builder.extract_value(array.strides, 0)
    return [at(builder, array.data, builder.mul(stride, _INT64(row)), FLOATS.element) for row in range(rows)]


def _first_sum(builder: Any, place: Any, is_first: Any) -> Any:
    start = builder.select(is_first, constant(FLOATS, 0.0), builder.load(place, align=4))
    return cgutils.alloca_once_value(builder, start)


_wide_tile, _narrow_tile = _tile(_ROWS, _VECTORS), _tile(_ROWS, _FEWER_VECTORS)
_wide_row, _narrow_row = _tile(1, 4), _tile(1, 2)
