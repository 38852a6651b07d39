#!/usr/bin/env bash
# `make test-arm64`: Python and wheels for arm64 Linux, under QEMU, on x86 Linux.
set -euo pipefail
cd "$(dirname "$0")/../.."
PLATFORM=arm64
source tests/platforms/common.sh

export QEMU_EXECVE="$HERE/qemu/bin/qemu-execve-aarch64"  # this build also emulates the processes that a test starts
export QEMU_LD_PREFIX="$HERE/python/aarch64-conda-linux-gnu/sysroot"
export QEMU_CPU=neoverse-n1  # as in a Graviton 2
# QEMU itself aborts in a worker that this test forks, and the test then waits for ever.
export PYTEST_ADDOPTS="--deselect tests/sampling/test_sharing.py::test_workers_repeat_a_seed_and_share_no_unseeded_stream[fork]"

their_python() {
    "$QEMU_EXECVE" "$HERE/python/bin/python3.11" "$@"
}

their_path() {
    echo "$1"
}

# Plain code gives the same results, so only this shows that the other was tested.
require_kernels() {
    their_python -c "from cuaderno.simd.dot_products import dot_products as d; assert d().name == '$1', d().name"
}

commands() {
    require_kernels "arm64 dot product"
    same_results_as_here neoverse-n1 "$@"
    QEMU_CPU=cortex-a72  # as in a Raspberry Pi 4
    require_kernels "plain code"
    same_results_as_here cortex-a72 digests ngram model
}

from_conda_forge "$HERE/qemu" linux-64 qemu-execve-aarch64
from_conda_forge "$HERE/python" linux-aarch64 python=3.11 sysroot_linux-aarch64=2.34 libstdcxx libgomp
install_wheels "$HERE/python/lib/python3.11/site-packages" aarch64-manylinux_2_34

run_parts "$@"
