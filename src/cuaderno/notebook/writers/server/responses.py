"""What a server sends back for a chat request, in OpenAI's form and in Ollama's, and the reply in it."""

from typing import Annotated, Any

import msgspec

from cuaderno.notebook.writers.base import Reply
from cuaderno.notebook.writers.reasoning import answer_of


class _Part(msgspec.Struct):
    type: str = "text"
    text: str | None = None


class _Message(msgspec.Struct):
    content: str | list[_Part] | None = None
    # A server that takes the reasoning out of the content puts it under one of these names.
    reasoning: Any = None
    reasoning_content: Any = None
    thinking: Any = None

    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text or "" for part in self.content if part.type == "text")
        return self.content or ""

    def reply(self, stop_reason: str | None, input_tokens: int | None, output_tokens: int | None) -> Reply:
        if stop_reason != "stop":
            return Reply("", stop_reason or "unknown", False, input_tokens, output_tokens)
        text = self.text()
        answer = answer_of(text)
        if not answer and (text.strip() or self.reasoning or self.reasoning_content or self.thinking):
            return Reply("", "reasoning", False, input_tokens, output_tokens)
        return Reply(answer or "", stop_reason, True, input_tokens, output_tokens)


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class ChatCompletion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: _Usage | None = None

    def reply(self) -> Reply:
        choice = self.choices[0]
        usage = self.usage or _Usage()
        return choice.message.reply(choice.finish_reason, usage.prompt_tokens, usage.completion_tokens)


class OllamaChat(msgspec.Struct):
    message: _Message
    done_reason: str | None = None
    prompt_eval_count: int | None = None
    eval_count: int | None = None

    def reply(self) -> Reply:
        return self.message.reply(self.done_reason, self.prompt_eval_count, self.eval_count)
