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
_LOCALE_VARIABLES = ("CUADERNO_LANG", "LC_ALL", "LC_MESSAGES", "LANG")  # the first that is set wins


def default_language() -> str:
    """Spanish where the locale is Spanish, else English."""
    name = _locale_name().lower()  # Windows spells it out, as in "Spanish_Spain"
    is_spanish = name.startswith(("es", "spanish")) and not name.startswith("estonian")
    return "es" if is_spanish else "en"


def say(key: str, lang: str | None = None, /, **values: object) -> str:
    """The label `area.name`, with its `{placeholders}` filled in."""
    lang = lang or default_language()
    if lang not in LANGUAGES:
        raise InputError(f"lang must be one of {', '.join(LANGUAGES)}; got {lang!r}")
    area, name = key.split(".", 1)
    template = _labels_of(area)[name][lang]
    return template.format(**values)


def catalogue() -> dict[str, dict[str, str]]:
    """Every label, as {"area.name": {"en": …, "es": …}}."""
    labels = {}
    for area in sorted(path.stem for path in _STRINGS.glob("*.toml")):
        for name, translations in _labels_of(area).items():
            labels[f"{area}.{name}"] = translations
    return labels


def _locale_name() -> str:
    for variable in _LOCALE_VARIABLES:
        if os.environ.get(variable):
            return os.environ[variable]
    name, _encoding = locale.getlocale()
    return name or ""


@cache
def _labels_of(area: str) -> dict[str, dict[str, str]]:
    return tomllib.loads((_STRINGS / f"{area}.toml").read_text(encoding="utf-8"))
