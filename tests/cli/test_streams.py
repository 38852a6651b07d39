"""Text goes through a pipe unharmed, whatever the system's code page."""

import io
import os
import subprocess
import sys

import pytest

from cuaderno.cli import streams
from cuaderno.cli.flags import inputs
from tests.helpers import COMMAND

QUESTION = "¿Qué es la energía?"


def pipe_in(monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), encoding="cp1252"))


def test_redirected_output_is_utf_8():
    # Windows has a narrow code page anyway. These settings give any other system ASCII.
    narrow = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": ""}
    note = "La resistencia del cable es de 5 Ω, según el manual."
    result = subprocess.run([*COMMAND, "summarize", "-"], input=note.encode(), capture_output=True, env=narrow)
    assert note in result.stdout.decode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_piped_lines_are_read_in_their_own_encoding(monkeypatch, encoding):
    pipe_in(monkeypatch, f"{QUESTION}\r\n\r\n/undo\r\nEl niño comió".encode(encoding))
    assert [line.strip() for line in inputs.stdin_lines()] == [QUESTION, "", "/undo", "El niño comió"]


@pytest.mark.parametrize(
    ("console", "encoding"), [("cp850", "cp850"), ("cp437", "cp437"), ("cp850", "cp1252"), ("cp65001", "utf-8")]
)
def test_input_may_be_in_the_consoles_code_page(monkeypatch, console, encoding):
    monkeypatch.setattr(inputs, "_console_encoding", lambda: console)
    pipe_in(monkeypatch, f"{QUESTION}\r\n".encode(encoding))
    assert inputs.read_stdin() == QUESTION


@pytest.mark.windows
def test_colours_are_switched_on_in_a_console():
    program = f"""
import ctypes, msvcrt, sys
from {streams.__name__} import prepare_standard_streams
sys.stdout = open("CONOUT$", "w")
console, mode = ctypes.c_void_p(msvcrt.get_osfhandle(sys.stdout.fileno())), ctypes.c_ulong()
ctypes.windll.kernel32.SetConsoleMode(console, 3)  # as the old console starts
prepare_standard_streams()
ctypes.windll.kernel32.GetConsoleMode(console, ctypes.byref(mode))
sys.exit(mode.value)
"""
    obeys_escape_codes = 4
    result = subprocess.run([sys.executable, "-c", program], creationflags=subprocess.CREATE_NO_WINDOW)
    assert result.returncode == 3 | obeys_escape_codes
