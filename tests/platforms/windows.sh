#!/usr/bin/env bash
# `make test-windows`: Windows' own Python and wheels, under Wine, on x86 Linux.
set -euo pipefail
cd "$(dirname "$0")/../.."
PLATFORM=windows
source tests/platforms/common.sh

debian="apt-get install wine wine64 binutils-mingw-w64-x86-64"
require wine "$debian"
require x86_64-w64-mingw32-ld "$debian"

export WINEPREFIX="$HERE/prefix" WINEDEBUG=-all
export LC_ALL=C.UTF-8  # for Wine to read file names by. Python still gets a code page, 1252
# Wine's C library lacks functions that NumPy needs, so Microsoft's comes first. Mono and Gecko are not wanted.
export WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml="
trap 'wineserver --kill || true' EXIT

# Through pipes, since Wine cannot always give Python a terminal or a file as a standard stream.
their_python() {
    true | wine "$HERE/python/python.exe" "$@" 2>&1 | cat
}

their_path() {
    echo "Z:$1"
}

commands() {
    same_results_as_here windows "$@"
}

from_conda_forge "$HERE/python" win-64 python=3.11 ucrt vc14_runtime
rm -rf "${HERE:?}/python/lib"  # micromamba puts pip there, and to Wine that is the same name as Lib
install_wheels "$HERE/python/Lib/site-packages" x86_64-pc-windows-msvc

# Wheels that are written in Rust take random bytes from a library that Wine 8 lacks. This one forwards to the old call.
random_bytes="$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
[ -e "$random_bytes" ] || wineboot --init
[ -e "$random_bytes" ] || x86_64-w64-mingw32-ld --shared --entry 0 -o "$random_bytes" tests/platforms/bcryptprimitives.def

run_parts "$@"
