"""The forms of a prompt: a text, a conversation, or token ids."""

from collections.abc import Mapping, Sequence
from typing import Any

from cuaderno.errors import InputError

Messages = list[dict[str, str]]
Prompt = str | Sequence[Mapping[str, Any]] | Sequence[int]


def is_conversation(prompt: object) -> bool:
    return isinstance(prompt, list | tuple) and len(prompt) > 0 and isinstance(prompt[0], Mapping)


def is_token_ids(prompt: Any) -> bool:
    """A list, an array or a tensor of whole numbers."""
    if hasattr(prompt, "ndim"):
        return True
    return isinstance(prompt, list | tuple) and all(hasattr(token, "__index__") for token in prompt)


def as_messages(prompt: Any, system: str | None) -> Messages:
    """A conversation, or a text as a user's turn; checked, and with `system` put first."""
    turns = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
    messages = [_checked(turn, index) for index, turn in enumerate(turns)]
    if system is None:
        return messages
    if messages[0]["role"] == "system":
        raise InputError("the conversation has a system message already, so it takes no other")
    return [{"role": "system", "content": system}, *messages]


def _checked(message: Any, index: int) -> dict[str, str]:
    is_message = isinstance(message, Mapping) and all(isinstance(message.get(key), str) for key in ("role", "content"))
    if not is_message:
        raise InputError(f'message {index} must have a "role" and a "content", both text; got {message!r:.80}')
    # Many templates drop a message whose role they do not know, without a word.
    if message["role"] not in ("system", "developer", "user", "assistant", "tool"):
        raise InputError(f"message {index} has the role {message['role']!r}; use system, user, assistant or tool")
    return dict(message)
