"""Serving the page on loopback, to that page alone."""

import asyncio
import errno
import json
import os
import socket
import threading
from collections.abc import Awaitable, Callable, Iterator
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
from cuaderno.explorer import api
from cuaderno.explorer.fields import LIMITS, Fields
from cuaderno.explorer.library import Library
from cuaderno.language.display import strict_json

_STATIC = Path(__file__).with_name("static")
# Named here, because some Windows machines call .js text/plain, which blocks modules.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
Endpoint = Callable[[Request], Awaitable[Response]]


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
    def plain(function: Callable[[Library, Fields], Any]) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            return _json(await run_in_threadpool(function, library, await _fields(request)))

        return endpoint

    async def generate(request: Request) -> Response:
        # Each token is made only when the last was sent, so a closed tab stops its generation.
        return StreamingResponse(
            _lines(api.generate(library, await _fields(request))), media_type="application/x-ndjson"
        )

    async def notebook(request: Request) -> Response:
        fields, abandoned = await _fields(request), threading.Event()

        def progress(*_: Any) -> None:
            if abandoned.is_set():
                raise CuadernoError("the page went away")

        watcher = asyncio.ensure_future(request.receive())  # all that can come now is the disconnection
        watcher.add_done_callback(lambda _: abandoned.set())
        try:
            return _json(await run_in_threadpool(api.notebook, library, fields, progress))
        finally:
            watcher.cancel()

    endpoints = {f.__name__: plain(f) for f in (api.setup, api.look, api.attention, api.example_attention, api.recipe)}
    endpoints |= {"generate": generate, "notebook": notebook}
    routes = [Route(f"/api/{name}", endpoint, methods=["POST"]) for name, endpoint in endpoints.items()]
    routes += [
        Route("/" + file.name.replace("index.html", ""), _file(file))
        for file in _STATIC.iterdir()
        if file.suffix in _TYPES
    ]
    handlers: Any = {CuadernoError: lambda _, error: _json({"error": str(error)}, 400)}
    handlers[Exception] = lambda _, error: _json({"error": f"{type(error).__name__}: {error}"}, 500)
    return Starlette(routes=routes, middleware=[Middleware(_OwnPageOnly)], exception_handlers=handlers)


class _OwnPageOnly:
    """Refuses other sites, and names that merely resolve to this machine."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        host = headers.get("host", "")
        own = (
            host.split(":")[0] in ("127.0.0.1", "localhost")
            and headers.get("origin", f"http://{host}") == f"http://{host}"
        )
        await (self._app if own else PlainTextResponse("Forbidden", 403))(scope, receive, send_with_headers)


async def _fields(request: Request) -> Fields:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > LIMITS["request_bytes"]:
            raise InputError(f"the request is over the limit of {LIMITS['request_bytes']:,} bytes")
    try:
        content = json.loads(body)
    except (ValueError, RecursionError):
        content = None
    return Fields(content)


def _json(value: Any, status: int = 200) -> Response:
    return Response(strict_json(value), status, media_type="application/json")


def _lines(events: Iterator[api.Json]) -> Iterator[str]:
    try:
        for event in events:
            yield strict_json(event) + "\n"
    except CuadernoError as error:
        yield strict_json({"error": str(error)}) + "\n"


def _file(path: Path) -> Endpoint:
    async def endpoint(_: Request) -> Response:
        return Response(path.read_bytes(), media_type=_TYPES[path.suffix])

    return endpoint
