"""The local web page. It parses requests, calls the library and sends the results: no sampling happens in the browser."""

from cuaderno.explorer.library import Library
from cuaderno.explorer.server import create_app, listen, serve

__all__ = ["Library", "create_app", "listen", "serve"]
