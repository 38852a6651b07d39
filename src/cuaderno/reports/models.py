"""The list of models on disk."""

from typing import Any

from cuaderno.language import say
from cuaderno.language.tables import Table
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


def models_table(entries: list[dict[str, Any]], lang: str | None) -> Table:
    rows = []
    for entry in entries:
        use = entry["short_name"] or ("named" if entry["packed_bytes"] else "other")
        sizes = [megabytes(entry[key]) for key in ("downloaded_bytes", "packed_bytes")]
        if entry["bytes_to_download"]:
            sizes[0] = say("models.to_download", lang, size=megabytes(entry["bytes_to_download"]))
        rows.append([entry["name"], say(f"models.for_{use}", lang), *sizes])
    headings = [say(f"models.{column}", lang) for column in ("model", "use", "downloaded", "packed")]
    totals = [megabytes(sum(entry[key] for entry in entries)) for key in ("downloaded_bytes", "packed_bytes")]
    return Table(headings, rows, totals=[[say("models.total", lang), "", *totals]], text_columns=2)


def megabytes(size: int) -> str:
    return f"{max(1, round(size / 1e6))} MB" if size else "–"
