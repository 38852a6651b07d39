"""The explorer in a real Chromium, for the tests and the benchmark."""

import os
import shutil
import threading
from contextlib import contextmanager

import uvicorn

from cuaderno.explorer import create_app, listen


@contextmanager
def serving(library):
    with listen(0) as listener:
        server = uvicorn.Server(uvicorn.Config(create_app(library), log_level="critical", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def chromium():
    """The one in CUADERNO_TEST_BROWSER or on PATH; otherwise Playwright's own."""
    from playwright.sync_api import sync_playwright

    path = os.environ.get("CUADERNO_TEST_BROWSER") or shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
