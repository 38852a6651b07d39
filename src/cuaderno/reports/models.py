"""The list of models on disk."""

from typing import Any

from cuaderno.language import say
from cuaderno.models.hub_files import is_downloaded
from cuaderno.models.on_disk import StoredModel, stored_models
from cuaderno.notebook.default_models import DEFAULT_MODELS


def model_entries() -> list[dict[str, Any]]:
    """The default models, downloaded or not, and then the others."""
    others = stored_models()
    entries = []
    for short_name, default in DEFAULT_MODELS.items():
        missing = 0 if is_downloaded(default.name) else default.download_bytes
        entries.append(_entry(others.pop(default.name, StoredModel(default.name)), short_name, missing))
    return entries + [_entry(model, None, 0) for model in others.values()]


def _entry(model: StoredModel, short_name: str | None, missing: int) -> dict[str, Any]:
    return {
        "name": model.name,
        "short_name": short_name,
        "downloaded_bytes": model.downloaded_bytes,
        "packed_bytes": model.packed_bytes,
        "bytes_to_download": missing,
    }


def models_report(entries: list[dict[str, Any]], lang: str | None) -> str:
    """Each name has a line to itself, so that it can be copied whole."""
    lines = []
    for entry in entries:
        use = entry["short_name"] or ("named" if entry["packed_bytes"] else "other")
        kinds = ["bytes_to_download" if entry["bytes_to_download"] else "downloaded_bytes", "packed_bytes"]
        sizes = [say(f"models.{kind}", lang, size=megabytes(entry[kind])) for kind in kinds if entry[kind]]
        lines += [entry["name"], f"  {say(f'models.for_{use}', lang)}. {', '.join(sizes)}"]
    total = sum(entry["downloaded_bytes"] + entry["packed_bytes"] for entry in entries)
    return "\n".join([*lines, "", say("models.total", lang, size=megabytes(total))])


def megabytes(size: int) -> str:
    return f"{max(1, round(size / 1e6)) if size else 0} MB"
