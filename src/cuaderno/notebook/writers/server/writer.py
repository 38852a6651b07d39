"""A model behind an OpenAI-compatible server: Ollama, llama-server, LM Studio, vLLM and their like."""

import os
import re
import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import httpx2

from cuaderno.errors import CuadernoError, InputError
from cuaderno.notebook.writers.base import Mood, Reply, Request, Writer, concurrently
from cuaderno.notebook.writers.server.dialects import spelled
from cuaderno.sampling.sampler import Sampler

# The presets bound the entropy, which no server can do. These come nearest with what all of them take.
_MOODS = {"stable": Sampler(temperature=0.3, top_p=0.9), "creative": Sampler(temperature=1.1, top_p=0.95)}
_OWNERS = {"llamacpp": "llama-server", "vllm": "vLLM", "organization_owner": "LM Studio"}
_THINKING = re.compile(r"\A(?:\s*<think>.*?|.*?\n)</think>", re.DOTALL)
_THINKING_ROOM = 2000
_OLLAMA_CONTEXT = 16_384  # steady, since Ollama loads the model again whenever it changes


class ServerWriter(Writer):
    def __init__(self, url: str, model: str, key_env: str | None, timeout: float) -> None:
        address = _address(url)
        self._root = str(address).rstrip("/").removesuffix("/chat/completions").removesuffix("/v1")
        self.name, self.identity = model, f"{self._root} {model}"
        self._key = os.environ.get(key_env, "").strip() if key_env else None
        if key_env and (key_env.upper().startswith("ANTHROPIC_") or not re.fullmatch("[!-~]+", self._key or "")):
            raise InputError("--key-env must name an environment variable that holds this server's own key")
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        here = address.host in ("localhost", "::1") or address.host.startswith("127.")
        # A note for this machine goes through no proxy, and no redirect takes a note or a key elsewhere.
        self._http = httpx2.Client(headers=headers, timeout=timeout, trust_env=not here, follow_redirects=False)

    def controls(self, mood: Mood, sampler: Sampler | None, effort: str | None) -> tuple[Sampler | None, str | None]:
        return super().controls("natural", sampler or _MOODS.get(mood), effort)

    def write(self, requests: Sequence[Request]) -> list[Reply]:
        for request in requests:  # refuses a setting before anything is sent
            spelled(request.sampler or Sampler(), self._kind)
        return concurrently(self._write, requests)

    @cached_property
    def _kind(self) -> str:
        listing, owners = self._call("/v1/models", lenient=True), []
        if isinstance(models := listing.get("data"), list):
            owners = [str(model.get("owned_by")) for model in models if isinstance(model, dict)]
        if known := next((_OWNERS[owner] for owner in owners if owner in _OWNERS), None):
            return known
        return "Ollama" if "version" in self._call("/api/version", lenient=True) else "OpenAI-compatible"

    def _write(self, request: Request) -> Reply:
        seed = zlib.crc32(f"{request.seed} {request.number}".encode()) >> 1
        fields = spelled(request.sampler or Sampler(), self._kind) | {"seed": seed}
        call = {"model": self.name, "messages": [{"role": "user", "content": request.prompt}], "stream": False}
        limit = request.max_tokens + _THINKING_ROOM
        try:
            text, reason, tokens_in, tokens_out = (self._ask_ollama if self._kind == "Ollama" else self._ask)(
                call, fields, limit
            )
            reply = Reply(_THINKING.sub("", text or ""), str(reason), reason == "stop", tokens_in, tokens_out)
        except (LookupError, TypeError, AttributeError):
            raise CuadernoError(f"{self._root} answered with no reply in it; see the server's own log") from None
        if reply.stop_reason == "empty":
            raise CuadernoError(f"{self._root} answered with an empty reply; the prompt may not fit its context")
        return reply

    def _ask(self, call: dict[str, Any], fields: dict[str, Any], limit: int) -> tuple[Any, ...]:
        answer = self._call("/v1/chat/completions", call | fields | {"max_tokens": limit})
        choice, usage, words = (
            answer["choices"][0],
            answer.get("usage") or {},
            len(call["messages"][0]["content"].split()),
        )
        if 0 < (read := usage.get("prompt_tokens") or 0) < words * 0.8 - 50:  # a word takes a token at least
            raise CuadernoError(
                f"{self._root} cut the prompt of {words} words to {read} tokens; give it a longer context"
            )
        return (
            choice["message"]["content"],
            choice["finish_reason"],
            usage.get("prompt_tokens"),
            usage.get("completion_tokens"),
        )

    def _ask_ollama(self, call: dict[str, Any], fields: dict[str, Any], limit: int) -> tuple[Any, ...]:
        """Only Ollama's own API can be told not to cut a prompt."""
        context = max(_OLLAMA_CONTEXT, len(call["messages"][0]["content"].encode()) + limit + 200)
        options = fields | {"num_predict": limit, "num_ctx": context}
        answer = self._call("/api/chat", call | {"options": options, "truncate": False, "shift": False})
        return (
            answer["message"]["content"],
            answer.get("done_reason"),
            answer.get("prompt_eval_count"),
            answer.get("eval_count"),
        )

    def _call(self, path: str, body: dict[str, Any] | None = None, lenient: bool = False) -> dict[str, Any]:
        try:
            response = self._http.request("POST" if body else "GET", self._root + path, json=body)
        except httpx2.TimeoutException:
            raise CuadernoError(f"{self._root} did not answer in time; --timeout allows longer") from None
        except httpx2.HTTPError as error:
            raise CuadernoError(f"{self._root} cannot be reached ({error}); is the server running?") from None
        try:
            answer = dict(response.json())
        except (ValueError, TypeError):
            answer = {"error": response.text or "an empty body"}
        if response.status_code == 401:
            raise CuadernoError(f"{self._root} wants another key (401); name its variable with --key-env")
        if response.is_success and not answer.get("error"):
            return answer
        if lenient:
            return {}
        problem = answer.get("error") or answer
        said = str(problem.get("message", problem) if isinstance(problem, dict) else problem)
        said = said.replace(self._key, "…") if self._key else said
        raise CuadernoError(f"{self._root} answered {response.status_code}: {said[:300]}")


def _address(url: str) -> httpx2.URL:
    try:
        address = httpx2.URL(url if "://" in url else f"http://{url}")
    except httpx2.InvalidURL:
        address = httpx2.URL()
    if address.userinfo or address.query or address.scheme not in ("http", "https") or not address.host:
        raise InputError("--server takes an address such as http://localhost:11434, with no key in it; see --key-env")
    return address
