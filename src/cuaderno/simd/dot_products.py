"""Sums of products of 8-bit integers: the one thing that each processor does in its own way.

A vector of 64 codes holds 4 weights of each of 16 outputs. Each step multiplies them by the same 4 inputs, and adds
the 4 products to that output's sum. Integer sums are exact, so every class here gives the same result.
"""

from abc import ABC, abstractmethod
from functools import cache
from typing import Any, ClassVar

from llvmlite import ir

from cuaderno.simd.exact import INTEGERS, WIDTH, constant
from cuaderno.simd.processor import features
from cuaderno.simd.vectors import call_llvm, concatenate, shuffle, splat

CODES = ir.VectorType(ir.IntType(8), 4 * WIDTH)
_LARGEST_INPUT = 127


class DotProducts(ABC):
    """Writes the instructions for 16 sums of (code - zero point) × input. Codes are unsigned, and inputs signed."""

    name: ClassVar[str]
    # The tiles whose sums fit in the registers: for each number of rows, the vectors of outputs worked on at once.
    tiles: ClassVar[dict[int, int]]
    # About how many tokens it multiplies while the weights come from memory, for each bit of a weight.
    tokens_for_each_bit = 1.0

    def __init__(self, builder: Any, bits: int, zero_point: int, minus_inputs: Any) -> None:
        """`minus_inputs` is a vector of minus the sum of all the inputs to come."""
        self.builder = builder
        self.bits = bits
        self.zero_point = zero_point
        self.sums = constant(INTEGERS, 0)
        if not self.subtracts_zero_point(bits):
            # Σ (code - zero) × input = Σ code × input - zero × Σ input
            self.sums = builder.mul(minus_inputs, constant(INTEGERS, zero_point))

    @staticmethod
    def subtracts_zero_point(bits: int) -> bool:
        """Whether its instructions take signed weights."""
        return False

    def add(self, codes: Any, four_inputs: Any) -> None:
        """`four_inputs` is an int32 with an input in each byte."""
        if self.subtracts_zero_point(self.bits):
            codes = self.builder.sub(codes, constant(CODES, self.zero_point))
        self._add(codes, four_inputs)

    def total(self) -> Any:
        return self.sums

    @abstractmethod
    def _add(self, codes: Any, four_inputs: Any) -> None: ...

    def _by_register(self, instruction: str, result_type: Any, *vectors: Any) -> Any:
        """Runs an instruction on each register's worth of the vectors. `result_type` is that of one register."""
        registers = CODES.count * 8 // (result_type.count * result_type.element.width)
        parts = zip(*(self._split(vector, registers) for vector in vectors), strict=True)
        return concatenate(self.builder, [call_llvm(self.builder, instruction, result_type, *each) for each in parts])

    def _split(self, vector: Any, registers: int) -> list[Any]:
        size = vector.type.count // registers
        return [
            shuffle(self.builder, vector, range(start, start + size)) for start in range(0, vector.type.count, size)
        ]

    def _settled(self, vector: Any) -> Any:
        """For x86's 16 registers of 256 bits. LLVM would reorder the work on many sums, and then run out of registers.

        Empty assembly that claims to change the vector makes it finish this step here.
        """
        halves = self._split(vector, 2)
        kind = ir.FunctionType(halves[0].type, [halves[0].type])
        return concatenate(self.builder, [self.builder.asm(kind, "", "=x,0", [half], True) for half in halves])

    def _as_bytes(self, four_inputs: Any) -> Any:
        return self.builder.bitcast(splat(self.builder, four_inputs, WIDTH), CODES)


