"""Writing a link to a note as Obsidian reads it."""

import re
import unicodedata
from pathlib import PurePath

# Obsidian matches a heading without these, and they would end the link or change its meaning.
_NOT_IN_A_SECTION = re.compile(r"[\[\]|#^\\:]|%%")


def wikilink(path: PurePath, heading: str = "", *, is_ambiguous: bool = False) -> str:
    """`[[Note#Section]]`. `path` is from the vault's top, and is written out if another note has the same name."""
    target = path.with_suffix("") if path.suffix.lower() == ".md" else path
    name = unicodedata.normalize("NFC", target.as_posix() if is_ambiguous else target.name)
    section = " ".join(_NOT_IN_A_SECTION.sub(" ", heading).split())
    if section and path.suffix.lower() in (".md", ".markdown"):
        return f"[[{name}#{section}]]"
    return f"[[{name}]]"
