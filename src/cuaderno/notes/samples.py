"""The small vault that comes with the package, for trying it without notes of one's own."""

from pathlib import Path

from cuaderno.language import default_language


def sample_vault(lang: str | None = None) -> Path:
    return Path(__file__).with_name("sample_vault") / (lang or default_language())
