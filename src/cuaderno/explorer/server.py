"""Serving the page on loopback, to that page alone."""

import asyncio
import errno
import os
import socket
import threading
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cuaderno.errors import CuadernoError, InputError
from cuaderno.explorer import api, requests
from cuaderno.explorer.library import Library
from cuaderno.explorer.recipes import recipes
from cuaderno.explorer.requests import LIMITS, Shape
from cuaderno.language.display import strict_json

_STATIC = Path(__file__).with_name("static")
# Named here, because some Windows machines call .js text/plain, which blocks modules.
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_SECURITY_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


def listen(port: int) -> socket.socket:
    # asyncio turns off Nagle's 40 ms delay only for a socket that names its protocol.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(("127.0.0.1", port))
        listener.listen()
    except OSError as error:
        listener.close()
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
        raise InputError(f"port {port} {cause}; choose another with --port, or --port 0 for any free one") from error
    return listener


def serve(library: Library, listener: socket.socket) -> None:
    config = uvicorn.Config(create_app(library), log_level="critical", lifespan="off", timeout_graceful_shutdown=1)
    uvicorn.Server(config).run([listener])


def create_app(library: Library) -> Starlette:
    endpoints = {
        "setup": partial(_answer, library, api.setup, requests.Setup),
        "look": partial(_answer, library, api.look, requests.Look),
        "attention": partial(_answer, library, api.attention, requests.Attention),
        "example_attention": partial(_answer, library, api.example_attention, requests.ExampleAttention),
        "recipe": partial(_answer, library, recipes, requests.Recipe),
        "generate": partial(_generate, library),
        "notebook": partial(_notebook, library),
    }
    routes = [Route(f"/api/{name}", endpoint, methods=["POST"]) for name, endpoint in endpoints.items()]
    for file in _STATIC.iterdir():
        if file.suffix in _MEDIA_TYPES:
            address = "/" if file.name == "index.html" else f"/{file.name}"
            routes.append(Route(address, partial(_static_file, file)))
    return Starlette(
        routes=routes,
        middleware=[Middleware(_OwnPageOnly)],
        exception_handlers={CuadernoError: _bad_request, Exception: _internal_error},
    )


class _OwnPageOnly:
    """Refuses requests from anywhere but the page, and puts the security headers on every response."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        app = self._app if _is_from_own_page(Headers(scope=scope)) else PlainTextResponse("Forbidden", 403)
        await app(scope, receive, send_with_headers)


def _is_from_own_page(headers: Headers) -> bool:
    """Host rules out a name that merely resolves to this machine (DNS rebinding), and Origin, another site."""
    host = headers.get("host", "")
    is_loopback = host.split(":")[0] in ("127.0.0.1", "localhost")
    return is_loopback and headers.get("origin") in (None, f"http://{host}")


async def _answer(
    library: Library, function: Callable[[Library, Shape], api.Json], shape: type[Shape], request: Request
) -> Response:
    fields = await _read(request, shape)
    return _json(await run_in_threadpool(function, library, fields))


async def _generate(library: Library, request: Request) -> Response:
    # Each token is made only when the last was sent, so a closed tab stops its generation.
    events = api.generate(library, await _read(request, requests.Generate))
    return StreamingResponse(_json_lines(events), media_type="application/x-ndjson")


async def _notebook(library: Library, request: Request) -> Response:
    fields = await _read(request, requests.Notebook)
    abandoned = threading.Event()

    def stop_if_abandoned(*_: Any) -> None:
        if abandoned.is_set():
            raise CuadernoError("the page went away")

    disconnection = asyncio.ensure_future(request.receive())  # the body has been read, so nothing else can come
    disconnection.add_done_callback(lambda _: abandoned.set())
    try:
        return _json(await run_in_threadpool(api.notebook, library, fields, progress=stop_if_abandoned))
    finally:
        disconnection.cancel()


async def _static_file(path: Path, _: Request) -> Response:
    return Response(path.read_bytes(), media_type=_MEDIA_TYPES[path.suffix])


async def _read(request: Request, shape: type[Shape]) -> Shape:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > LIMITS["request_bytes"]:
            raise InputError(f"the request is over the limit of {LIMITS['request_bytes']:,} bytes")
    return requests.parse(body, shape)


def _bad_request(_: Request, error: Exception) -> Response:
    return _json({"error": str(error)}, 400)


def _internal_error(_: Request, error: Exception) -> Response:
    return _json({"error": f"{type(error).__name__}: {error}"}, 500)


def _json(value: api.Json, status: int = 200) -> Response:
    return Response(strict_json(value), status, media_type="application/json")


def _json_lines(events: Iterator[api.Json]) -> Iterator[str]:
    """The status has been sent by now, so an error becomes the last line."""
    try:
        for event in events:
            yield strict_json(event) + "\n"
    except CuadernoError as error:
        yield strict_json({"error": str(error)}) + "\n"
