"""The explorer in a real browser, for the tests and the benchmark."""

import os
import shutil
import threading
from contextlib import contextmanager

import uvicorn

from cuaderno.explorer import create_app, listen

TOKEN = "0123456789abcdef"


@contextmanager
def serving(library, port=0, token=TOKEN):
    """Yields the address, without the token."""
    with listen(port) as listener:
        config = uvicorn.Config(create_app(library, token), log_level="critical", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def launched(name="chromium"):
    """The Chromium in CUADERNO_TEST_BROWSER or on PATH, or else Playwright's own; or the Firefox on PATH."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if name == "firefox":
            path = shutil.which("firefox-esr") or shutil.which("firefox")
            browser = playwright.firefox.launch(channel="moz-firefox", executable_path=path)
        else:
            path = (
                os.environ.get("CUADERNO_TEST_BROWSER") or shutil.which("chromium") or shutil.which("chromium-browser")
            )
            browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()
