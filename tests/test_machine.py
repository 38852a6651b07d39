import pytest

from cuaderno import machine


@pytest.mark.parametrize(
    ("quota", "variable", "threads"),
    [("max 100000", "", 8), ("250000 100000", "", 2), ("50000 100000", "0", 1), ("200000 100000", "3,1", 3)],
)
def test_a_thread_for_each_core_that_a_container_may_use(tmp_path, monkeypatch, quota, variable, threads):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(machine, "_CONTAINER_TIME", tmp_path / "cpu.max")
    monkeypatch.setattr(machine, "usable_cores", lambda: 16)
    monkeypatch.setattr("psutil.cpu_count", lambda logical: 16 if logical else 8)
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    assert machine.default_threads() == threads
