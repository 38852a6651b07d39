"""The browser reaches the page with its token, which is never on a command line."""

import os
from contextlib import contextmanager
from pathlib import Path
from queue import Queue
from urllib.parse import urlparse
from urllib.request import url2pathname

import httpx2
import pytest

from cuaderno.explorer import browser, opened_in_browser

PAGE = "http://127.0.0.1:1/"
WITH_TOKEN = f"{PAGE}?token=secret"
WSL = "5.15.167.4-microsoft-standard-WSL2"


@pytest.fixture
def given_to_the_browser(monkeypatch):
    opened = Queue()
    monkeypatch.setattr("webbrowser.open", opened.put)

    @contextmanager
    def start():
        with opened_in_browser(WITH_TOKEN):
            address = opened.get(timeout=10)
            assert "secret" not in address
            yield address

    return start


@pytest.fixture
def private_file(given_to_the_browser, monkeypatch, tmp_path):
    monkeypatch.setattr(browser, "_CONNECTIONS", tmp_path / "not on this system")
    with given_to_the_browser() as address:
        yield (file := Path(url2pathname(urlparse(address).path)))
    assert not file.exists()


def leads_to(address):
    return httpx2.get(address, trust_env=False).headers["location"]


@pytest.mark.linux
def test_a_browser_that_can_read_none_of_our_files_is_led_to_the_token_once(given_to_the_browser):
    with given_to_the_browser() as address:
        assert address.startswith("http://127.0.0.1:")
        assert [leads_to(f"{address}0"), leads_to(address), leads_to(address)] == [PAGE, WITH_TOKEN, PAGE]
    with pytest.raises(httpx2.ConnectError):
        leads_to(address)


@pytest.mark.linux
@pytest.mark.parametrize("release", ["6.8.0-generic", WSL])
def test_another_user_gets_no_token_and_does_not_use_it_up(given_to_the_browser, monkeypatch, release):
    monkeypatch.setattr("platform.release", lambda: release)
    with given_to_the_browser() as address:
        with monkeypatch.context() as patch:
            patch.setattr(browser, "_user_behind", lambda connection: os.getuid() + 1)
            assert leads_to(address) == PAGE
        assert leads_to(address) == WITH_TOKEN


@pytest.mark.linux
@pytest.mark.parametrize(("release", "expected"), [("6.8.0-generic", PAGE), (WSL, WITH_TOKEN)])
def test_a_connection_of_no_linux_user_is_trusted_only_under_wsl(given_to_the_browser, monkeypatch, release, expected):
    monkeypatch.setattr("platform.release", lambda: release)
    monkeypatch.setattr(browser, "_user_behind", lambda connection: None)
    with given_to_the_browser() as address:
        assert leads_to(address) == expected


def test_elsewhere_a_file_leads_to_the_token(private_file):
    assert WITH_TOKEN in private_file.read_text()


@pytest.mark.posix
def test_no_other_user_can_read_that_file(private_file):
    assert private_file.parent.stat().st_mode & 0o077 == 0
