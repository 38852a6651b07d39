"""A linear layer, outputs = inputs × weightsᵀ + bias, with both sides quantised. Nearly all the time is spent here.

An output starts from its bias. Then, for each group of inputs in turn:

    output = fma(Σ (weight's code - zero point) × input's code, weight's scale × input's scale, output)

The sum is of integers, so it has no order, and the rest has only one. That is why a row's bits depend neither on its
neighbours nor on the processor.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from cuaderno.runtime.activations import INPUT_BLOCK, QuantizedRows, Rows
from cuaderno.runtime.formats import PANEL, VECTOR_BYTES, VECTORS_IN_A_BLOCK, Floats, Matrix, WeightFormat, bit_fields
from cuaderno.runtime.kernels.quantizing import field_pointer
from cuaderno.runtime.tasks import Task, share_of
from cuaderno.simd.compiling import called_by_address
from cuaderno.simd.dot_products import CODES, dot_products
from cuaderno.simd.exact import FLOATS, INTEGERS, WIDTH, build_fma, constant
from cuaderno.simd.halves import HALF_BITS, widen
from cuaderno.simd.memory import CACHE_LINE, at, prefetch
from cuaderno.simd.vectors import splat

_TILES = dot_products().tiles
_TALLEST_TILE = max(_TILES)
_ROWS_IN_ONE_SWEEP = max([0, *(rows for rows, vectors in _TILES.items() if vectors * WIDTH == PANEL)])
_LEAD = 4096  # bytes by which prefetching stays ahead
_INT32, _INT64, _FLOAT = ir.IntType(32), ir.IntType(64), ir.FloatType()


@called_by_address
def linear(task: Task, inputs: QuantizedRows, weights: Matrix, bias: Floats, outputs: Rows) -> None:
    rows = inputs.used[0]
    tiles = (rows + _TALLEST_TILE - 1) // _TALLEST_TILE
    for index in share_of(task, len(weights.panels) if rows else 0):
        panel = weights.panels[index]
        # Every tile of rows reads the whole panel. Meanwhile, each fetches its share of the next one from memory.
        share = panel.size // tiles
        lead = _LEAD if rows <= _ROWS_IN_ONE_SWEEP else _LEAD + panel.size
        row = 0
        for tile in range(tiles):
            ahead = lead + tile * share
            least_rows = (rows - row + tiles - tile - 1) // (tiles - tile)
            row += _multiply_tile(
                weights.format,
                least_rows,
                inputs.blocks[row:],
                panel,
                bias[index * PANEL :],
                outputs.values[row:, index * PANEL :],
                ahead,
                CACHE_LINE // tiles,
            )


@intrinsic
def _multiply_tile(
    _: Any, form: Any, least_rows: Any, inputs: Any, panel: Any, bias: Any, outputs: Any, ahead: Any, pace: Any
) -> Any:
    """One panel's outputs, for `least_rows` rows or a few more. Returns how many it did.

    For each cache line of the panel that it reads, it prefetches `pace` bytes, from `ahead` bytes into the panel on.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(signature.args[2:6], arguments[2:6], strict=True)
        arrays = [context.make_array(kind)(context, builder, array) for kind, array in pairs]
        tile = _Tile(builder, form.value, *arrays)
        done = cgutils.alloca_once(builder, _INT64)
        shorter = 0
        for rows, vectors in _TILES.items():
            is_too_tall = builder.icmp_signed("<=", arguments[1], _INT64(shorter))
            is_too_short = builder.icmp_signed(">", arguments[1], _INT64(rows))
            with builder.if_then(builder.not_(builder.or_(is_too_tall, is_too_short))):
                tile.multiply(rows, vectors, *arguments[6:])
                builder.store(_INT64(rows), done)
            shorter = rows
        return builder.load(done)

    return types.int64(form, types.int64, inputs, panel, bias, outputs, types.int64, types.int64), build


