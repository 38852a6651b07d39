"""The local web page. It shows what the library works out: no sampling happens in the browser."""

from cuaderno.explorer.access import new_token
from cuaderno.explorer.browser import opened_in_browser
from cuaderno.explorer.library import Library
from cuaderno.explorer.server import create_app, listen, serve

__all__ = ["Library", "create_app", "listen", "new_token", "opened_in_browser", "serve"]
