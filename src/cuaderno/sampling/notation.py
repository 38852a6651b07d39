"""Settings written as text, the way flags and the explorer's address have them."""

from collections.abc import Mapping
from typing import Any

from cuaderno.errors import InputError
from cuaderno.sampling.settings import CONTROLS

FORMS = {"number": "X", "integer": "N", "ids": "ID,…", "bias": "ID=X,…", "stages": "STAGE,…"}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_flags(settings: Mapping[str, Any]) -> list[str]:
    """The command-line words that give these settings."""

    def written(value: Any) -> str:
        if isinstance(value, Mapping):
            return ",".join(f"{token}={amount}" for token, amount in value.items())
        return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value).removesuffix(".0")

    return [word for name, value in settings.items() if written(value) for word in (flag_of(name), written(value))]


def parse_setting(name: str, text: str, label: str) -> Any:
    """The value that `text` spells; "off" is None. An error calls the setting `label`."""
    control, items = CONTROLS[name], [item.strip() for item in text.split(",")]
    if text == "off":
        return None
    try:
        if control.kind == "bias":
            return {int(token): float(value) for token, value in (item.split("=") for item in items)}
        if control.kind in ("ids", "stages"):
            return [int(item) if control.kind == "ids" else item.replace("-", "_") for item in items]
        return control.checked(label, int(text) if control.kind == "integer" else float(text))
    except ValueError:
        expected = control.range if control.kind in ("number", "integer") else f"a list such as {FORMS[control.kind]}"
        raise InputError(f"{label} must be {expected}; got {text!r}") from None
