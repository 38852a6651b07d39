# What windows.sh and arm64.sh share. Each sets PLATFORM, and defines `their_python`, `their_path` and `commands`.
# shellcheck shell=bash

HERE="$PWD/.cache/$PLATFORM"
OUR_PYTHON="${VENV:-.venv}/bin/python"
unset "${!ANTHROPIC_@}" PYTHONPATH PYTHONDONTWRITEBYTECODE

# require PROGRAM HOW_TO_GET_IT
require() {
    command -v "$1" >/dev/null || { echo "$1 is missing: $2" >&2; exit 1; }
}

# from_conda_forge FOLDER PLATFORM PACKAGE...
from_conda_forge() {
    [ -e "$1/.installed" ] && return
    require micromamba "see https://mamba.readthedocs.io"
    rm -rf "$1"
    micromamba create --quiet --yes --prefix "$1" --platform "$2" -c conda-forge "${@:3}"
    touch "$1/.installed"
}

# install_wheels SITE_PACKAGES PLATFORM. Unlike pip, uv can follow another system's requirements.
install_wheels() {
    [ "$1/.installed" -nt pyproject.toml ] && return
    from_conda_forge "$PWD/.cache/uv" linux-64 uv
    .cache/uv/bin/uv pip install --quiet --python "$OUR_PYTHON" --python-version 3.11 --python-platform "$2" \
        --only-binary :all: --target "$1" --editable . --group test
    touch "$1/.installed"
}

# The settings are those of `make test`.
quick_tests() {
    NUMBA_OPT=1 NUMBA_LOOP_VECTORIZE=0 NUMBA_CACHE_DIR="$(their_path "$HERE/numba-quick")" \
        their_python -m pytest -m "not full" -p no:cacheprovider --numprocesses "${JOBS:-auto}" --maxschedchunk 8 "$@"
}

# same_results_as_here NAME [STEP...]: every text, digest and packed file must be the one that this machine gives.
# This machine goes first, and so downloads the models for both.
same_results_as_here() {
    local models
    "$OUR_PYTHON" tests/platforms/as_a_user.py "$HERE/expected.txt" "${@:2}"
    models=$("$OUR_PYTHON" -c "from huggingface_hub import constants; print(constants.HF_HUB_CACHE)")
    HF_HUB_CACHE="$(their_path "$models")" HF_HUB_OFFLINE=1 NUMBA_CACHE_DIR="$(their_path "$HERE/numba-$1")" \
        their_python tests/platforms/as_a_user.py "$(their_path "$HERE/$1.txt")" "${@:2}"
    diff -u "$HERE/expected.txt" "$HERE/$1.txt"
    echo "$1: the same results as on this machine"
}

# With no arguments, both parts. `tests` hands the rest to pytest, and `commands` to as_a_user.py.
run_parts() {
    case "${1:-}" in
        "") quick_tests; commands ;;
        tests) quick_tests "${@:2}" ;;
        commands) commands "${@:2}" ;;
        *) echo "usage: $0 [tests [PYTEST ARGUMENT...] | commands [STEP...]]" >&2; exit 2 ;;
    esac
}
