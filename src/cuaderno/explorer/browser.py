"""Opening the page in a browser. Other users can read a browser's command line, so the token is never on it."""

import html
import os
import platform
import secrets
import socket
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

_CONNECTIONS = Path("/proc/net/tcp")  # Linux lists each one here, with the user who made it
_ROOT = 0


@contextmanager
def opened_in_browser(address: str) -> Iterator[None]:
    """`address` has the token. The browser gets another, which leads there for this user alone."""
    # On Linux a file would not do: a snap has a /tmp of its own, and under WSL the browser is Windows'.
    way_in = _private_redirect if os.access(_CONNECTIONS, os.R_OK) else _private_file
    with way_in(address) as first_address:
        # In a thread, since opening waits for a browser that runs in the terminal.
        threading.Thread(target=webbrowser.open, args=(first_address,), daemon=True).start()
        yield


@contextmanager
def _private_file(address: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="cuaderno-", ignore_cleanup_errors=True) as folder:
        page, target = Path(folder) / "open.html", html.escape(address)
        page.write_text(f'<meta http-equiv="refresh" content="0;url={target}"><a href="{target}">Cuaderno Vivo</a>')
        yield page.as_uri()


@contextmanager
def _private_redirect(address: str) -> Iterator[str]:
    """It gives the token once, to a program of this user's. Anyone else is sent to the page without it."""
    path = f"/{secrets.token_hex(16)}"
    first_use = threading.Lock()

    class Redirect(BaseHTTPRequestHandler):
        timeout = 10  # seconds

        def do_GET(self) -> None:
            is_invited = secrets.compare_digest(self.path.encode(), path.encode()) and _is_this_users(self.connection)
            gets_the_token = is_invited and first_use.acquire(blocking=False)
            self.send_response(HTTPStatus.SEE_OTHER)
            self.send_header("Location", address if gets_the_token else address.partition("?")[0])
            self.end_headers()

        def log_message(self, *_: Any, **__: Any) -> None:
            pass

    with _QuietServer(("127.0.0.1", 0), Redirect) as server:
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}{path}"
        finally:
            server.shutdown()


class _QuietServer(ThreadingTCPServer):
    daemon_threads = True

    def handle_error(self, *_: Any, **__: Any) -> None:
        """A browser may hang up at any moment, which needs no traceback."""


def _is_this_users(connection: socket.socket) -> bool:
    user = _user_behind(connection)
    # Under WSL, a connection from Windows has no Linux user, or comes through a relay of root's.
    is_from_windows = "microsoft" in platform.release().lower() and user in (None, _ROOT)
    return user == os.getuid() or is_from_windows


def _user_behind(connection: socket.socket) -> int | None:
    """Who made the other end."""
    ends = [_as_listed(*connection.getpeername()), _as_listed(*connection.getsockname())]
    for line in _CONNECTIONS.read_text().splitlines():
        columns = line.split()
        if columns[1:3] == ends:
            return int(columns[7])
    return None


def _as_listed(host: str, port: int) -> str:
    """127.0.0.1:80 is 0100007F:0050."""
    return f"{int.from_bytes(socket.inet_aton(host), sys.byteorder):08X}:{port:04X}"
