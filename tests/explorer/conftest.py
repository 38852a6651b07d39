import pytest

from cuaderno.explorer import Library
from tests.browser import TOKEN, launched, serving
from tests.helpers import SMOL


@pytest.fixture(scope="package")
def library():
    library = Library([], 2, SMOL, print)
    library.bench("model")
    return library


@pytest.fixture(scope="package")
def site(library):
    with serving(library) as address:
        yield address


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with launched(request.param) as opened:
        yield opened


@pytest.fixture
def visit(browser, request):
    """Opens a link in a new profile that has the token. Any error in the page's code fails the test."""
    contexts, problems = [], []

    def open_page(link="", address=None, token=TOKEN, **options):
        address = address or request.getfixturevalue("site")
        contexts.append(browser.new_context(**{"viewport": {"width": 1360, "height": 860}} | options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on(
            "console",
            lambda message: "Content-Security" in message.text.replace(" ", "-") and problems.append(message.text),
        )
        query, mark, fragment = link.removeprefix(address).lstrip("?").partition("#")
        page.goto(f"{address}?token={token}&{query}{mark}{fragment}")
        page.wait_for_selector("body.ready, body.locked", state="attached")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []
