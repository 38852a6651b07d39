"""Claude, through the official SDK, with every attempt paid for out of the month's budget."""

import random
import re
import threading
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from cuaderno.errors import CuadernoError, InputError, notify
from cuaderno.notebook.budget import budget
from cuaderno.notebook.writers import prices
from cuaderno.notebook.writers.base import AT_ONCE, LOST, Mood, Reply, Request, Task, Writer, concurrently
from cuaderno.sampling.sampler import Sampler
from cuaderno.store import ledger, results
from cuaderno.store.database import StoreError

DEFAULT_CLAUDE = "claude-sonnet-5-5"
# Thinking counts toward max_tokens, so each effort gets this much on top of the visible text.
THINKING_ROOM = {"low": 1500, "medium": 4000, "high": 8000, "xhigh": 16000, "max": 32000}
_ATTEMPTS = 4
_MOST_LOST = 3
_LONGEST_WAIT = 60


class _NotBilled(CuadernoError):
    """The API turned the request away before any work. `retry_in` is set if trying again can help."""

    def __init__(self, message: str, retry_in: float | None = None, about_effort: bool = False) -> None:
        super().__init__(message)
        self.retry_in, self.about_effort = retry_in, about_effort


class ClaudeWriter(Writer):
    paid = True
    part_size = 60_000

    def __init__(self, model: str, timeout: float) -> None:
        self.name = self.identity = DEFAULT_CLAUDE if model == "claude" else model
        prices.worst_case(self.name, "", 1)  # a model with no price is refused here
        self._timeout, self._lock = timeout, threading.Lock()
        self._takes_effort, self._lost_in_a_row = True, 0

    def controls(self, task: Task, mood: Mood, sampler: Sampler | None, effort: str | None) -> tuple[None, str | None]:
        if sampler is not None:
            raise InputError(
                "Claude takes no temperature, top-k, top-p or other sampling setting: its API does not offer them. "
                "Its control is --effort"
            )
        if effort is not None and effort not in THINKING_ROOM:
            raise InputError(f"effort must be one of {', '.join(THINKING_ROOM)}; got {effort!r}")
        return None, effort

    def estimate(self, requests: Sequence[Request]) -> tuple[float, float]:
        unpaid = [request for request in requests if not self._stored(request)]
        likely = sum(
            prices.likely(self.name, r.prompt, r.max_tokens // 2 + THINKING_ROOM[_effort(r)] // 16) for r in unpaid
        )
        return likely, sum(prices.worst_case(self.name, r.prompt, _max_tokens(r)) for r in unpaid)

    def write(self, requests: Sequence[Request]) -> list[Reply]:
        # Near the limit, reservations made together would crowd out calls that fit one after another.
        roomy = len(requests) == 1 or self.estimate(requests)[1] <= budget().left_usd
        return concurrently(
            lambda request: self._stored(request) or self._buy(request), requests, AT_ONCE if roomy else 1
        )

    def _key(self, request: Request) -> str:
        return results.key_of("reply", self.name, _effort(request), request.prompt, request.number)

    def _stored(self, request: Request) -> Reply | None:
        kept = results.recall(self._key(request)) if request.reusable else None
        return replace(Reply(**kept), cost_usd=0.0) if kept else None

    def _buy(self, request: Request) -> Reply:
        if self._lost_in_a_row >= _MOST_LOST:  # each stays booked, so an outage would drain the month
            raise CuadernoError(
                f"{self._lost_in_a_row} calls to Claude in a row were lost, so no more are sent; try later"
            )
        for attempt in range(_ATTEMPTS):
            try:
                reply = self._attempt(request, _effort(request) if self._takes_effort or request.effort else None)
            except _NotBilled as refusal:
                if refusal.about_effort and not request.effort and not attempt:
                    self._takes_effort = False  # an older model, and the effort was only our default
                elif refusal.retry_in is None or attempt == _ATTEMPTS - 1 or refusal.retry_in > _LONGEST_WAIT:
                    raise CuadernoError(f"{refusal}; that call was not charged") from None
                else:
                    time.sleep(refusal.retry_in or 0.5 * 2**attempt * random.uniform(0.75, 1))
            else:
                break
        self._lost_in_a_row = self._lost_in_a_row + 1 if reply.stop_reason in LOST else 0
        if reply.finished and request.task == "summarize":
            results.keep(self._key(request), asdict(reply))
        return reply

    def _attempt(self, request: Request, effort: str | None) -> Reply:
        with self._lock:
            client = self._client
        reserved = prices.worst_case(self.name, request.prompt, _max_tokens(request))
        entry = ledger.reserve(request.task, self.name, effort, reserved)
        self._count(reserved)
        try:
            message = _send(client, self.name, request, effort)
        except _NotBilled:
            ledger.release(entry)
            self._count(-reserved)
            raise
        if isinstance(message, str):  # the outcome is unknown, so the reservation stands
            return Reply("", message, False, cost_usd=reserved, effort=effort)
        cost, tokens_in, tokens_out = prices.actual(self.name, message.usage)
        try:
            ledger.settle(entry, cost, tokens_in, tokens_out, message.stop_reason)
        except StoreError as error:
            notify(f"the call stays booked at its worst case, {reserved:.4f} USD: {error}")
        self._count(cost - reserved)
        finished = message.stop_reason == "end_turn"
        text = "".join(block.text for block in message.content if block.type == "text") if finished else ""
        return Reply(text, message.stop_reason, finished, tokens_in, tokens_out, cost, effort)

    def _count(self, usd: float) -> None:
        with self._lock:
            self.spent_usd = round(self.spent_usd + usd, 12)

    @cached_property
    def _client(self) -> Any:
        import anthropic

        try:
            # The SDK's own retries include time-outs, which can bill one call three times.
            http = anthropic.DefaultHttpxClient(follow_redirects=False)
            client = anthropic.Anthropic(max_retries=0, timeout=self._timeout, http_client=http)
        except anthropic.AnthropicError as error:
            raise CuadernoError(
                f"Claude's credentials cannot be read ({type(error).__name__}); set ANTHROPIC_API_KEY"
            ) from None
        if not all(re.fullmatch("[!-~]+", key) for key in (client.api_key, client.auth_token) if key):
            raise CuadernoError("Claude's key has a space or a line break in it; check ANTHROPIC_API_KEY")
        return client


def _effort(request: Request) -> str:
    return request.effort or ("medium" if request.task == "ask" else "low")


def _max_tokens(request: Request) -> int:
    return request.max_tokens + THINKING_ROOM[_effort(request)]


def _send(client: Any, model: str, request: Request, effort: str | None) -> Any:
    """The whole message; or, if it is not known what became of the call, a word for why."""
    import anthropic
    import httpx2

    call = {
        "model": model,
        "max_tokens": _max_tokens(request),
        "messages": [{"role": "user", "content": request.prompt}],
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
        raise _NotBilled("Claude needs a valid key: set ANTHROPIC_API_KEY") from None
    if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
        raise _NotBilled("Claude's API cannot be reached; check the connection", retry_in=0) from None
    if not isinstance(error, anthropic.APIStatusError):
        return
    status, detail = error.status_code, error.body.get("error") if isinstance(error.body, dict) else None
    said = str(detail.get("message") if isinstance(detail, dict) else error.message)[:300]
    for secret in filter(None, (client.api_key, client.auth_token)):
        said = said.replace(secret, "…")
    if status in (429, 529):
        wait = error.response.headers.get("retry-after", "")
        seconds = float(wait) if wait.replace(".", "", 1).isdigit() else 0
        raise _NotBilled(
            f"Claude is {'overloaded' if status == 529 else 'rate-limiting'} ({status}); try later", seconds
        ) from None
    if status == 401:
        raise _NotBilled("Claude refused the key (401); check ANTHROPIC_API_KEY") from None
    if status < 500 and status not in (408, 499):
        raise _NotBilled(f"Claude refused the request ({status}): {said}", about_effort="effort" in said) from None
