import pytest

from cuaderno import NGramModel


def wrapped_by_numba(cause):
    error = SystemError("returned a result with an exception set")
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (KeyboardInterrupt(), 130, "interrupted"),
        (wrapped_by_numba(wrapped_by_numba(KeyboardInterrupt())), 130, "interrupted"),
        (MemoryError(), 1, "Error: there is not enough memory"),
        (wrapped_by_numba(MemoryError()), 1, "Error: there is not enough memory"),
        (wrapped_by_numba(None), 1, "Error: compiled code failed"),
        (EOFError("Ran out of input"), 1, "Error: a file ended before it should"),
    ],
)
def test_only_ctrl_c_counts_as_an_interrupt(cuaderno, monkeypatch, error, status, message):
    def fail(*arguments):
        raise error

    monkeypatch.setattr(NGramModel, "piece", fail)
    result = cuaderno("generate")
    assert (result.exit_code, message in result.stderr.strip().splitlines()[-1]) == (status, True)
