"""The processor that kernels are compiled for."""

import platform
from functools import cache

import numba
from numba.core.codegen import get_host_cpu_features


@cache
def features() -> frozenset[str]:
    """The instruction sets that Numba may use, by LLVM's names. NUMBA_CPU_FEATURES sets them."""
    chosen = numba.config.CPU_FEATURES
    listed = get_host_cpu_features() if chosen is None else chosen
    return frozenset(name[1:] for name in listed.split(",") if name.startswith("+"))


def is_x86() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64")


def is_arm64() -> bool:
    return platform.machine().lower() in ("aarch64", "arm64")
