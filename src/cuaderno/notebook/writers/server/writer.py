"""A model behind an OpenAI-compatible server: Ollama, llama-server, LM Studio, vLLM and their like."""

import re
import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from cuaderno.errors import CuadernoError
from cuaderno.notebook.writers.base import Mood, Reply, Request
from cuaderno.notebook.writers.remote import DEFAULT_TIMEOUT, RemoteWriter
from cuaderno.notebook.writers.server.client import ServerClient, ServerRefusedError
from cuaderno.notebook.writers.server.dialects import OLLAMA
from cuaderno.notebook.writers.server.discovery import Server, discover
from cuaderno.notebook.writers.server.responses import ChatCompletion, OllamaChat
from cuaderno.sampling.sampler import Sampler
from cuaderno.store import results

# The presets bound the entropy, which no server can do. These come nearest with what all servers take.
_MOOD_SAMPLERS = {
    "stable": Sampler(temperature=0.3, top_p=0.9),
    "creative": Sampler(temperature=1.1, top_p=0.95),
    "natural": Sampler(),
}
_THINKING_ROOM = 2000  # tokens on top of the visible text, since some models think even when told not to
_OLLAMA_CONTEXT = 16_384  # kept steady, since Ollama loads the model again whenever it changes
_TEMPLATE_TOKENS = 200  # allowed for what a chat template wraps around a prompt
_BAD_REQUEST = (400, 422)
_LIMIT_TOO_LARGE = re.compile(r"context length|too large|max_new_tokens")  # the words of vLLM, OpenAI and TGI


class ServerWriter(RemoteWriter):
    def __init__(self, url: str, model: str, key_env: str | None, timeout: float | None) -> None:
        self.name = model
        self._client = ServerClient(url, key_env, timeout or DEFAULT_TIMEOUT)

    @property
    def identity(self) -> str | None:  # type: ignore[override]
        if self._server.revision is None:
            return None
        return f"{self._server.chat_url} {self.name} {self._server.revision}"

    def controls(self, mood: Mood, sampler: Sampler | None, effort: str | None) -> tuple[Sampler | None, str | None]:
        return super().controls(mood, sampler or _MOOD_SAMPLERS[mood], effort)

    def write(self, requests: Sequence[Request]) -> list[Reply]:
        for request in requests:  # before any is sent
            self._server.dialect.require_sendable(request.sampler or Sampler())
        return super().write(requests)

    @cached_property
    def _server(self) -> Server:
        return discover(self._client, self.name)

    def _draft_key(self, request: Request) -> str | None:
        if self.identity is None:
            return None
        seed = None if request.any_seed else request.seed
        settings = request.sampler, request.max_tokens, seed, request.number
        return results.key_of("server reply", self.identity, request.prompt, settings)

    def _ask(self, request: Request) -> Reply:
        dialect = self._server.dialect
        chat = {"model": self.name, "messages": [{"role": "user", "content": request.prompt}], "stream": False}
        chat |= dialect.no_thinking
        sampling = dialect.sampling_fields(request.sampler or Sampler()) | {"seed": _server_seed(request)}
        limit = request.max_tokens + _THINKING_ROOM
        if dialect is OLLAMA:
            reply = self._ask_ollama(request, chat, sampling, limit)
        else:
            reply = self._ask_openai(request, chat | sampling | {"max_tokens": limit})
            self._require_whole_prompt(request.prompt, reply.input_tokens)
        if reply.stop_reason == "empty":
            address = self._client.address
            raise CuadernoError(f"{address} answered with an empty reply; the prompt may not fit its context")
        return reply

    def _ask_ollama(self, request: Request, chat: dict[str, Any], sampling: dict[str, Any], limit: int) -> Reply:
        most_tokens = len(request.prompt.encode()) + _TEMPLATE_TOKENS + limit  # no token is shorter than a byte
        options = sampling | {"num_predict": limit, "num_ctx": max(_OLLAMA_CONTEXT, most_tokens)}
        body = chat | {"options": options, "truncate": False, "shift": False}
        return self._client.post(self._server.chat_url, body, OllamaChat).reply()

    def _ask_openai(self, request: Request, body: dict[str, Any]) -> Reply:
        """Servers differ in the fields that they accept, and only a refusal tells. Each retry has one field fewer."""
        optional = self._optional_fields(request)
        while True:
            try:
                return self._client.post(self._server.chat_url, body, ChatCompletion).reply()
            except ServerRefusedError as refusal:
                if not _mend(body, refusal, optional):
                    raise

    def _optional_fields(self, request: Request) -> list[str]:
        """The fields that hold only our defaults, and no choice of the user's."""
        dialect = self._server.dialect
        is_default = any(request.sampler is sampler for sampler in _MOOD_SAMPLERS.values())
        chosen = {} if is_default or request.sampler is None else request.sampler.to_dict()
        unchosen = [spelling.name for setting, spelling in dialect.spellings.items() if setting not in chosen]
        return [*unchosen, *dialect.no_thinking]

    def _require_whole_prompt(self, prompt: str, prompt_tokens: int | None) -> None:
        """A word takes a token at least, so far fewer tokens than words means that the server cut the prompt."""
        words = len(prompt.split())
        fewest_tokens = 0.8 * words - 50  # with a margin for tokens that span words
        if prompt_tokens and prompt_tokens < fewest_tokens:
            raise CuadernoError(
                f"{self._client.address} cut the prompt of {words} words to {prompt_tokens} tokens; "
                "give it a longer context"
            )


def _mend(body: dict[str, Any], refusal: ServerRefusedError, optional: list[str]) -> bool:
    """Changes `body` so that the server may accept it. False if the refusal calls for no change of ours."""
    if refusal.status not in _BAD_REQUEST:
        return False
    limit_name = next((name for name in ("max_tokens", "max_completion_tokens") if name in body), None)
    if limit_name and _LIMIT_TOO_LARGE.search(refusal.said):
        del body[limit_name]  # the server then allows what is left of its context, which is less
    elif limit_name == "max_tokens" and "max_completion_tokens" in refusal.said:
        body["max_completion_tokens"] = body.pop("max_tokens")  # as OpenAI's newer models want
    elif refusal.field in optional and refusal.field in body:
        del body[refusal.field]  # such as a temperature, which OpenAI's reasoning models do not take
    else:
        return False
    return True


def _server_seed(request: Request) -> int:
    """A seed of its own for each reply to one prompt, in the 31 bits that every server takes."""
    return zlib.crc32(f"{request.seed} {request.number}".encode()) >> 1
