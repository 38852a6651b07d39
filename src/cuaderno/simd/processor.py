"""The processor that kernels are compiled for."""

import platform
from functools import cache

import llvmlite.binding as llvm
import numba
from numba.core.codegen import get_host_cpu_features

_SUM_OF_PRODUCTS = """
declare i32 @llvm.vector.reduce.add.v16i32(<16 x i32>)

define i32 @sum_of_products(<16 x i8> %a, <16 x i8> %b) {
  %wide_a = sext <16 x i8> %a to <16 x i32>
  %wide_b = sext <16 x i8> %b to <16 x i32>
  %products = mul <16 x i32> %wide_a, %wide_b
  %sum = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %products)
  ret i32 %sum
}
"""


@cache
def features() -> frozenset[str]:
    """The instruction sets that Numba may use, by LLVM's names. NUMBA_CPU_FEATURES sets them."""
    chosen = numba.config.CPU_FEATURES
    listed = get_host_cpu_features() if chosen is None else chosen
    names = {name[1:] for name in listed.split(",") if name.startswith("+")}
    if is_arm64() and _has_arm64_dot_product(numba.config.CPU_NAME or llvm.get_host_cpu_name(), listed):
        names.add("dotprod")
    return frozenset(names)


def _has_arm64_dot_product(processor: str, listed_features: str) -> bool:
    """On arm64, LLVM lists only a few features, and takes the rest from the processor's name. Its code tells."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(processor, listed_features)
    return "sdot" in machine.emit_assembly(llvm.parse_assembly(_SUM_OF_PRODUCTS))


def is_x86() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64")


def is_arm64() -> bool:
    return platform.machine().lower() in ("aarch64", "arm64")
