"""The Spanish and English labels that reports, plots and the explorer share.

Each file in `strings/` is one area. Its entries read `name.en = "…"` and `name.es = "…"`.
"""

import locale
import os
import tomllib
from functools import cache
from pathlib import Path

from cuaderno.errors import InputError

LANGUAGES = ("en", "es")
_STRINGS = Path(__file__).with_name("strings")


def default_language() -> str:
    """Spanish where the locale is Spanish, else English."""
    names = (os.environ.get(variable) for variable in ("CUADERNO_LANG", "LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, names), None) or locale.getlocale()[0] or ""
    return "es" if name.lower().startswith(("es", "spanish")) else "en"


def say(key: str, lang: str | None = None, /, **values: object) -> str:
    """The label `area.name`, with its `{placeholders}` filled in."""
    lang = lang or default_language()
    if lang not in LANGUAGES:
        raise InputError(f"lang must be one of {', '.join(LANGUAGES)}; got {lang!r}")
    area, name = key.split(".", 1)
    return _area(area)[name][lang].format(**values)


def catalogue() -> dict[str, dict[str, str]]:
    """Every label, as {"area.name": {"en": …, "es": …}}."""
    areas = sorted(path.stem for path in _STRINGS.glob("*.toml"))
    return {f"{area}.{name}": texts for area in areas for name, texts in _area(area).items()}


@cache
def _area(area: str) -> dict[str, dict[str, str]]:
    return tomllib.loads((_STRINGS / f"{area}.toml").read_text(encoding="utf-8"))