class Avx512Vnni(DotProducts):
    name = "AVX-512 VNNI"
    tiles: ClassVar = {1: 2, 2: 2, 4: 2, 6: 2}
    tokens_for_each_bit = 2.0
    register_bits = 512

    def _add(self, codes: Any, four_inputs: Any) -> None:
        register = ir.VectorType(ir.IntType(32), self.register_bits // 32)
        operands = self.sums, self.builder.bitcast(codes, INTEGERS), splat(self.builder, four_inputs, WIDTH)
        self.sums = self._by_register(f"llvm.x86.avx512.vpdpbusd.{self.register_bits}", register, *operands)


class AvxVnni(Avx512Vnni):
    name = "AVX-VNNI"
    tiles: ClassVar = {1: 2, 2: 2, 4: 1, 5: 1}
    tokens_for_each_bit = 1.0
    register_bits = 256

    def _add(self, codes: Any, four_inputs: Any) -> None:
        super()._add(codes, four_inputs)
        self.sums = self._settled(self.sums)


class Avx2(DotProducts):
    """Its instruction adds pairs of products into 16 bits. Those are added up for as long as they cannot overflow."""

    name = "AVX2"
    tiles: ClassVar = {1: 2, 2: 2, 3: 1}
    tokens_for_each_bit = 0.5
    _BYTES = ir.VectorType(ir.IntType(8), 32)
    _WORDS = ir.VectorType(ir.IntType(16), 16)
    _SUMS = ir.VectorType(ir.IntType(32), 8)

    def __init__(self, builder: Any, bits: int, zero_point: int, minus_inputs: Any) -> None:
        super().__init__(builder, bits, zero_point, minus_inputs)
        largest_weight = zero_point if self.subtracts_zero_point(bits) else 2**bits - 1
        self._room = (2**15 - 1) // (2 * largest_weight * _LARGEST_INPUT)
        self._pairs: Any = None
        self._pairs_added = 0

    @staticmethod
    def subtracts_zero_point(bits: int) -> bool:
        return bits == 8  # two products of unsigned 8-bit codes would overflow at once

    def _add(self, codes: Any, four_inputs: Any) -> None:
        inputs = self._as_bytes(four_inputs)
        if self.subtracts_zero_point(self.bits):  # the weights must be unsigned, so their signs move to the inputs
            inputs = self._by_register("llvm.x86.avx2.psign.b", self._BYTES, inputs, codes)
            codes = call_llvm(self.builder, f"llvm.abs.v{CODES.count}i8", CODES, codes, ir.IntType(1)(0))
        pairs = self._by_register("llvm.x86.avx2.pmadd.ub.sw", self._WORDS, codes, inputs)
        self._pairs = self._settled(self.builder.add(self._pairs, pairs)) if self._pairs_added else pairs
        self._pairs_added += 1
        if self._pairs_added == self._room:
            self.total()

    def total(self) -> Any:
        if self._pairs_added:
            ones = constant(self._pairs.type, 1)
            fours = self._by_register("llvm.x86.avx2.pmadd.wd", self._SUMS, self._pairs, ones)
            self.sums = self._settled(self.builder.add(self.sums, fours))
            self._pairs_added = 0
        return self.sums


class Arm64DotProduct(DotProducts):
    name = "arm64 dot product"
    tiles: ClassVar = {1: 2, 2: 2, 4: 1}

    @staticmethod
    def subtracts_zero_point(bits: int) -> bool:
        return True

    def _add(self, codes: Any, four_inputs: Any) -> None:
        register = ir.VectorType(ir.IntType(32), 4)
        operands = self.sums, codes, self._as_bytes(four_inputs)
        self.sums = self._by_register("llvm.aarch64.neon.sdot.v4i32.v16i8", register, *operands)


class Plain(DotProducts):
    """The definition, for any processor."""

    name = "plain code"
    tiles: ClassVar = {1: 1}
    tokens_for_each_bit = 0.0

    @staticmethod
    def subtracts_zero_point(bits: int) -> bool:
        return True

    def _add(self, codes: Any, four_inputs: Any) -> None:
        builder = self.builder
        wide = ir.VectorType(ir.IntType(32), CODES.count)
        products = builder.mul(builder.sext(codes, wide), builder.sext(self._as_bytes(four_inputs), wide))
        for place in range(4):
            self.sums = builder.add(self.sums, shuffle(builder, products, range(place, CODES.count, 4)))


@cache
def dot_products() -> type[DotProducts]:
    """The fastest that the processor has."""
    available = features()
    if {"avx512vnni", "avx512bw"} <= available:
        return Avx512Vnni
    if "avxvnni" in available:
        return AvxVnni
    if "avx2" in available:
        return Avx2
    return Arm64DotProduct if "dotprod" in available else Plain
