"""Rendering a chat template, with what transformers gives its templates. It is untrusted code, so it is sandboxed."""

import json
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any, ClassVar, NoReturn

from jinja2 import Template, TemplateError, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from cuaderno.models.prompts import Messages


def render(template: str, messages: Messages, variables: Mapping[str, Any]) -> str:
    """The text up to where the reply starts. `variables` has the special tokens, such as `eos_token`."""
    given = {"messages": messages, "tools": None, "documents": None, "add_generation_prompt": True}
    return _compiled(template).render(given | dict(variables))


@lru_cache(maxsize=8)
def _compiled(template: str) -> Template:
    environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True, extensions=[loopcontrols, _Marks])
    environment.filters["tojson"] = _as_json
    environment.globals |= {"raise_exception": _refuse, "strftime_now": lambda layout: datetime.now().strftime(layout)}
    return environment.from_string(template)


def _as_json(value: Any, ensure_ascii: bool = False, **options: Any) -> str:
    """Jinja's own filter escapes for HTML."""
    known = {name: options[name] for name in ("indent", "separators", "sort_keys") if name in options}
    return json.dumps(value, ensure_ascii=ensure_ascii, **known)


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


class _Marks(Extension):
    """{% generation %} marks the assistant's text for training, and changes nothing in it."""

    tags: ClassVar = {"generation"}  # type: ignore[misc]

    def parse(self, parser: Parser) -> list[nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)
