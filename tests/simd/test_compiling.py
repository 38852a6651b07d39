import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from cuaderno import CuadernoError, simd

# The quickest kernel to compile.
PROGRAM = """
import numpy
from cuaderno.sampling.kernels.penalties import add_bias
add_bias(logits := numpy.zeros(2), numpy.array([1]), numpy.array([5.0]))
print(logits.tolist(), "from the cache" if add_bias.stats.cache_hits else "compiled")
"""


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 4] ^= 0xFF
    path.write_bytes(data)


def test_a_damaged_cache_is_rebuilt(tmp_path):
    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment, text=True).strip()

    run()
    (index,), (code,) = tmp_path.rglob("*.nbi"), tmp_path.rglob("*.nbc")
    for damage in (lambda: index.write_bytes(b""), lambda: flip_a_byte(code)):
        damage()
        assert run() == "[0.0, 5.0] compiled"
    assert run() == "[0.0, 5.0] from the cache"


def test_code_that_another_process_filed_under_the_same_name_is_not_run(tmp_path):
    def run(dtype):
        program = PROGRAM.replace("numpy.zeros(2)", f"numpy.zeros(2, '{dtype}')")
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", program], env=environment, text=True).strip()

    run("float64")
    run("float32")
    first, second = sorted(tmp_path.rglob("*.nbc"))
    first.write_bytes(second.read_bytes())
    assert run("float64") == "[0.0, 5.0] compiled"


@pytest.mark.parametrize("version", [(0, 60), simd.FIRST_UNTESTED_NUMBA, (1, 0)])
def test_another_numba_is_refused_with_the_requirement_that_the_package_declares(version):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    (requirement,) = (line for line in project["dependencies"] if line.startswith("numba"))
    with pytest.raises(CuadernoError, match=f'pip install "{requirement}"'):
        simd.check_numba_version(version)


def test_the_caches_paths_leave_room_under_windows_limit(tmp_path):
    subprocess.run([sys.executable, "-c", PROGRAM], env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, check=True)
    assert 0 < max(len(str(path.relative_to(tmp_path))) for path in tmp_path.rglob("*.nb?")) <= 40
