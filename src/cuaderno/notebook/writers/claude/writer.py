"""Claude as a writer, with every attempt paid for out of the month's budget."""

import random
import threading
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from cuaderno.errors import CuadernoError, InputError, notify
from cuaderno.notebook.writers.base import AT_ONCE, LOST, Mood, Reply, Request, Writer, concurrently
from cuaderno.notebook.writers.claude import prices
from cuaderno.notebook.writers.claude.api import NotBilledError, connect, send
from cuaderno.notebook.writers.claude.budget import budget
from cuaderno.sampling.sampler import Sampler
from cuaderno.store import ledger, results
from cuaderno.store.database import StoreError

DEFAULT_CLAUDE = "claude-sonnet-5-5"
# Thinking counts toward max_tokens, so each effort gets this much on top of the visible text.
THINKING_ROOM = {"low": 1500, "medium": 4000, "high": 8000, "xhigh": 16000, "max": 32000}
_ATTEMPTS = 4
_MOST_LOST = 3
_LONGEST_WAIT = 60


class ClaudeWriter(Writer):
    paid = True
    part_size = 60_000

    def __init__(self, model: str, timeout: float) -> None:
        self.name = self.identity = DEFAULT_CLAUDE if model == "claude" else model
        prices.worst_case(self.name, "", 1)  # a model with no price is refused here
        self._timeout, self._lock = timeout, threading.Lock()
        self._takes_effort, self._lost_in_a_row = True, 0

    def controls(self, mood: Mood, sampler: Sampler | None, effort: str | None) -> tuple[None, str | None]:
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
            except NotBilledError as refusal:
                if refusal.about_effort and not request.effort and not attempt:
                    self._takes_effort = False  # an older model, and the effort was only our default
                elif refusal.retry_in is None or attempt == _ATTEMPTS - 1 or refusal.retry_in > _LONGEST_WAIT:
                    raise CuadernoError(f"{refusal}; that call was not charged") from None
                else:
                    time.sleep(refusal.retry_in or 0.5 * 2**attempt * random.uniform(0.75, 1))
            else:
                break
        self._lost_in_a_row = self._lost_in_a_row + 1 if reply.stop_reason in LOST else 0
        if reply.finished and request.task == "summarize" and request.keep:
            results.keep(self._key(request), asdict(reply))
        return reply

    def _attempt(self, request: Request, effort: str | None) -> Reply:
        with self._lock:
            client = self._client
        reserved = prices.worst_case(self.name, request.prompt, _max_tokens(request))
        entry = ledger.reserve(request.task, self.name, effort, reserved)
        self._count(reserved)
        try:
            message = send(client, self.name, request.prompt, _max_tokens(request), effort)
        except NotBilledError:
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
        return connect(self._timeout)


def _effort(request: Request) -> str:
    return request.effort or ("medium" if request.task == "ask" else "low")


def _max_tokens(request: Request) -> int:
    return request.max_tokens + THINKING_ROOM[_effort(request)]
