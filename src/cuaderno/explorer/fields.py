"""Reading a request's JSON, within the explorer's limits."""

from typing import Any

from cuaderno.errors import InputError
from cuaderno.sampling.notation import parse_setting
from cuaderno.sampling.sampler import Sampler
from cuaderno.sampling.settings import CONTROLS

LIMITS = {
    "request_bytes": 1_000_000,
    "prompt_characters": 8000,
    "text_tokens": 4096,  # of a branch
    "new_tokens": 2000,  # in one go
    "attention_tokens": 1200,
    "example_rows": 8,
}


class Fields:
    def __init__(self, body: Any) -> None:
        if not isinstance(body, dict):
            raise InputError("the request must be a JSON object")
        self._body = body

    def __contains__(self, name: str) -> bool:
        return self._body.get(name) is not None

    def text(self, name: str, most: int = LIMITS["prompt_characters"]) -> str:
        if len(value := self._typed(name, str, "")) > most:
            raise InputError(f"{name} has {len(value)} characters, and the limit here is {most}")
        return str(value.encode(errors="replace").decode())

    def flag(self, name: str) -> bool:
        return bool(self._typed(name, bool, False))

    def whole(self, name: str, low: int, high: int, default: int = 0) -> int:
        if not low <= (value := self._typed(name, int, default)) <= high:
            raise InputError(f"{name} must be a whole number from {low} to {high}; got {value}")
        return int(value)

    def maybe_whole(self, name: str) -> int | None:
        return self.whole(name, 0, 2**53) if name in self else None

    def matrix(self, name: str) -> Any:
        rows, most = self._typed(name, list, []), LIMITS["example_rows"]
        if len(rows) > most or not all(
            isinstance(row, list) and len(row) <= most and not any(isinstance(x, list) for x in row) for row in rows
        ):
            raise InputError(f"{name} must be a matrix of up to {most} by {most} numbers")
        return rows

    def path(self) -> list[tuple[int, float]]:
        pairs = self._typed("path", list, [])
        if len(pairs) > LIMITS["text_tokens"]:
            raise InputError(f"the text has {len(pairs)} tokens, and the limit here is {LIMITS['text_tokens']}")
        match_all = all(
            isinstance(p, list)
            and len(p) == 2
            and type(p[0]) is int
            and type(p[1]) in (int, float)
            and 0 <= p[1] <= 1.001
            for p in pairs
        )
        if not match_all:
            raise InputError("path must be a list of [token, probability]")
        return [(token, probability) for token, probability in pairs]

    def sampler(self) -> Sampler:
        settings = self._typed("settings", dict, {})
        if unknown := settings.keys() - CONTROLS.keys():
            raise InputError(f"there is no setting {min(unknown)!r}")
        return Sampler(**{name: parse_setting(name, str(text), name) for name, text in settings.items()})

    def _typed(self, name: str, kind: type, default: Any) -> Any:
        if name in self and type(self._body[name]) is not kind:
            raise InputError(f"{name} must be of type {kind.__name__}; got {str(self._body[name])[:40]!r}")
        return self._body[name] if name in self else default