class _Tile:
    """Writes the instructions for a few rows by one or two vectors of outputs, whose sums stay in registers."""

    def __init__(self, builder: Any, form: WeightFormat, inputs: Any, panel: Any, bias: Any, outputs: Any) -> None:
        self._builder = builder
        self._format = form
        self._inputs, self._panel, self._bias, self._outputs = inputs, panel, bias, outputs

    def multiply(self, rows: int, vectors: int, ahead: Any, pace: Any) -> None:
        builder = self._builder
        sweeps = PANEL // (vectors * WIDTH)
        lines = -(-self._format.block_bytes // (CACHE_LINE * sweeps))
        next_line = cgutils.alloca_once_value(builder, at(builder, self._panel.data, ahead))
        with cgutils.for_range(builder, _INT64(sweeps)) as sweep:
            columns = [builder.add(self._times(sweep.index, vectors), _INT64(vector)) for vector in range(vectors)]
            biases = [builder.load(self._floats(self._bias.data, column), align=4) for column in columns]
            totals = [[cgutils.alloca_once_value(builder, bias) for bias in biases] for _ in range(rows)]
            with cgutils.for_range(builder, builder.extract_value(self._panel.shape, 0)) as block:
                for _ in range(lines):
                    line = builder.load(next_line)
                    prefetch(builder, line)
                    builder.store(at(builder, line, pace), next_line)
                self._add_block(block.index, columns, totals)
            for row, its_totals in enumerate(totals):
                for column, total in zip(columns, its_totals, strict=True):
                    builder.store(builder.load(total), self._floats(self._row(self._outputs, row), column), align=4)

    def _add_block(self, index: Any, columns: list[Any], totals: list[list[Any]]) -> None:
        builder, form = self._builder, self._format
        weights = at(builder, self._panel.data, self._times(index, form.block_bytes))
        offset = self._times(index, INPUT_BLOCK.itemsize)
        inputs = [at(builder, self._row(self._inputs, row), offset) for row in range(len(totals))]

        for group in range(form.groups):
            sums = self._integer_sums(weights, inputs, columns, group)
            weight_scales = [self._halves(weights, group, column) for column in columns]
            for block, its_sums, its_totals in zip(inputs, sums, totals, strict=True):
                input_scale = self._field(block, "scale", _FLOAT)
                for integers, weight_scale, total in zip(its_sums, weight_scales, its_totals, strict=True):
                    self._add_to(total, builder.sitofp(integers, FLOATS), builder.fmul(weight_scale, input_scale))
        if form.has_offsets:
            offsets = [self._halves(weights, form.groups, column) for column in columns]
            for block, its_totals in zip(inputs, totals, strict=True):
                for weight_offset, total in zip(offsets, its_totals, strict=True):
                    self._add_to(total, weight_offset, self._field(block, "scaled_sum", _FLOAT))

    def _integer_sums(self, weights: Any, inputs: list[Any], columns: list[Any], group: int) -> list[list[Any]]:
        builder, form = self._builder, self._format
        sums = [
            [dot_products()(builder, form.bits, form.zero_point, self._minus_sum(block, group)) for _ in columns]
            for block in inputs
        ]
        vectors_in_a_group = VECTORS_IN_A_BLOCK // form.groups
        for vector in range(group * vectors_in_a_group, (group + 1) * vectors_in_a_group):
            codes = [self._codes(weights, column, vector) for column in columns]
            for block, its_sums in zip(inputs, sums, strict=True):
                four_inputs = builder.load(at(builder, block, 4 * vector, _INT32), align=4)
                for products, its_codes in zip(its_sums, codes, strict=True):
                    products.add(its_codes, four_inputs)
        return [[products.total() for products in its_sums] for its_sums in sums]

    def _minus_sum(self, block: Any, group: int) -> Any:
        whole, first_half = self._field(block, "minus_sum", _INT32), self._field(block, "minus_first_half", _INT32)
        if self._format.groups == 1:
            return whole
        return self._builder.sub(whole, first_half) if group else first_half

    def _codes(self, weights: Any, column: Any, vector: int) -> Any:
        """A byte for each code. No processor here shifts bytes, so four are shifted at once, and then masked."""
        builder, bits = self._builder, self._format.bits
        stored_vectors = at(builder, weights, self._times(column, bits * VECTOR_BYTES))
        codes = constant(INTEGERS, 0)
        for field in bit_fields(bits, vector):
            stored = builder.load(at(builder, stored_vectors, field.stored_vector * VECTOR_BYTES, INTEGERS), align=4)
            distance = field.code_shift - field.stored_shift
            moved = (builder.shl if distance > 0 else builder.lshr)(stored, constant(INTEGERS, abs(distance)))
            in_each_byte = ((2**field.width - 1) << field.code_shift) * 0x01010101
            codes = builder.or_(codes, builder.and_(moved, constant(INTEGERS, in_each_byte)))
        return builder.bitcast(codes, CODES)

    def _halves(self, weights: Any, number: int, column: Any) -> Any:
        """One of the lists of float16s that follow a block's codes."""
        builder = self._builder
        numbers = at(builder, weights, self._format.code_bytes + number * 2 * PANEL)
        return widen(builder, builder.load(at(builder, numbers, self._times(column, 2 * WIDTH), HALF_BITS), align=2))

    def _field(self, block: Any, name: str, kind: Any) -> Any:
        """Of a block of inputs, in every lane."""
        return splat(self._builder, self._builder.load(field_pointer(self._builder, block, name, kind), align=4), WIDTH)

    def _add_to(self, total: Any, a: Any, b: Any) -> None:
        self._builder.store(build_fma(self._builder, a, b, self._builder.load(total)), total)

    def _row(self, array: Any, row: int) -> Any:
        return at(self._builder, array.data, self._times(self._builder.extract_value(array.strides, 0), row))

    def _floats(self, base: Any, column: Any) -> Any:
        return at(self._builder, base, self._times(column, VECTOR_BYTES), FLOATS)

    def _times(self, value: Any, factor: int) -> Any:
        return self._builder.mul(value, _INT64(factor))
