import io
import logging
import re

from cuaderno.cli.app import _notices_on_stderr
from cuaderno.language.progress import progress_bar


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_bar_within_a_bar_shares_its_display_and_a_message_gets_its_own_line(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    with _notices_on_stderr(), progress_bar() as outer:
        outer("index", 0, 1)
        with progress_bar() as inner:
            inner("fetch", 3, 9)
            logging.getLogger("cuaderno").info("Packing it.")
    shown = terminal.getvalue()
    assert shown.count("\x1b[?25l") == 1  # each display hides the cursor once
    assert re.search(r"(\x1b\[2K|\n|^|\?25l)Packing it\.\n", shown)
