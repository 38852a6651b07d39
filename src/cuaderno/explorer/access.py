"""Who may use the server: its own page, in a browser that was given the token."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SECURITY_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


def new_token() -> str:
    return secrets.token_hex(24)


class OwnPageOnly:
    """Refuses requests from anywhere but the page, and puts the security headers on every response.

    The page's own files hold nothing of the user's, so only the API takes the token. It comes in a header and not in
    a cookie, which a browser would send to every port of this machine, another user's too.
    """

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._authorization = f"Bearer {token}".encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        if not _is_from_own_page(headers):
            return PlainTextResponse("Forbidden", 403)
        has_token = secrets.compare_digest(headers.get("authorization", "").encode(), self._authorization)
        is_for_a_file = scope.get("method") in ("GET", "HEAD")  # the API takes only POST
        if not (has_token or is_for_a_file):
            return PlainTextResponse("Open the address that `cuaderno explore` printed", 401)
        return None


def _is_from_own_page(headers: Headers) -> bool:
    """Host rules out a name that merely resolves to this machine (DNS rebinding), and Origin, another site."""
    host = headers.get("host", "")
    is_loopback = host.split(":")[0] in ("127.0.0.1", "localhost")
    return is_loopback and headers.get("origin") in (None, f"http://{host}")
