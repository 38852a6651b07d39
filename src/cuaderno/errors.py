"""What can go wrong, as one-line messages that name the cause and the mend."""

import functools
import importlib.util
import json
import math
import sys
import warnings
from collections.abc import Callable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_EXTRA_MODULES = {
    "local": ("torch", "transformers"),
    "gguf": ("llama_cpp",),
    "pandas": ("pandas",),
    "claude": ("anthropic", "genai_prices"),
}


class CuadernoError(Exception):
    """A failure that the user can act on. The command prints it as one line, with no traceback."""

    @property
    def code(self) -> str:
        """The name of its entry in `language/strings/errors.toml`, which stays when the wording changes."""
        return getattr(self.args[0], "code", "other") if self.args else "other"


class InputError(CuadernoError, ValueError):
    """An argument, a setting or a file is not acceptable."""


class KeywordError(InputError, TypeError):
    """A function has no such keyword."""


class MissingExtraError(CuadernoError, ImportError):
    """An optional part of the package is not installed."""


class OutOfMemoryError(CuadernoError, MemoryError):
    """A model, or the work asked of it, does not fit in memory."""


class Notice(UserWarning):
    """Something that the user should know, though the work went on."""


def notify(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=3)


def check_count(name: str, value: object, most: int | None = None) -> None:
    """Refuses anything but a whole number from 1 to `most`."""
    in_range = isinstance(value, Integral) and 1 <= int(value) <= (most or math.inf)
    if not in_range:
        expected = f"1 to {most}" if most else "1 or more"
        raise InputError(f"{name} must be a whole number, {expected}; got {value!r}")


def suggests_keywords(
    hints: Mapping[str, str] | None = None, aliases: Mapping[str, str] | None = None
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """A decorator. A keyword that the function lacks gets its entry in `hints`, or else the nearest right one.

    `aliases` gives the keyword that each other spelling stands for.
    """

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        code = function.__code__
        known = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]

        @functools.wraps(function)
        def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
            for alias, name in (aliases or {}).items():
                if alias in keywords:
                    if name in keywords:
                        raise KeywordError(f"give {name} or {alias}, not both")
                    keywords[name] = keywords.pop(alias)
            for keyword in keywords:
                if keyword not in known:
                    owner = type(arguments[0]).__name__ if function.__name__ == "__init__" else function.__name__
                    raise KeywordError(f"{owner} has no keyword {keyword!r}; {_hint(keyword, known, hints or {})}")
            return function(*arguments, **keywords)

        return checked

    return decorate


def _hint(keyword: str, known: tuple[str, ...], hints: Mapping[str, str]) -> str:
    from difflib import get_close_matches

    if keyword == "rng" and "seed" in known:
        return "it is seed here"
    choices = [name for name in known if name != "self"]
    for nearest in get_close_matches(keyword.lower(), [*choices, *hints], n=1):
        return f"did you mean {nearest}?" if nearest in choices else hints[nearest]
    return f"it takes {', '.join(choices)}"


def has_extra(extra: str) -> bool:
    return all(importlib.util.find_spec(module) for module in _EXTRA_MODULES[extra])


def require_extra(extra: str, purpose: str) -> None:
    if not has_extra(extra):
        raise MissingExtraError(f"{purpose} needs the [{extra}] extra. Run: {_install_command(extra)}")


def import_pandas() -> Any:
    require_extra("pandas", "to_frame")
    return importlib.import_module("pandas")


def _install_command(extra: str) -> str:
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    if importlib.util.find_spec("pip"):
        return f"{python} -m pip install {_install_target(extra)}"
    return f"uv pip install --python {python} {_install_target(extra)}"


def _install_target(extra: str) -> str:
    """The package is not on PyPI, so the target names the place that it was installed from."""
    # Imported here because they are slow to import, and only this error needs them.
    from importlib.metadata import distribution
    from urllib.parse import urlparse
    from urllib.request import url2pathname

    origin = json.loads(distribution("cuaderno-vivo").read_text("direct_url.json") or "{}")
    url = origin.get("url", "")
    if "vcs_info" in origin:
        vcs = origin["vcs_info"]
        return f'"cuaderno-vivo[{extra}] @ {vcs["vcs"]}+{url}@{vcs["commit_id"]}"'
    if origin.get("dir_info", {}).get("editable"):
        folder = Path(url2pathname(urlparse(url).path))
        return f'-e "{folder}[{extra}]"'
    if url:
        return f'"cuaderno-vivo[{extra}] @ {url}"'
    return f'"cuaderno-vivo[{extra}]"'  # already installed, so pip adds only the extra's packages
