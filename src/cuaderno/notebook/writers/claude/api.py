"""One call to Claude through the official SDK, and whether a failure can have been billed."""

import re
from typing import Any

from cuaderno.errors import CuadernoError


class NotBilledError(CuadernoError):
    """The API turned the request away before any work. `retry_in` is set if trying again can help."""

    def __init__(self, message: str, retry_in: float | None = None, about_effort: bool = False) -> None:
        super().__init__(message)
        self.retry_in, self.about_effort = retry_in, about_effort


def connect(timeout: float) -> Any:
    import anthropic

    try:
        # The SDK's own retries include time-outs, which can bill one call three times.
        http = anthropic.DefaultHttpxClient(follow_redirects=False)
        client = anthropic.Anthropic(max_retries=0, timeout=timeout, http_client=http)
    except anthropic.AnthropicError as error:
        raise CuadernoError(
            f"Claude's credentials cannot be read ({type(error).__name__}); set ANTHROPIC_API_KEY"
        ) from None
    if not all(re.fullmatch("[!-~]+", key) for key in (client.api_key, client.auth_token) if key):
        raise CuadernoError("Claude's key has a space or a line break in it; check ANTHROPIC_API_KEY")
    return client


def send(client: Any, model: str, prompt: str, max_tokens: int, effort: str | None) -> Any:
    """The whole message; or, if it is not known what became of the call, a word for why."""
    import anthropic
    import httpx2

    call = {
        "model": model,
        "max_tokens": max_tokens,
        "messages": [{"role": "user", "content": prompt}],
    }
    opened = False
    try:
        with client.messages.stream(**call, **({"output_config": {"effort": effort}} if effort else {})) as events:
            opened = True
            message = events.get_final_message()
    except Exception as error:  # a stream can break in the SDK, in its HTTP client or in parsing
        if not opened:
            _raise_if_not_billed(client, error)
        timed_out = isinstance(error, anthropic.APITimeoutError | httpx2.TimeoutException)
        return "timeout" if timed_out else "broken_stream" if opened else "server_error"
    return message if message.stop_reason else "broken_stream"


def _raise_if_not_billed(client: Any, error: Exception) -> None:
    import anthropic
    import httpx2

    if isinstance(error, TypeError | anthropic.CredentialsError):
        raise NotBilledError("Claude needs a valid key: set ANTHROPIC_API_KEY") from None
    if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
        raise NotBilledError("Claude's API cannot be reached; check the connection", retry_in=0) from None
    if not isinstance(error, anthropic.APIStatusError):
        return
    status, detail = error.status_code, error.body.get("error") if isinstance(error.body, dict) else None
    said = str(detail.get("message") if isinstance(detail, dict) else error.message)[:300]
    for secret in filter(None, (client.api_key, client.auth_token)):
        said = said.replace(secret, "…")
    if status in (429, 529):
        wait = error.response.headers.get("retry-after", "")
        seconds = float(wait) if wait.replace(".", "", 1).isdigit() else 0
        raise NotBilledError(
            f"Claude is {'overloaded' if status == 529 else 'rate-limiting'} ({status}); try later", seconds
        ) from None
    if status == 401:
        raise NotBilledError("Claude refused the key (401); check ANTHROPIC_API_KEY") from None
    if status < 500 and status not in (408, 499):
        raise NotBilledError(f"Claude refused the request ({status}): {said}", about_effort="effort" in said) from None
